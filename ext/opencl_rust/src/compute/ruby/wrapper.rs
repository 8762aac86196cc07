//! A DeviceArray as an array, and back.

use crate::compute::exec::{Array, Wrapper};
use crate::runtime::{Releasable, objects};
use crate::tables::errors::CL_INVALID_MEM_OBJECT;
use crate::vm::object::{self, shared};
use crate::vm::{Found, Result};
use magnus::{IntoValue, Ruby, TryConvert, Value};
use std::sync::Arc;

shared!(Wrapper);
impl Releasable for Wrapper {
    const INVALID: i32 = CL_INVALID_MEM_OBJECT;
}

/// The array of a DeviceArray, or `None` for any other value.
pub fn try_array(value: Value) -> Result<Option<Array>> {
    match object::peek(value, |wrapper: &Arc<Wrapper>| wrapper.array()) {
        Found::Holding(Some(array)) => Ok(Some(array)),
        Found::Holding(None) | Found::Empty => Err(objects::released(value, Wrapper::INVALID)),
        Found::Other => Ok(None),
    }
}

impl TryConvert for Array {
    fn try_convert(value: Value) -> Result<Self> {
        try_array(value)?.ok_or_else(|| objects::mismatch("OpenCL::DeviceArray", value))
    }
}

impl IntoValue for Array {
    fn into_value_with(self, _: &Ruby) -> Value {
        object::wrap(Wrapper::new(self))
    }
}
