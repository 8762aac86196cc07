//! Checks, as the extension loads, that this Ruby lays its objects out as we assume.

use crate::vm::base::{from_raw, raise};
use crate::vm::host_memory::string;
use crate::vm::{Result, object, ruby};
use magnus::prelude::*;
use magnus::rb_sys::AsRawValue;
use std::ffi::c_void;

pub fn check() -> Result<()> {
    let assumptions = [("typed data", finds_typed_data()), ("a String", finds_string_parts()?)];
    if let Some((subject, _)) = assumptions.iter().find(|(_, holds)| !holds) {
        raise!(
            exception_load_error,
            "opencl_rust does not know how this Ruby lays out {subject}. Install the gem again with this Ruby, \
             or use a newer version of the gem"
        );
    }
    Ok(())
}

/// Whether an object's type and data pointer lie where `object.rs` looks for them.
fn finds_typed_data() -> bool {
    let data_type: *const _ = Box::leak(Box::new(object::data_type(c"opencl_rust/layout")));
    // Any address serves, since a type with no functions never follows it.
    let data = data_type.cast_mut().cast::<c_void>();
    // SAFETY: the type lives for ever, a class of 0 hides the object, and only words inside it are read.
    unsafe {
        let raw = rb_sys::rb_data_typed_object_wrap(0, data, data_type);
        rb_sys::RTYPEDDATA_P(raw)
            && rb_sys::RTYPEDDATA_TYPE(raw) == data_type
            && *object::data_slot(from_raw(raw)) == data
    }
}

/// Whether a String's bytes, and what Ruby remembers of their encoding, lie where `string.rs` looks.
fn finds_string_parts() -> Result<bool> {
    for length in [3, 3000] {
        let text = ruby().str_new(&"a".repeat(length));
        let was_ascii: bool = text.funcall("ascii_only?", ())?;
        // SAFETY: this is a new String of our own, and a byte is written only if its length is right.
        unsafe {
            if rb_sys::RSTRING_LEN(text.as_raw()) as usize != length {
                return Ok(false);
            }
            rb_sys::RSTRING_PTR(text.as_raw()).cast_mut().cast::<u8>().write(0xff);
        }
        string::forget_code_range(text);
        if !was_ascii || text.funcall("ascii_only?", ())? {
            return Ok(false);
        }
    }
    Ok(true)
}
