//! A DeviceArray as an array, and back.

use crate::compute::arrays::{Array, Handle, HandleKey};
use crate::runtime::objects;
use crate::tables::errors::CL_INVALID_MEM_OBJECT;
use crate::vm::object::PayloadClass;
use crate::vm::{Found, Payload, Result, local, object};
use magnus::{IntoValue, Ruby, TryConvert, Value};
use std::ffi::c_void;
use std::num::NonZeroUsize;
use std::ptr::NonNull;

/// The pointer is the handle's number, and one more so that it is not null. Nothing follows it.
impl Payload for Handle {
    #[inline]
    fn class() -> &'static PayloadClass {
        static CLASS: PayloadClass = PayloadClass::new();
        &CLASS
    }

    #[inline]
    fn into_pointer(self) -> NonNull<c_void> {
        local::drop_strays();
        NonNull::dangling().with_addr(NonZeroUsize::MIN.saturating_add(self.into_number()))
    }

    #[inline]
    unsafe fn from_pointer(pointer: NonNull<c_void>) -> Self {
        Self::from_number(pointer.addr().get() - 1)
    }

    #[inline]
    fn free(self) {
        local::free_in_main_ractor(self);
    }
}

/// The handle of a DeviceArray, or `None` for any other value. The caller keeps `value` alive while it uses that.
#[inline]
pub fn handle_of(value: Value) -> Option<HandleKey> {
    match object::peek(value, Handle::key) {
        Found::Holding(key) => Some(key),
        Found::Empty | Found::Other => None,
    }
}

/// The array of a DeviceArray, or `None` for any other value.
#[inline]
pub fn try_array(value: Value) -> Result<Option<Array>> {
    match object::peek(value, |handle: &Handle| handle.key().array()) {
        Found::Holding(Some(array)) => Ok(Some(array)),
        Found::Holding(None) | Found::Empty => Err(objects::released(value, CL_INVALID_MEM_OBJECT)),
        Found::Other => Ok(None),
    }
}

impl TryConvert for Array {
    #[inline]
    fn try_convert(value: Value) -> Result<Self> {
        try_array(value)?.ok_or_else(|| objects::mismatch("OpenCL::DeviceArray", value))
    }
}

impl IntoValue for Array {
    #[inline]
    fn into_value_with(self, _: &Ruby) -> Value {
        object::wrap(Handle::new(self))
    }
}
