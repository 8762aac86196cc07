//! Recognises Ruby's numbers, and converts them to `Number`.

use crate::cl::base::Number;
use crate::vm::base::id;
use crate::vm::{Result, ruby, values};
use magnus::prelude::*;
use magnus::{Fixnum, Float, Integer, Value};

/// Reads a Fixnum or a Float, which takes no call of a Ruby method. Returns `None` for any other value.
#[inline]
pub fn immediate(value: Value) -> Option<Number> {
    match Fixnum::from_value(value) {
        Some(small) => Some(Number::Int(small.to_i64().into())),
        None => Float::from_value(value).map(|float| Number::Float(float.to_f64())),
    }
}

/// Reads any real Ruby number, or an object with `to_int` such as an Enum or a Bitfield. Returns `None` for any other
/// value.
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
