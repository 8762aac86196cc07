//! `OpenCL::Error` and its subclasses, and the raising of them.

use crate::cl::{self, status};
use crate::tables::errors;
use crate::vm::{self, *};

/// What a message calls a native method, where the user knows it by another name or by none.
const PUBLIC_NAMES: [(&str, &str); 9] = [
    ("create_pinned", "create_host_buffer"),
    ("create_shaped_image", "create_image"),
    ("global_variable", "get_global_variable_pointer_intel"),
    ("method_missing", ""),
    ("svm_map", "enqueue_svm_map"),
    ("svm_memcpy", "enqueue_svm_memcpy"),
    ("svm_memfill", "enqueue_svm_memfill"),
    ("svm_region", "svm_alloc"),
    ("usm_region", "mem_alloc_intel"),
];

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

/// Whether `error` is an `OpenCL::Error`, as opposed to an interrupt or one of Ruby's own.
pub fn is_ours(error: &magnus::Error) -> bool {
    vm::class("Error").is_ok_and(|class| error.is_kind_of(class))
}

impl From<cl::Error> for magnus::Error {
    #[cold]
    fn from(error: cl::Error) -> Self {
        let native = vm::current_method_name().trim_start_matches('_');
        let public = PUBLIC_NAMES.iter().find(|(own, _)| *own == native);
        let message = error.message(public.map_or(native, |(_, public)| public));
        let exception = || -> Result<magnus::Exception> {
            match status::name(error.code()) {
                Some(name) => vm::class(&format!("Error::{name}"))?.funcall("new", (message,)),
                None => vm::class("Error")?.funcall("new", (error.code(), message)),
            }
        };
        exception().map_or_else(|failure| failure, Self::from)
    }
}
