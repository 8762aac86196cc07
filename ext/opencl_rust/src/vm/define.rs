//! Finding and defining the classes and methods under `OpenCL`.

use crate::vm::base::{id, protect, raise};
use crate::vm::{Result, ruby};
use magnus::prelude::*;
use magnus::rb_sys::{AsRawId, AsRawValue};
use magnus::{RClass, RModule, Value};

/// Defines methods: `methods!(class; "name" => function / arity, ...)`. A name `_like_this` is private. A function of
/// arity `any` receives its arguments as a slice.
macro_rules! methods {
    (@wrap $function:expr, any) => { magnus::method!($function, -1) };
    (@wrap $function:expr, $arity:tt) => { magnus::method!($function, $arity) };
    ($class:expr; $($name:literal => $function:ident $(<$type:ty>)? / $arity:tt),* $(,)?) => {{
        let class = $class;
        $($crate::vm::define::define_method(
            class,
            $name,
            $crate::vm::define::methods!(@wrap $function $(::<$type>)?, $arity),
        )?;)*
    }};
}
pub(crate) use methods;

/// Defines functions of the private module `Native`, as [`methods`] defines methods. An arity counts every parameter.
macro_rules! natives {
    (@wrap $function:ident, any) => {
        magnus::function!(
            |args: &[magnus::Value]| {
                let (first, rest) = args.split_first().map_or(($crate::vm::base::nil(), args), |(first, rest)| (*first, rest));
                $function(magnus::TryConvert::try_convert(first)?, rest)
            },
            -1
        )
    };
    (@wrap $function:ident, $arity:tt) => { magnus::function!($function, $arity) };
    ($($name:literal => $function:ident / $arity:tt),* $(,)?) => {{
        let native = magnus::Module::define_module($crate::vm::define::opencl()?, "Native")?;
        $(magnus::Object::define_singleton_method(native, $name, $crate::vm::define::natives!(@wrap $function, $arity))?;)*
    }};
}
pub(crate) use natives;

pub fn opencl() -> Result<RModule> {
    ruby().class_object().const_get(id!("OpenCL"))
}

/// The class or module at `path` under `OpenCL`, private or not. The empty path is `OpenCL` itself.
pub fn constant(path: &str) -> Result<Value> {
    let mut found = opencl()?.as_value();
    for name in path.split("::").filter(|name| !name.is_empty()) {
        if !found.is_kind_of(ruby().class_module()) {
            raise!(exception_type_error, "OpenCL::{path} does not lie in a class or module");
        }
        let name = ruby().intern(name).as_raw();
        // SAFETY: `found` is a class or module, and the function returns one of its constants.
        found = unsafe { protect(|| rb_sys::rb_const_get_at(found.as_raw(), name)) }?;
    }
    Ok(found)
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

/// Defines a method, which is private if its name begins with `_`.
pub fn define_method(class: RClass, name: &str, method: impl magnus::method::Method) -> Result<()> {
    if name.starts_with('_') {
        class.define_private_method(name, method)
    } else {
        class.define_method(name, method)
    }
}
