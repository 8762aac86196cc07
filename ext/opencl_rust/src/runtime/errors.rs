//! Defines `OpenCL::Error` and its subclasses, and converts the `cl` layer's errors to those exceptions.

use crate::cl::base::error;
use crate::tables::constants::NamedConstant;
use crate::vm::values::{to_ruby, tuple};
use crate::vm::{self, Result, ruby};
use crate::{cl, tables};
use magnus::prelude::*;

pub fn init() -> Result<()> {
    let base = vm::define_class("Error", ruby().exception_standard_error().as_r_class())?;
    let classes = ruby().hash_new();
    for row in tables::errors::ALL {
        let NamedConstant { name, value: code } = row.constant;
        let class = base.define_class(name, base)?;
        for other_name in row.class_names {
            base.const_set(*other_name, class)?;
        }
        vm::opencl()?.const_set(name, code)?;
        classes.aset(code, tuple([class.as_value(), to_ruby(name)]))?;
    }
    base.const_set("CLASSES", classes)
}

/// Whether `error` is an `OpenCL::Error`, as opposed to an interrupt or one of Ruby's own.
pub fn is_ours(error: &magnus::Error) -> bool {
    vm::class("Error").is_ok_and(|class| error.is_kind_of(class))
}

/// Whether `error` is the `OpenCL::Error` of this code.
pub fn has_code(error: &magnus::Error, code: i32) -> bool {
    let class = error::status_name(code).map(|name| vm::class(&format!("Error::{name}")));
    matches!(class, Some(Ok(class)) if error.is_kind_of(class))
}

/// Builds the exception for `failure`. A private native method `_name` is named after the public method `name`, so the
/// message can name the public method.
fn exception_for(failure: &cl::Error) -> Result<magnus::Exception> {
    let message = failure.message(vm::current_method_name().trim_start_matches('_'));
    match error::status_name(failure.code()) {
        Some(name) => vm::class(&format!("Error::{name}"))?.funcall("new", (message,)),
        None => vm::class("Error")?.funcall("new", (failure.code(), message)),
    }
}

impl From<cl::Error> for magnus::Error {
    #[cold]
    fn from(failure: cl::Error) -> Self {
        exception_for(&failure).map_or_else(|raised| raised, Self::from)
    }
}
