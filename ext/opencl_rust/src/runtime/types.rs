//! The declared types of kernels' parameters.

use super::builds;
use crate::cl::Program;
use crate::cl::kernel::Entry;
use crate::cl::signature::{Param, Takes, Type};
use crate::vm::Result;
use std::sync::Arc;

/// The type of `param`. The first time, that of a typedef or struct takes a build to find.
#[inline]
pub fn declared(program: &Arc<Program>, entry: &Entry, param: &Param) -> Result<Type> {
    match param.resolved.get() {
        Some(known) => Ok(*known),
        None => probe(program, entry, param),
    }
}

/// Asks the compiler about `wanted`, and in the same build about the kernel's other named types.
#[cold]
fn probe(program: &Arc<Program>, entry: &Entry, wanted: &Param) -> Result<Type> {
    if program.type_named(&wanted.base_type).is_none() {
        let is_open =
            |param: &&Param| param.takes == Takes::Value && param.resolved.get().is_none();
        let params = entry.params.iter().filter(is_open).chain([wanted]);
        let mut names: Vec<_> = params.map(|param| param.base_type.clone()).collect();
        names.sort_unstable();
        names.dedup();
        let program = program.clone();
        let kernel = entry.name.clone();
        builds::run(move || {
            program.probe_types(&kernel, &names);
            Ok(())
        })?;
    }
    let found = program.type_named(&wanted.base_type).unwrap_or(Type::Unknown);
    Ok(*wanted.resolved.get_or_init(|| found))
}
