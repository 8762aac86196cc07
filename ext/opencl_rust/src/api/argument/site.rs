//! The kernel parameter that an argument is being converted for, and the errors that name that parameter.

use crate::api::convert::number_or_error;
use crate::cl::base::{Numeric, Object, refuse};
use crate::cl::objects::Context;
use crate::cl::program::{BareKernel, Param, ParamKind, Program, Type};
use crate::runtime::{Usage, types};
use crate::tables::errors::{CL_INVALID_ARG_SIZE, CL_INVALID_CONTEXT};
use crate::vm::Result;
use crate::vm::base::raise;
use crate::vm::values::{self, optional};
use magnus::Value;
use magnus::prelude::*;
use std::sync::Arc;

/// The size in bytes of a pointer, and so of an OpenCL handle.
pub const POINTER_SIZE: usize = size_of::<usize>();

/// One parameter of one kernel.
pub struct ParamSite<'a> {
    pub program: &'a Arc<Program>,
    pub kernel: &'a BareKernel,
    pub param: &'a Param,
    /// How an array that is passed to a `const` pointer is used. A Kernel object keeps the array as its argument
    /// (`Keeps`), and a launch by name reads it only once (`Reads`).
    pub const_usage: Usage,
}

impl ParamSite<'_> {
    /// The kernel and the parameter, as an error message names them.
    pub fn place(&self) -> String {
        self.kernel.describe_param(self.param)
    }

    /// Whether the parameter takes this kind of argument. It is also true if the driver does not tell what the
    /// parameter takes.
    #[inline]
    pub fn may_take(&self, takes: ParamKind) -> bool {
        self.param.kind == takes || self.param.kind == ParamKind::Unknown
    }

    /// Refuses `value`, an argument of the kind `takes`, unless the parameter may take that kind.
    #[inline]
    pub fn must_take(&self, takes: ParamKind, value: Value) -> Result<()> {
        if self.may_take(takes) { Ok(()) } else { self.wrong_kind(value) }
    }

    /// Raises unless `context`, which the argument belongs to, is the kernel's context.
    #[inline]
    pub fn must_be_in_context(&self, context: &Context) -> Result<()> {
        if context.address() != self.kernel.context.address() {
            refuse!(
                CL_INVALID_CONTEXT,
                "{}: the argument belongs to another context",
                self.place()
            );
        }
        Ok(())
    }

    /// The parameter's declared type, with any typedef resolved.
    #[inline]
    pub fn declared(&self) -> Result<Type> {
        types::declared(self.program, self.kernel, self.param)
    }

    /// Reads the optional size that is given with an argument.
    pub fn read_size(&self, size: Value) -> Result<Option<usize>> {
        optional(size, |size| {
            number_or_error(CL_INVALID_ARG_SIZE, size, &format!("the size for {}", self.place()))
        })
    }

    /// Raises the TypeError for a `value` of the wrong kind, and says what the parameter takes.
    #[cold]
    pub fn wrong_kind<T>(&self, value: Value) -> Result<T> {
        let wanted = match (self.param.kind, self.param.resolved.get()) {
            (ParamKind::Pointer, _) if value.is_nil() => {
                format!("a Buffer, an SVM pointer, or [nil, {POINTER_SIZE}] for a NULL pointer")
            }
            (ParamKind::Pointer, _) => "a Buffer or an SVM pointer".into(),
            (ParamKind::Local, _) => "a size of local memory, as [nil, bytes]".into(),
            (ParamKind::Image, _) => "an Image".into(),
            (ParamKind::Pipe, _) => "a Pipe".into(),
            (ParamKind::Sampler, _) | (_, Some(Type::Sampler)) => "a Sampler".into(),
            (ParamKind::Queue, _) => "a CommandQueue".into(),
            (_, Some(Type::Numeric(Numeric { width: 1, .. }))) => "a number".into(),
            (_, Some(Type::Numeric(Numeric { width, .. }))) => {
                format!("an Array of {width} numbers")
            }
            _ => "a value, such as an FFI::Struct".into(),
        };
        raise!(
            exception_type_error,
            "{} takes {wanted}, not {}",
            self.place(),
            values::describe(value)
        )
    }

    /// Refuses `value` if it has `given` bytes where the parameter has `wanted`.
    pub fn must_have_size(&self, value: Value, given: usize, wanted: usize) -> Result<()> {
        if given != wanted {
            refuse!(
                CL_INVALID_ARG_SIZE,
                "{} has a size of {wanted} bytes, but got {given} from {}",
                self.place(),
                values::describe(value)
            );
        }
        Ok(())
    }
}
