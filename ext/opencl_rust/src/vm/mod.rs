//! Ruby without OpenCL: the hazards of the VM, each behind a small interface.
//!
//! Everything here, and everything built on it, runs on a Ruby thread that holds the GVL. The only
//! exception is the closure given to [`gvl::without`].

/// The interned form of a name, looked up once.
macro_rules! id {
    ($name:literal) => {{
        static ID: magnus::value::LazyId = magnus::value::LazyId::new($name);
        magnus::value::LazyId::get_inner_with(&ID, &$crate::vm::ruby())
    }};
}

/// Defines methods: `methods!(class; "name" => function / arity, ...)`. `_like_this` is private, and
/// a function of arity `any` gets a slice.
macro_rules! methods {
    (@wrap $function:expr, any) => { magnus::method!($function, -1) };
    (@wrap $function:expr, $arity:tt) => { magnus::method!($function, $arity) };
    ($class:expr; $($name:literal => $function:ident $(<$type:ty>)? / $arity:tt),* $(,)?) => {{
        let class = $class;
        $($crate::vm::define(class, $name, methods!(@wrap $function $(::<$type>)?, $arity))?;)*
    }};
}

/// Returns early with one of Ruby's own exceptions: `raise!(exception_type_error, "not {this}")`.
macro_rules! raise {
    ($class:ident, $($text:tt)+) => {
        return Err(magnus::Error::new($crate::vm::ruby().$class(), format!($($text)+)))
    };
}

pub mod gvl;
pub mod host_memory;
pub mod object;
pub mod pin;
pub mod pressure;
pub mod values;

pub use magnus::prelude::*;
pub use magnus::rb_sys::{AsRawValue, FromRawValue};
pub use magnus::value::ReprValue;
pub use magnus::{IntoValue, RArray, RClass, RString, TryConvert, Value};

use magnus::{RModule, Ruby};

pub type Result<T> = std::result::Result<T, magnus::Error>;

pub fn init() -> Result<()> {
    ruby().define_module("OpenCL")?;
    pin::init();
    Ok(())
}

#[inline]
pub fn ruby() -> Ruby {
    debug_assert!(Ruby::get().is_ok());
    // SAFETY: callers hold the GVL, as this module's contract says.
    unsafe { Ruby::get_unchecked() }
}

#[inline]
pub fn nil() -> Value {
    ruby().qnil().as_value()
}

/// The value that a C function of Ruby returned.
#[inline]
pub fn from_raw(raw: rb_sys::VALUE) -> Value {
    // SAFETY: every caller passes what Ruby has just given it, or what a pin keeps alive.
    unsafe { Value::from_raw(raw) }
}

/// Runs a C function of Ruby that may raise.
#[inline]
pub fn protect(call: impl FnOnce() -> rb_sys::VALUE) -> Result<Value> {
    magnus::rb_sys::protect(call).map(from_raw)
}

pub fn opencl() -> Result<RModule> {
    ruby().class_object().const_get(id!("OpenCL"))
}

/// The class or module at `path` under `OpenCL`, private or not. The empty path is `OpenCL` itself.
pub fn constant(path: &str) -> Result<Value> {
    let mut names = path.split("::").filter(|name| !name.is_empty());
    names.try_fold(opencl()?.as_value(), |owner, name| {
        let id = magnus::rb_sys::AsRawId::as_raw(ruby().intern(name));
        // SAFETY: `owner` is a module or class of this gem.
        protect(|| unsafe { rb_sys::rb_const_get_at(owner.as_raw(), id) })
    })
}

pub fn class(path: &str) -> Result<RClass> {
    RClass::try_convert(constant(path)?)
}

/// Defines, or finds, the class at `path` under `OpenCL`.
pub fn define_class(path: &str, superclass: RClass) -> Result<RClass> {
    match path.rsplit_once("::") {
        Some((owner, name)) => class(owner)?.define_class(name, superclass),
        None => opencl()?.define_class(path, superclass),
    }
}

pub fn define(class: RClass, name: &str, method: impl magnus::method::Method) -> Result<()> {
    match name.starts_with('_') {
        true => class.define_private_method(name, method),
        false => class.define_method(name, method),
    }
}

/// The name that the running native method was defined under; 0 if there is none.
#[inline]
pub fn current_method() -> rb_sys::ID {
    // SAFETY: this only reads the current frame.
    unsafe { rb_sys::rb_frame_this_func() }
}

#[inline]
fn current_method_id() -> Option<magnus::value::Id> {
    // SAFETY: a non-zero result is the ID of a method's name.
    std::num::NonZero::new(current_method())
        .map(|id| unsafe { magnus::rb_sys::FromRawId::from_raw(id.get()) })
}

/// The same, as text.
pub fn current_method_name() -> &'static str {
    current_method_id().and_then(|id| id.name().ok()).unwrap_or_default()
}

/// The same, as a Symbol or nil.
#[inline]
pub fn current_method_symbol() -> Value {
    current_method_id().into_value_with(&ruby())
}

/// Identifies the running fiber, and so the thread too, for as long as it is running.
pub fn current_fiber() -> usize {
    // SAFETY: it needs only the GVL. A fiber's object id survives compaction, unlike its address.
    unsafe { rb_sys::rb_obj_id(rb_sys::rb_fiber_current()) as usize }
}

pub fn warn(message: &str) -> Result<()> {
    ruby()
        .module_kernel()
        .funcall::<_, _, Value>("warn", (format!("opencl_rust: {message}"),))
        .map(drop)
}
