//! A DeviceArray as an array, and back.

use crate::cl::base::refuse;
use crate::compute::arrays::{Array, Handle, HandleKey};
use crate::compute::gradients::{Track, Variable};
use crate::runtime::objects;
use crate::tables::errors::CL_INVALID_MEM_OBJECT;
use crate::vm::base::raise;
use crate::vm::object::PayloadClass;
use crate::vm::values::to_ruby;
use crate::vm::{Found, Payload, Result, local, object};
use magnus::{IntoValue, Ruby, TryConvert, Value};
use std::any::Any;
use std::ffi::c_void;
use std::num::NonZeroUsize;
use std::ptr::NonNull;
use std::rc::Rc;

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

/// [`handle_of`], unless it has been tracked.
#[inline]
pub fn plain_handle_of(value: Value) -> Option<HandleKey> {
    handle_of(value).filter(|handle| handle.track().is_none())
}

/// The array of a DeviceArray and its track, or `None` for any other value. It is for a method that has a rule for
/// gradients, or whose result has none.
#[inline]
pub fn try_variable(value: Value) -> Result<Option<Variable>> {
    match object::peek(value, |handle: &Handle| (handle.key().array(), handle.key().track())) {
        Found::Holding((Some(array), track)) => {
            Ok(Some(Variable { array, track: track.and_then(|track| track.downcast().ok()) }))
        }
        Found::Holding((None, _))
            if handle_of(value).is_some_and(HandleKey::was_released_by_its_scope) =>
        {
            refuse!(
                CL_INVALID_MEM_OBJECT,
                "this OpenCL::DeviceArray has been released by the gpu.scope that it was made in. To keep it, have that \
             block return it, or make it outside"
            )
        }
        Found::Holding((None, _)) | Found::Empty => {
            Err(objects::released(value, CL_INVALID_MEM_OBJECT))
        }
        Found::Other => Ok(None),
    }
}

/// The array of a DeviceArray, or `None` for any other value. Every method that has no rule for gradients reads its
/// arrays here, so none can lose one in silence.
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

/// An argument that any reader of plain ones takes, and the track that it had.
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

impl From<Variable> for Handle {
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
        object::wrap(Handle::from(self))
    }
}

/// The array of a DeviceArray that may be tracked, for a result that has no gradient: a mask, indices or a fact.
pub struct Constant(pub Array);

impl TryConvert for Constant {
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
        object::wrap(Handle::new(self))
    }
}
