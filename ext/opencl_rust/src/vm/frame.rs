//! The method and the fiber that are running.

use crate::vm::ruby;
use magnus::rb_sys::FromRawId;
use magnus::value::Id;
use magnus::{IntoValue, Value};

/// The name that the running native method was defined under; 0 if there is none.
#[inline]
pub fn current_method() -> rb_sys::ID {
    // SAFETY: this only reads the current frame.
    unsafe { rb_sys::rb_frame_this_func() }
}

#[inline]
fn current_method_id() -> Option<Id> {
    let id = current_method();
    // SAFETY: a result that is not 0 is the ID of a method's name.
    (id != 0).then(|| unsafe { Id::from_raw(id) })
}

/// The running native method's name, as text.
pub fn current_method_name() -> &'static str {
    current_method_id().and_then(|id| id.name().ok()).unwrap_or_default()
}

/// The running native method's name, as a Symbol or nil.
#[inline]
pub fn current_method_symbol() -> Value {
    current_method_id().into_value_with(&ruby())
}

/// A number that identifies the running fiber, and so also its thread.
pub fn current_fiber() -> usize {
    // SAFETY: both functions need only the GVL. A fiber's object id survives compaction, unlike its address.
    unsafe { rb_sys::rb_obj_id(rb_sys::rb_fiber_current()) as usize }
}
