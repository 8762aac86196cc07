//! The declared types of kernels' parameters.

use crate::cl::program::{BareKernel, Param, ParamKind, Program, Type, typedef};
use crate::runtime::builds;
use crate::vm::Result;
use std::collections::BTreeSet;
use std::sync::Arc;

/// The type of `param`. Resolving a typedef or struct takes a build, the first time.
#[inline]
pub fn declared(program: &Arc<Program>, kernel: &BareKernel, param: &Param) -> Result<Type> {
    match param.resolved.get() {
        Some(known) => Ok(*known),
        None => ask_compiler(program, kernel, param),
    }
}

/// Asks the compiler about `wanted`, and in the same build about the kernel's other named types.
#[cold]
fn ask_compiler(program: &Arc<Program>, kernel: &BareKernel, wanted: &Param) -> Result<Type> {
    if typedef::found(program, &wanted.base_type).is_none() {
        let is_open =
            |param: &&Param| param.kind == ParamKind::Value && param.resolved.get().is_none();
        let params = kernel.params.iter().filter(is_open).chain([wanted]);
        let names: BTreeSet<_> = params.map(|param| param.base_type.clone()).collect();
        builds::run(typedef::find(program.clone(), kernel.name.clone(), Vec::from_iter(names)))??;
    }
    let found = typedef::found(program, &wanted.base_type).unwrap_or(Type::Unknown);
    Ok(*wanted.resolved.get_or_init(|| found))
}
