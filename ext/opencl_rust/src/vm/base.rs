//! Basic access to the Ruby VM: its handle, raising exceptions, and calling C functions that may raise.

use magnus::prelude::*;
use magnus::rb_sys::FromRawValue;
use magnus::{Ruby, Value};
use rb_sys::VALUE;

pub type Error = magnus::Error;
pub type Result<T> = std::result::Result<T, Error>;

/// The interned `ID` of a name, looked up once.
macro_rules! id {
    ($name:literal) => {{
        static ID: magnus::value::LazyId = magnus::value::LazyId::new($name);
        magnus::value::LazyId::get_inner_with(&ID, &$crate::vm::base::ruby())
    }};
}

/// Returns early with one of Ruby's own exceptions: `raise!(exception_type_error, "not {this}")`.
macro_rules! raise {
    ($class:ident, $($text:tt)+) => {
        return Err(magnus::Error::new($crate::vm::base::ruby().$class(), format!($($text)+)))
    };
}

pub(crate) use {id, raise};

/// The handle to the Ruby VM. The caller holds the global VM lock (GVL).
#[inline]
pub fn ruby() -> Ruby {
    debug_assert!(Ruby::get().is_ok());
    // SAFETY: only the `cl` layer runs without the GVL, and it does not import this one: see `cl/base/blocking.rs`.
    unsafe { Ruby::get_unchecked() }
}

#[inline]
pub fn nil() -> Value {
    ruby().qnil().as_value()
}

/// # Safety
/// `raw` is a live Ruby value, such as one that a C function of Ruby has just returned.
#[inline]
pub(super) unsafe fn from_raw(raw: VALUE) -> Value {
    // SAFETY: the caller's contract is magnus's.
    unsafe { Value::from_raw(raw) }
}

/// Runs `call` under `rb_protect`, and returns any exception that it raises as an error.
///
/// # Safety
/// `call` returns a live Ruby value, and holds nothing that must be dropped while Ruby can raise.
#[inline]
pub(super) unsafe fn protect(call: impl FnOnce() -> VALUE) -> Result<Value> {
    // SAFETY: by the caller's contract.
    magnus::rb_sys::protect(call).map(|raw| unsafe { from_raw(raw) })
}

pub fn warn(message: &str) -> Result<()> {
    let _: Value = ruby().module_kernel().funcall("warn", (format!("opencl_rust: {message}"),))?;
    Ok(())
}
