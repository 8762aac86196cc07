//! Plain arithmetic on floats, which is nearly all that a loop does. It needs no check and no wider type, so it takes the
//! [short way](crate::compute::arrays::shortcut). Each function gives `None` for anything else.

use crate::cl::base::Number;
use crate::compute::arrays::shortcut::{Partner, Receiver};
use crate::compute::arrays::{Handle, HandleKey};
use crate::compute::error::Result;
use crate::compute::graph::{Term, Types};
use crate::compute::model::methods::{MODULO, POWER};
use crate::compute::model::{DType, Method, dtype};
use std::ptr;

/// The other operand of a binary method.
pub enum Other {
    Array(HandleKey),
    NumberAfter(Number),
    NumberBefore(Number),
}

#[inline]
fn receiver(method: &Method, handle: HandleKey) -> Option<(Receiver, Types)> {
    let receiver = Receiver::new(handle)?;
    let work = receiver.dtype;
    let is_plain = matches!(work, DType::Float | DType::Double)
        && !method.operation.code(DType::Float).is_empty();
    is_plain.then(|| (receiver, Types { work, result: method.rule.result_type(work) }))
}

#[inline]
pub fn unary(method: &'static Method, handle: HandleKey) -> Option<Result<Handle>> {
    let (receiver, types) = receiver(method, handle)?;
    receiver.apply(&method.operation, types, Partner::Nothing)
}

#[inline]
pub fn binary(method: &'static Method, handle: HandleKey, other: Other) -> Option<Result<Handle>> {
    // These two have other forms for some numbers.
    if ptr::eq(method, &POWER) || ptr::eq(method, &MODULO) {
        return None;
    }
    let (receiver, types) = receiver(method, handle)?;
    let term =
        |number| dtype::suits_a_float(number).then(|| Term::number(types.work, number).ok())?;
    let partner = match other {
        Other::Array(handle) => Partner::Array(handle),
        Other::NumberAfter(number) => Partner::NumberAfter(term(number)?),
        Other::NumberBefore(number) => Partner::NumberBefore(term(number)?),
    };
    receiver.apply(&method.operation, types, partner)
}
