//! Recognises Ruby's numbers.

use crate::cl::base::Number;
use crate::vm::base::id;
use crate::vm::{Result, ruby, values};
use magnus::prelude::*;
use magnus::{Fixnum, Float, Integer, Value};

/// A small Integer or a Float, which need no call to read.
#[inline]
pub fn immediate(value: Value) -> Option<Number> {
    match Fixnum::from_value(value) {
        Some(small) => Some(Number::Int(small.to_i64().into())),
        None => Float::from_value(value).map(|float| Number::Float(float.to_f64())),
    }
}

/// A Ruby number, or an enum or bitfield. `None` for anything else.
#[inline]
pub fn plain_number(value: Value) -> Result<Option<Number>> {
    if let Some(number) = immediate(value) {
        return Ok(Some(number));
    }
    if let Some(Ok(whole)) = Integer::from_value(value).map(|big| big.to_i128()) {
        return Ok(Some(Number::Int(whole)));
    }
    if value.is_kind_of(ruby().class_numeric()) {
        return Ok(Some(Number::Float(value.funcall(id!("to_f"), ())?)));
    }
    if value.respond_to(id!("to_int"), false)? {
        return Ok(Some(Number::Int(values::integer(value, "the argument")?)));
    }
    Ok(None)
}
