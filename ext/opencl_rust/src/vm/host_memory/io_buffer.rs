//! `IO::Buffer` as host memory.

use crate::vm::base::{from_raw, id, protect};
use crate::vm::host_memory::lease::{Access, Lease};
use crate::vm::host_memory::locks::Lock;
use crate::vm::host_memory::string;
use crate::vm::{Pin, Result, define, object, ruby};
use magnus::prelude::*;
use magnus::rb_sys::AsRawValue;
use magnus::{RArray, RClass, RString, Value};
use smallvec::SmallVec;
use std::ptr::null_mut;

fn buffer_class() -> Value {
    // SAFETY: Ruby sets this class once, as it starts.
    unsafe { from_raw(rb_sys::rb_cIOBuffer) }
}

fn is_buffer(value: Value) -> bool {
    RClass::from_value(buffer_class()).is_some_and(|class| value.is_kind_of(class))
}

/// Locks an `IO::Buffer` and leases its bytes. Returns `None` for any other object.
pub(super) fn lease(buffer: Value, access: Access) -> Result<Option<Lease>> {
    if !is_buffer(buffer) {
        return Ok(None);
    }
    let source = source(buffer)?;
    let mut locks = SmallVec::new();
    if let Some(source) = source {
        locks.extend(lock_source(buffer, source)?);
    }
    locks.push(lock_buffer(buffer)?);
    let raw = buffer.as_raw();
    let mut address = null_mut();
    let mut length = 0;
    // SAFETY: `raw` is an IO::Buffer. The functions raise for one that is freed, or read-only for a write.
    unsafe {
        protect(|| {
            if access == Access::Write {
                rb_sys::rb_io_buffer_get_bytes_for_writing(raw, &mut address, &mut length);
            } else {
                rb_sys::rb_io_buffer_get_bytes_for_reading(
                    raw,
                    (&raw mut address).cast(),
                    &mut length,
                );
            }
            raw
        })
    }?;
    // SAFETY: the locks keep these bytes in place, and the lease keeps the locks.
    let mut lease = unsafe { Lease::new(buffer, address as usize, Some(length as usize), access) };
    lease.locks = locks;
    lease.can_move_later = true;
    if let Some(string) = source.and_then(RString::from_value) {
        // In Ruby 3.1, freeing any slice unlocks the String. A frozen copy that shares the bytes keeps them even then.
        lease.pins.push(Pin::new(string));
        lease.pins.push(Pin::new(string::frozen_copy(string)?));
    }
    Ok(Some(lease))
}

fn object_space() -> Result<Value> {
    ruby().class_object().const_get(id!("ObjectSpace"))
}

/// The buffer or String whose bytes `buffer` is a view of, if any. Locking `buffer` does not protect that source.
fn source(buffer: Value) -> Result<Option<Value>> {
    if buffer.funcall(id!("internal?"), ())? || buffer.funcall(id!("mapped?"), ())? {
        return Ok(None);
    }
    // Ruby has no accessor for the source, but `reachable_objects_from` lists it, after the instance variables.
    ruby().require("objspace")?;
    let referred: RArray = object_space()?.funcall("reachable_objects_from", (buffer,))?;
    let has_bytes = |each: &Value| is_buffer(*each) || RString::from_value(*each).is_some();
    Ok(referred.into_iter().filter(has_bytes).last())
}

/// Locks what keeps the bytes of `source` in place.
fn lock_source(buffer: Value, source: Value) -> Result<Option<Lock>> {
    let Some(string) = RString::from_value(source) else { return lock_buffer(source).map(Some) };
    // `IO::Buffer.for` locks its String until the buffer that it made is freed.
    if source.is_frozen() || is_made_for(buffer, source)? {
        return Ok(None);
    }
    match string::lock_string(string, true) {
        Ok(lock) => Ok(Some(lock)),
        Err(error) => lock_buffer(buffer_made_for(source)?.ok_or(error)?).map(Some),
    }
}

/// Whether `buffer` is the one that `IO::Buffer.for(string)` made, and not a slice of it.
fn is_made_for(buffer: Value, string: Value) -> Result<bool> {
    Ok(buffer.funcall(id!("external?"), ())?
        && source(buffer)?.is_some_and(|source| source.as_raw() == string.as_raw()))
}

/// Finds the buffer that `IO::Buffer.for(string)` made. Slices do not refer to that buffer, so the heap is searched,
/// and the result is cached in a WeakMap.
fn buffer_made_for(string: Value) -> Result<Option<Value>> {
    let module = define::opencl()?.as_value();
    let mut known = object::attribute(module, id!("string_buffers"));
    if known.is_nil() {
        known = object_space()?
            .funcall::<_, _, Value>("const_get", ("WeakMap",))?
            .funcall(id!("new"), ())?;
        object::set_attribute(module, id!("string_buffers"), known)?;
    }
    let remembered: Value = known.funcall(id!("[]"), (string,))?;
    if is_buffer(remembered) && is_made_for(remembered, string)? {
        return Ok(Some(remembered));
    }
    let search: Value = object_space()?.funcall("each_object", (buffer_class(),))?;
    for buffer in search.funcall::<_, _, RArray>(id!("to_a"), ())? {
        if is_made_for(buffer, string)? {
            known.funcall::<_, _, Value>(id!("[]="), (string, buffer))?;
            return Ok(Some(buffer));
        }
    }
    Ok(None)
}

fn lock_buffer(buffer: Value) -> Result<Lock> {
    fn unlock(buffer: Value, last: bool) {
        if last {
            // SAFETY: `buffer` is an IO::Buffer, and this form does not raise.
            unsafe { rb_sys::rb_io_buffer_try_unlock(buffer.as_raw()) };
        }
    }
    // SAFETY: `buffer` is an IO::Buffer, which the function returns. It raises for one that other code has locked.
    let begin = || unsafe { protect(|| rb_sys::rb_io_buffer_lock(buffer.as_raw())) };
    Lock::new(buffer, true, begin, unlock)
}
