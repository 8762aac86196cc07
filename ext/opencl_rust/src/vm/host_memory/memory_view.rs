//! Objects that export Ruby's MemoryView (its buffer protocol) as host memory.

use crate::vm::Result;
use crate::vm::base::{protect, raise};
use crate::vm::host_memory::lease::{Access, Lease};
use crate::vm::host_memory::loaded;
use magnus::Value;
use magnus::prelude::*;
use magnus::rb_sys::AsRawValue;
use rb_sys::rb_memory_view_t;

/// A view that Ruby has filled.
struct MemoryView(Box<rb_memory_view_t>);

impl MemoryView {
    /// `None` if `value` exports no view.
    fn of(value: Value) -> Result<Option<Self>> {
        // SAFETY: all zeros is a valid view for Ruby to fill.
        let mut view = Box::new(unsafe { std::mem::zeroed::<rb_memory_view_t>() });
        let mut is_exported = false;
        // SAFETY: this accepts any object. The flags ask for a simple view, the only kind that all give.
        unsafe {
            protect(|| {
                is_exported = rb_sys::rb_memory_view_get(value.as_raw(), &mut *view, 0);
                value.as_raw()
            })
        }?;
        Ok(is_exported.then(|| Self(view)))
    }

    fn is_contiguous(&self) -> bool {
        // SAFETY: the view is filled, and has the shape that goes with its strides.
        self.0.strides.is_null()
            || unsafe { rb_sys::rb_memory_view_is_row_major_contiguous(&*self.0) }
    }
}

impl Drop for MemoryView {
    fn drop(&mut self) {
        // SAFETY: the view was got from Ruby, and is released once.
        drop(unsafe {
            protect(|| {
                rb_sys::rb_memory_view_release(&mut *self.0);
                rb_sys::Qnil.into()
            })
        });
    }
}

/// Leases the bytes of a contiguous MemoryView. Returns `None` if `value` exports no view.
pub(super) fn lease(value: Value, access: Access) -> Result<Option<Lease>> {
    let Some(view) = MemoryView::of(value)? else { return Ok(None) };
    if !view.is_contiguous() {
        raise!(exception_arg_error, "the MemoryView of this {} is not contiguous", value.class());
    }
    // Fiddle marks every pointer's view read-only, though it writes through the pointer itself.
    if access == Access::Write
        && view.0.readonly
        && !loaded::is_instance(value, &["Fiddle", "Pointer"])?
    {
        raise!(exception_arg_error, "the device cannot write into a read-only {}", value.class());
    }
    // SAFETY: the view has these bytes until it is released, and the lease keeps it.
    let mut lease = unsafe {
        Lease::new(value, view.0.data as usize, Some(view.0.byte_size.max(0) as usize), access)
    };
    lease.keeper = Some(Box::new(view));
    lease.can_move_later = true;
    Ok(Some(lease))
}
