//! The ffi gem's pointers and structs.

use crate::vm::base::{id, protect};
use crate::vm::host_memory::lease::{self, Access, Lease};
use crate::vm::{Pin, Result, ruby, values};
use magnus::prelude::*;
use magnus::rb_sys::{AsRawId, AsRawValue};
use magnus::value::Opaque;
use magnus::{RClass, RModule, Value};
use std::ffi::c_long;
use std::ptr::null;
use std::sync::OnceLock;

/// Sizes from this value up mean "unknown". ffi gives a pointer of unknown size a size of `LONG_MAX`, less any offset
/// added to the pointer. Where a `long` has 32 bits, as on Windows, real allocations come close to `LONG_MAX`, so every
/// smaller size is taken as real.
const UNBOUNDED: usize = c_long::MAX as usize / if size_of::<c_long>() > 4 { 2 } else { 1 };

/// Looks up the class `FFI::<name>`, once.
fn class(cache: &OnceLock<Opaque<RClass>>, name: &str) -> Result<RClass> {
    if let Some(class) = cache.get() {
        return Ok(ruby().get_inner(*class));
    }
    let class: RClass = ruby().class_object().const_get::<_, RModule>("FFI")?.const_get(name)?;
    ruby().gc_register_mark_object(class);
    cache.get_or_init(|| class.into());
    Ok(class)
}

fn pointer_class() -> Result<RClass> {
    static CLASS: OnceLock<Opaque<RClass>> = OnceLock::new();
    class(&CLASS, "Pointer")
}

pub fn is_pointer(value: Value) -> Result<bool> {
    Ok(value.is_kind_of(pointer_class()?))
}

pub fn is_struct(value: Value) -> Result<bool> {
    static CLASS: OnceLock<Opaque<RClass>> = OnceLock::new();
    Ok(value.is_kind_of(class(&CLASS, "Struct")?))
}

/// An `FFI::Pointer` to `address`.
pub fn pointer(address: usize) -> Result<Value> {
    pointer_class()?.funcall(id!("new"), (address,))
}

/// An `FFI::Pointer` to the `size` bytes at `address`.
pub fn sized_pointer(address: usize, size: usize) -> Result<Value> {
    pointer(address)?.funcall(id!("slice"), (0, size))
}

/// An `FFI::MemoryPointer` that holds a copy of `bytes`.
pub fn copy_of(bytes: &[u8]) -> Result<Value> {
    static CLASS: OnceLock<Opaque<RClass>> = OnceLock::new();
    let memory: Value = class(&CLASS, "MemoryPointer")?.funcall(id!("new"), (bytes.len(),))?;
    memory.funcall::<_, _, Value>(id!("put_bytes"), (0, values::binary(bytes)))?;
    Ok(memory)
}

pub fn address(pointer: Value) -> Result<usize> {
    pointer.funcall(id!("address"), ())
}

/// Copies the first bytes of a struct into `into`. Returns `false` if the struct's pointer is NULL.
///
/// # Safety
/// `record` is an `FFI::Struct` whose layout has at least as many bytes as `into`.
#[inline]
pub unsafe fn read_struct(record: Value, into: &mut [u8]) -> Result<bool> {
    let pointer_method = id!("pointer").as_raw();
    let address_method = id!("address").as_raw();
    // SAFETY: two calls without arguments. Sharing one `protect` saves a noticeable part of a launch's time.
    let address = unsafe {
        protect(|| {
            let memory = rb_sys::rb_funcallv(record.as_raw(), pointer_method, 0, null());
            rb_sys::rb_funcallv(memory, address_method, 0, null())
        })
    }?;
    let address = values::integer(address, "an address")? as usize;
    if address != 0 {
        // SAFETY: ffi makes no struct over memory smaller than its layout, and `record` keeps it alive.
        unsafe {
            std::ptr::copy_nonoverlapping(address as *const u8, into.as_mut_ptr(), into.len())
        };
    }
    std::hint::black_box(record);
    Ok(address != 0)
}

/// Leases the memory of an `FFI::Pointer` or `FFI::Struct`. Returns `None` for any other object.
pub(super) fn lease(value: Value, access: Access) -> Result<Option<Lease>> {
    let pointer = if is_struct(value)? { value.funcall(id!("pointer"), ())? } else { value };
    if !is_pointer(pointer)? {
        return Ok(None);
    }
    let size = usize::try_from(pointer.funcall::<_, _, i64>(id!("size"), ())?).unwrap_or(0);
    let length = (size < UNBOUNDED).then_some(size);
    let address = address(pointer)?;
    // `FFI::Pointer::NULL` is frozen, but should raise the error for NULL, not a FrozenError.
    if address != 0 {
        lease::must_allow(value, access)?;
        lease::must_allow(pointer, access)?;
    }
    // SAFETY: the pointer has these bytes unless the user frees it, and the lease pins it.
    let mut lease = unsafe { Lease::new(pointer, address, length, access) };
    if pointer.as_raw() != value.as_raw() {
        lease.pins.push(Pin::new(value));
    }
    Ok(Some(lease))
}
