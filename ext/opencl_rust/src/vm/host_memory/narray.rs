//! NArray and Numo::NArray as host memory. Neither is needed to build or to load.

use crate::vm::base::{id, protect, raise};
use crate::vm::host_memory::lease::{self, Access, Lease};
use crate::vm::host_memory::loaded;
use crate::vm::{Result, object, ruby};
use dlopen2::raw::Library;
use magnus::Value;
use magnus::prelude::*;
use magnus::rb_sys::AsRawValue;
use rb_sys::VALUE;
use std::ffi::c_int;
use std::path::PathBuf;
use std::sync::OnceLock;

/// The start of `struct NARRAY` in narray.h.
#[repr(C)]
struct NArray {
    rank: c_int,
    total: c_int,
    kind: c_int,
    shape: *const c_int,
    data: usize,
}

/// The element sizes of NArray's types by their codes. The next code is that of object arrays.
const ELEMENT_SIZES: [usize; 8] = [0, 1, 2, 4, 4, 8, 8, 16];

fn is_data(value: Value) -> bool {
    // SAFETY: this accepts any value.
    unsafe { rb_sys::RB_TYPE(value.as_raw()) == rb_sys::ruby_value_type::RUBY_T_DATA }
}

pub fn is_narray(value: Value) -> Result<bool> {
    Ok(is_data(value) && loaded::is_instance(value, &["NArray"])? && is_from_narray_gem(value))
}

/// Whether the class is from the narray gem. Another library's class may be called NArray too, and have a different
/// struct. `RTYPEDDATA_P` cannot tell them apart, since newer Rubies make all data typed.
fn is_from_narray_gem(value: Value) -> bool {
    value.class().const_get::<_, Value>(id!("NARRAY_VERSION")).is_ok()
}

pub fn is_numo(value: Value) -> Result<bool> {
    Ok(is_data(value) && loaded::is_instance(value, &["Numo", "NArray"])?)
}

/// Leases the elements of an NArray. Returns `None` for any other object.
pub(super) fn lease(value: Value, access: Access) -> Result<Option<Lease>> {
    if !is_narray(value)? {
        return Ok(None);
    }
    lease::must_allow(value, access)?;
    // SAFETY: every T_DATA of class NArray wraps a `struct NARRAY`.
    let Some(array) = (unsafe { (*object::data_slot(value)).cast::<NArray>().as_ref() }) else {
        return Ok(None);
    };
    let Some(element) = ELEMENT_SIZES.get(array.kind as usize) else {
        raise!(exception_arg_error, "an NArray of objects is not host memory: it holds no numbers");
    };
    // SAFETY: an NArray has these bytes for as long as it lives, and the lease pins it.
    Ok(Some(unsafe { Lease::new(value, array.data, Some(array.total as usize * element), access) }))
}

/// Leases the elements of a Numo::NArray. A non-contiguous view is copied for a read, and rejected for a write.
pub(super) fn lease_numo(mut value: Value, access: Access) -> Result<Option<Lease>> {
    if !is_numo(value)? {
        return Ok(None);
    }
    if loaded::is_instance(value, &["Numo", "Bit"])?
        || loaded::is_instance(value, &["Numo", "RObject"])?
    {
        raise!(
            exception_arg_error,
            "a {} is not host memory: cast it to a number type",
            value.class()
        );
    }
    lease::must_allow(value, access)?;
    // Numo crashes when it is asked whether a view with no axes is contiguous.
    let has_axes = value.funcall::<_, _, usize>(id!("ndim"), ())? > 0;
    if has_axes && !value.funcall::<_, _, bool>(id!("contiguous?"), ())? {
        if access == Access::Write {
            raise!(
                exception_arg_error,
                "the device cannot write into a Numo view that is not contiguous"
            );
        }
        value = value.funcall(id!("dup"), ())?;
    }
    let length = value.funcall(id!("byte_size"), ())?;
    let data = if access == Access::Write {
        "nary_get_pointer_for_write"
    } else {
        "nary_get_pointer_for_read"
    };
    let address = call_numo(data, value)? + call_numo("nary_get_offset", value)?;
    // SAFETY: the array has these bytes unless the user frees it, and the lease pins it.
    Ok(Some(unsafe { Lease::new(value, address, Some(length), access) }))
}

/// Opens Numo's shared library, or the process if Numo is linked statically. The process alone is not enough: on
/// Windows it exports only the symbols of `ruby.exe`.
fn numo_library() -> Result<Option<&'static Library>> {
    static LIBRARY: OnceLock<Option<Library>> = OnceLock::new();
    if let Some(library) = LIBRARY.get() {
        return Ok(library.as_ref());
    }
    let file: Option<PathBuf> =
        ruby().eval(r"$LOADED_FEATURES.grep(%r{/numo/(.*/)?narray\.(so|bundle|dll)\z}).first")?;
    Ok(LIBRARY.get_or_init(|| file.map_or_else(Library::open_self, Library::open).ok()).as_ref())
}

/// Calls one of the functions that Numo exports for C extensions.
fn call_numo(function: &str, array: Value) -> Result<usize> {
    // SAFETY: each takes an array and returns a pointer or a size, and the library stays open.
    let found = numo_library()?
        .and_then(|it| unsafe { it.symbol::<unsafe extern "C" fn(VALUE) -> usize>(function) }.ok());
    let Some(function) = found else {
        raise!(
            exception_arg_error,
            "this build of Numo does not export {function}; pass the array's to_binary"
        );
    };
    let mut answer = 0;
    // SAFETY: `array` is a Numo::NArray. The function raises for one that is not allocated.
    unsafe {
        protect(|| {
            answer = function(array.as_raw());
            array.as_raw()
        })
    }?;
    Ok(answer)
}
