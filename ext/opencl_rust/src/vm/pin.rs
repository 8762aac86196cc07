//! Keeps Ruby objects alive, and at their address, for as long as Rust needs them.

use crate::vm::base::from_raw;
use crate::vm::{Guarded, object, ruby};
use magnus::Value;
use magnus::rb_sys::AsRawValue;
use magnus::value::ReprValue;
use slab::Slab;
use std::ffi::c_void;
use std::marker::PhantomData;

static PINNED: Guarded<Slab<rb_sys::VALUE>> = Guarded::new(Slab::new());

/// Keeps one object alive and unmoved until dropped. A pin cannot be sent to another thread, nor stored in an object
/// that the garbage collector frees.
pub struct Pin(usize, PhantomData<*const ()>);

impl Pin {
    pub fn new(value: impl ReprValue) -> Self {
        Self(PINNED.with(|pinned| pinned.insert(value.as_raw())), PhantomData)
    }

    pub fn get(&self) -> Value {
        // SAFETY: the pin has kept the value alive.
        unsafe { from_raw(PINNED.with(|pinned| pinned[self.0])) }
    }
}

impl Drop for Pin {
    fn drop(&mut self) {
        PINNED.with(|pinned| {
            pinned.remove(self.0);
            // Marking visits every slot, so a burst of pins must not leave its slots behind.
            if pinned.is_empty() && pinned.capacity() > 1024 {
                *pinned = Slab::new();
            }
        });
    }
}

unsafe extern "C" fn mark(_: *mut c_void) {
    // SAFETY: each value is alive, having been marked in every collection since it was pinned.
    PINNED
        .with(|pinned| pinned.iter().for_each(|(_, value)| unsafe { rb_sys::rb_gc_mark(*value) }));
}

/// Creates the hidden GC root that marks all pins. The root is not write-barrier protected, so every collection marks
/// it anew.
pub fn init() {
    let mut data_type = object::data_type(c"opencl_rust/pins");
    data_type.function.dmark = Some(mark);
    let data_type = Box::leak(Box::new(data_type));
    // Ruby marks only an object whose data pointer is not null.
    let data = (&raw const PINNED).cast_mut().cast();
    // SAFETY: the type lives for ever and has no free function; a class of 0 hides the object.
    let root = unsafe { from_raw(rb_sys::rb_data_typed_object_wrap(0, data, data_type)) };
    ruby().gc_register_mark_object(root);
}
