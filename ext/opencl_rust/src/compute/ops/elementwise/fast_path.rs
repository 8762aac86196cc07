//! The fast path for arithmetic on `:float` and `:double` arrays, which is nearly all that a numeric loop does. Such
//! arithmetic needs no check and no promotion, so it goes straight to [`shortcut`](crate::compute::arrays::fast_path).
//!
//! Each function returns `None` for any other case, and the caller then takes the general path in the parent module.

use crate::cl::base::Number;
use crate::compute::arrays::fast_path::{Receiver, SecondOperand};
use crate::compute::arrays::{ArrayHandle, HandleKey};
use crate::compute::error::Result;
use crate::compute::graph::{TermOf, Types};
use crate::compute::model::methods::{MODULO, POWER};
use crate::compute::model::{DType, Method, dtype};
use std::ptr;

/// The other operand of a binary method.
pub enum OtherOperand {
    Array(HandleKey),
    NumberAfter(Number),
    NumberBefore(Number),
}

/// Returns the receiver and the operation's types, if `method` on this array can take the fast path.
#[inline]
fn receiver(method: &Method, handle: HandleKey) -> Option<(Receiver, Types)> {
    let receiver = Receiver::new(handle)?;
    let work = receiver.dtype;
    let is_plain = matches!(work, DType::Float | DType::Double)
        && !method.operation.code(DType::Float).is_empty();
    is_plain.then(|| (receiver, Types { work, result: method.rule.result_type(work) }))
}

/// Applies a unary `method`, or returns `None` if the fast path does not apply.
#[inline]
pub fn unary(method: &'static Method, handle: HandleKey) -> Option<Result<ArrayHandle>> {
    let (receiver, types) = receiver(method, handle)?;
    receiver.apply(&method.operation, types, SecondOperand::Nothing)
}

/// Applies a binary `method`, or returns `None` if the fast path does not apply.
#[inline]
pub fn binary(
    method: &'static Method,
    handle: HandleKey,
    other: OtherOperand,
) -> Option<Result<ArrayHandle>> {
    // The general path has special cases of `**` and `%` for some numbers, such as `x ** 2`.
    if ptr::eq(method, &POWER) || ptr::eq(method, &MODULO) {
        return None;
    }
    let (receiver, types) = receiver(method, handle)?;
    let term =
        |number| dtype::fits_a_float(number).then(|| TermOf::number(types.work, number).ok())?;
    let partner = match other {
        OtherOperand::Array(handle) => SecondOperand::Array(handle),
        OtherOperand::NumberAfter(number) => SecondOperand::NumberAfter(term(number)?),
        OtherOperand::NumberBefore(number) => SecondOperand::NumberBefore(term(number)?),
    };
    receiver.apply(&method.operation, types, partner)
}
