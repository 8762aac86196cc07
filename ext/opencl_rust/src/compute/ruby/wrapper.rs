//! Converts between a Ruby DeviceArray and the Rust types that native methods take. The type of a parameter says how
//! the method treats an array that `value_and_grad` tracks:
//!
//! ```text
//! Variable    the method has a gradient rule, and its result is tracked
//! NoGrad      the result has no gradient, so the tracking is ignored
//! Array       the method has no rule, so a tracked array raises
//! ```

use crate::cl::base::refuse;
use crate::compute::arrays::{Array, ArrayHandle, HandleKey};
use crate::compute::gradients::{Track, Variable};
use crate::runtime::objects;
use crate::tables::errors::CL_INVALID_MEM_OBJECT;
use crate::vm::base::raise;
use crate::vm::object::PayloadClass;
use crate::vm::values::to_ruby;
use crate::vm::{Payload, PayloadLookup, Result, local, object};
use magnus::{IntoValue, Ruby, TryConvert, Value};
use std::any::Any;
use std::ffi::c_void;
use std::num::NonZeroUsize;
use std::ptr::NonNull;
use std::rc::Rc;

/// A DeviceArray's data pointer is not an address. It is the handle's number plus 1, so that it is never null, and it
/// is never dereferenced.
impl Payload for ArrayHandle {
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

/// The handle of a DeviceArray, or `None` for any other value. The caller must keep `value` alive while it uses the
/// handle.
#[inline]
pub fn handle_of(value: Value) -> Option<HandleKey> {
    match object::peek(value, ArrayHandle::key) {
        PayloadLookup::Holding(key) => Some(key),
        PayloadLookup::Empty | PayloadLookup::Other => None,
    }
}

/// [`handle_of`], but `None` for an array that a tape tracks or has tracked.
#[inline]
pub fn untracked_handle_of(value: Value) -> Option<HandleKey> {
    handle_of(value).filter(|handle| handle.track().is_none())
}

/// The array of a DeviceArray with its track, or `None` for any other value. Raises for a released array. Only a method
/// that has a gradient rule, or whose result has no gradient, may use this.
#[inline]
pub fn try_variable(value: Value) -> Result<Option<Variable>> {
    match object::peek(value, |handle: &ArrayHandle| (handle.key().array(), handle.key().track())) {
        PayloadLookup::Holding((Some(array), track)) => {
            Ok(Some(Variable { array, track: track.and_then(|track| track.downcast().ok()) }))
        }
        PayloadLookup::Holding((None, _))
            if handle_of(value).is_some_and(HandleKey::was_released_by_its_scope) =>
        {
            refuse!(
                CL_INVALID_MEM_OBJECT,
                "this OpenCL::DeviceArray has been released by the gpu.scope that it was made in. To keep it, have that \
             block return it, or make it outside"
            )
        }
        PayloadLookup::Holding((None, _)) | PayloadLookup::Empty => {
            Err(objects::released(value, CL_INVALID_MEM_OBJECT))
        }
        PayloadLookup::Other => Ok(None),
    }
}

/// The array of a DeviceArray, or `None` for any other value. Raises for a tracked array. Every method without a
/// gradient rule reads its arrays here, so that none can drop a gradient silently.
#[inline]
pub fn try_array(value: Value) -> Result<Option<Array>> {
    match try_variable(value)? {
        Some(variable) if variable.is_tracked() => raise!(
            exception_type_error,
            "this array is tracked by value_and_grad, and its gradient cannot pass through this call. Use x.detach \
             to take it as a constant, or give the rule with gpu.custom_gradient"
        ),
        found => Ok(found.map(|variable| variable.array)),
    }
}

/// Splits a tracked DeviceArray into an untracked DeviceArray, which `try_array` accepts, and its track. Any other
/// value is returned as it is.
pub fn without_track(given: Value) -> Result<(Value, Option<Rc<Track>>)> {
    match try_variable(given)?.filter(Variable::is_tracked) {
        Some(Variable { array, track }) => Ok((to_ruby(array), track)),
        None => Ok((given, None)),
    }
}

impl TryConvert for Variable {
    #[inline]
    fn try_convert(value: Value) -> Result<Self> {
        try_variable(value)?.ok_or_else(|| objects::mismatch("OpenCL::DeviceArray", value))
    }
}

impl From<Variable> for ArrayHandle {
    #[inline]
    fn from(variable: Variable) -> Self {
        let is_tracked = variable.is_tracked();
        let handle = Self::new(variable.array);
        if is_tracked {
            handle.with_track(variable.track.map(|track| track as Rc<dyn Any>))
        } else {
            handle
        }
    }
}

impl IntoValue for Variable {
    #[inline]
    fn into_value_with(self, _: &Ruby) -> Value {
        object::wrap(ArrayHandle::from(self))
    }
}

/// The array of a DeviceArray, tracked or not, for a method whose result has no gradient: a mask, indices, or an
/// attribute such as the shape.
pub struct NoGrad(pub Array);

impl TryConvert for NoGrad {
    #[inline]
    fn try_convert(value: Value) -> Result<Self> {
        Variable::try_convert(value).map(|variable| Self(variable.array))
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
        object::wrap(ArrayHandle::new(self))
    }
}
