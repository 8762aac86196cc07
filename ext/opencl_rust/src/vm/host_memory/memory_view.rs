//! Objects that export a MemoryView.

use super::{Access, Lease, is_loaded_kind};
use crate::vm::{AsRawValue, ReprValue, Result, Value, protect};
use rb_sys::rb_memory_view_t;

pub struct View(Box<rb_memory_view_t>);

impl Drop for View {
    fn drop(&mut self) {
        drop(protect(|| {
            // SAFETY: the view was got from Ruby, and is released once.
            unsafe { rb_sys::rb_memory_view_release(&mut *self.0) };
            rb_sys::Qnil.into()
        }));
    }
}

pub fn lease(value: Value, access: Access) -> Result<Option<Lease>> {
    // SAFETY: all zeros is a valid view for Ruby to fill.
    let mut view = Box::new(unsafe { std::mem::zeroed::<rb_memory_view_t>() });
    let mut exported = false;
    protect(|| {
        // SAFETY: this accepts any object. The flags ask for a simple view, the only kind that all give.
        exported = unsafe { rb_sys::rb_memory_view_get(value.as_raw(), &mut *view, 0) };
        value.as_raw()
    })?;
    if !exported {
        return Ok(None);
    }
    let view = View(view);
    // SAFETY: the view is filled, and has the shape that goes with its strides.
    let contiguous = || unsafe { rb_sys::rb_memory_view_is_row_major_contiguous(&*view.0) };
    if !view.0.strides.is_null() && !contiguous() {
        raise!(exception_arg_error, "the MemoryView of this {} is not contiguous", value.class());
    }
    // Fiddle marks every pointer's view read-only, though it writes through the pointer itself.
    if access == Access::Write && view.0.readonly && !is_loaded_kind(value, &["Fiddle", "Pointer"])?
    {
        raise!(exception_arg_error, "the device cannot write into a read-only {}", value.class());
    }
    let mut lease = Lease::new(value, view.0.data as usize, Some(view.0.byte_size.max(0) as usize));
    lease.view = Some(view);
    lease.can_move_later = true;
    Ok(Some(lease))
}
