//! `IO::Buffer` as host memory.

use super::locks::Lock;
use super::{Access, Lease};
use crate::vm::{AsRawValue, RArray, RClass, ReprValue, Result, Value, from_raw, protect, ruby};
use magnus::Module;

fn is_buffer(value: Value) -> bool {
    // SAFETY: Ruby sets this class once, as it starts.
    RClass::from_value(from_raw(unsafe { rb_sys::rb_cIOBuffer }))
        .is_some_and(|class| value.is_kind_of(class))
}

pub fn lease(buffer: Value, access: Access) -> Result<Option<Lease>> {
    if !is_buffer(buffer) {
        return Ok(None);
    }
    let parent = parent(buffer)?;
    let locks = parent.into_iter().chain([buffer]).map(lock).collect::<Result<_>>()?;
    let (raw, mut address, mut length) = (buffer.as_raw(), std::ptr::null_mut(), 0);
    protect(|| {
        // SAFETY: `raw` is an IO::Buffer, and `protect` catches the error for a freed or read-only one.
        unsafe {
            match access {
                Access::Write => {
                    rb_sys::rb_io_buffer_get_bytes_for_writing(raw, &mut address, &mut length)
                }
                _ => rb_sys::rb_io_buffer_get_bytes_for_reading(
                    raw,
                    (&raw mut address).cast(),
                    &mut length,
                ),
            }
        }
        raw
    })?;
    let mut lease = Lease::new(buffer, address as usize, Some(length as usize));
    lease.locks = locks;
    Ok(Some(lease))
}

/// The buffer that a slice was cut from, which the slice's own lock does not protect.
fn parent(buffer: Value) -> Result<Option<Value>> {
    if buffer.funcall(id!("internal?"), ())? || buffer.funcall(id!("mapped?"), ())? {
        return Ok(None);
    }
    // Ruby offers no reader for it, but does list the objects that another one refers to.
    ruby().require("objspace")?;
    let space: Value = ruby().class_object().const_get("ObjectSpace")?;
    let referred: RArray = space.funcall("reachable_objects_from", (buffer,))?;
    Ok(referred.into_iter().find(|each| is_buffer(*each)))
}

fn lock(buffer: Value) -> Result<Lock> {
    fn unlock(buffer: Value, last: bool) {
        if last {
            // SAFETY: `buffer` is an IO::Buffer, and this form does not raise.
            unsafe { rb_sys::rb_io_buffer_try_unlock(buffer.as_raw()) };
        }
    }
    // SAFETY: `buffer` is an IO::Buffer, and `protect` catches the error for one locked by other code.
    Lock::new(
        buffer,
        true,
        || protect(|| unsafe { rb_sys::rb_io_buffer_lock(buffer.as_raw()) }),
        unlock,
    )
}
