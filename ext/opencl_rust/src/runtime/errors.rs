//! `OpenCL::Error` and its subclasses, and the raising of them.

use crate::cl::{self, status};
use crate::tables::errors;
use crate::vm::{self, *};

pub fn init() -> Result<()> {
    let base = vm::define_class("Error", ruby().exception_standard_error().as_r_class())?;
    let (opencl, classes) = (vm::opencl()?, ruby().hash_new());
    for (code, name, others) in errors::ALL {
        let class = base.define_class(*name, base)?;
        others.iter().try_for_each(|other| base.const_set(*other, class))?;
        opencl.const_set(*name, *code)?;
        classes.aset(
            *code,
            ruby().ary_new_from_values(&[class.as_value(), name.into_value_with(&ruby())]),
        )?;
    }
    base.const_set("CLASSES", classes)
}

impl From<cl::Error> for magnus::Error {
    #[cold]
    fn from(error: cl::Error) -> Self {
        let method = Some(vm::current_method_name()).filter(|name| *name != "method_missing");
        let message = error.message(method.unwrap_or_default().trim_start_matches('_'));
        let exception = || -> Result<magnus::Exception> {
            match status::name(error.code()) {
                Some(name) => vm::class(&format!("Error::{name}"))?.funcall("new", (message,)),
                None => vm::class("Error")?.funcall("new", (error.code(), message)),
            }
        };
        exception().map_or_else(|failure| failure, Self::from)
    }
}
