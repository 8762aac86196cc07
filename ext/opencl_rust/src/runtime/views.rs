//! Passes a kernel an array view whose offset is not aligned for a sub-buffer. There are two routes. An offset kernel,
//! a generated wrapper that adds the offset to the pointer, works in the array's own memory. Otherwise the view is
//! copied to a dense buffer, its mirror, and back. A strided view is always copied.

use crate::cl::base::refuse;
use crate::cl::memory::Span;
use crate::cl::program::{
    Arg, Arguments, BareKernel, BufferView, Bytes, Mirror, OffsetKernel, Param, ParamKind, Program,
    mirror, offset_kernel,
};
use crate::runtime::{Mirrors, builds, memory, types};
use crate::tables::errors::CL_MEM_COPY_OVERLAP;
use crate::vm::Result;
use std::sync::Arc;

pub enum ViewRoute {
    /// Launch this kernel with these arguments in place of the user's.
    Offsets(Arc<OffsetKernel>, Vec<Arg>),
    /// Launch the user's kernel with these arguments, between the copies to and from the mirrors.
    Copies(Mirrors, Vec<Arg>),
}

/// The view's mirror, or else a new one.
fn mirror_of(view: &BufferView) -> Result<Arc<Mirror>> {
    if let Some(mirror) = &view.mirror {
        return Ok(mirror.clone());
    }
    let span = view.span.clone();
    let dense = memory::allocate(&span.mem.context, span.size, None)?;
    Ok(Arc::new(Mirror {
        dense,
        original: span.mem.clone(),
        footprint: view.footprint(),
        route: mirror::MirrorRoute::Copy(span),
    }))
}

/// A view and another argument that overlaps it, where the kernel may write either. Passing a copy would lose those
/// writes.
struct Conflict<'a> {
    view: &'a Param,
    other: &'a Param,
}

/// Chooses the route for a launch with at least one unaligned view. It may run the compiler.
pub fn route(
    program: &Arc<Program>,
    kernel: &BareKernel,
    arguments: &Arguments,
) -> Result<ViewRoute> {
    let args = &arguments.args;
    let conflict = find_conflict(kernel, args);
    if suits_offsets(program, kernel, arguments)?
        && let Some(with_offsets) = offset_kernel_for(program, kernel)?
    {
        // A kernel that casts its pointer to a wider type relies on the alignment that a copy has.
        let suits_casts =
            |view: &BufferView| view.span.offset.is_multiple_of(with_offsets.cast_alignment);
        if conflict.is_some() || args.iter().filter_map(Arg::unaligned_view).all(suits_casts) {
            return Ok(ViewRoute::Offsets(with_offsets, args_with_offsets(kernel, args)));
        }
    }
    if let Some(Conflict { view, other }) = conflict {
        refuse!(
            CL_MEM_COPY_OVERLAP,
            "{} is a view that this kernel can be given only as a copy, and {other} overlaps it. Pass \
             the whole array and an index, or a dup of one of them",
            kernel.describe_param(view)
        );
    }
    route_through_copies(kernel, args)
}

/// The route through copies, unless there is no view to copy, or one overlaps another argument.
pub fn copies_if_possible(kernel: &BareKernel, args: &[Arg]) -> Result<Option<ViewRoute>> {
    let has_view = args.iter().any(|arg| arg.unaligned_view().is_some());
    if !has_view || find_conflict(kernel, args).is_some() {
        return Ok(None);
    }
    route_through_copies(kernel, args).map(Some)
}

/// Whether every argument is known to us, and each view is dense and aligned for its parameter's type.
fn suits_offsets(
    program: &Arc<Program>,
    kernel: &BareKernel,
    arguments: &Arguments,
) -> Result<bool> {
    if !arguments.settings.is_empty() || !arguments.is_complete() {
        return Ok(false);
    }
    for (param, arg) in kernel.params.iter().zip(&arguments.args) {
        let Some(view) = arg.unaligned_view() else { continue };
        let alignment = types::declared(program, kernel, param)?.alignment();
        if view.mirror.is_some() || !view.span.offset.is_multiple_of(alignment) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// The offset kernel for `kernel`, built the first time.
fn offset_kernel_for(
    program: &Arc<Program>,
    kernel: &BareKernel,
) -> Result<Option<Arc<OffsetKernel>>> {
    match offset_kernel::built(program, &kernel.name) {
        Some(known) => Ok(known),
        None => Ok(builds::run(offset_kernel::build(program.clone(), kernel.name.clone()))??),
    }
}

/// The arguments of an offset kernel: the user's, and then an offset for each pointer.
fn args_with_offsets(kernel: &BareKernel, args: &[Arg]) -> Vec<Arg> {
    let mut passed = Vec::new();
    let mut offsets = Vec::new();
    for (param, arg) in kernel.params.iter().zip(args) {
        let mut offset = 0;
        if let Arg::View(view) = arg {
            offset = view.span.offset as u64;
            passed.push(Arg::Mem(view.span.mem.clone()));
        } else {
            passed.push(arg.clone());
        }
        if param.kind == ParamKind::Pointer {
            offsets.push(Arg::Bytes(Bytes::from_slice(&offset.to_ne_bytes())));
        }
    }
    passed.append(&mut offsets);
    passed
}

/// Finds a [`Conflict`] among the arguments. The same view passed twice is no conflict, since both share one copy.
fn find_conflict<'a>(kernel: &'a BareKernel, args: &[Arg]) -> Option<Conflict<'a>> {
    for (param, arg) in kernel.params.iter().zip(args) {
        let Some(view) = arg.unaligned_view().map(BufferView::footprint) else { continue };
        for (other_param, other_arg) in kernel.params.iter().zip(args) {
            let other = match other_arg {
                Arg::View(other) if other.footprint() == view => continue,
                Arg::View(other) => other.footprint(),
                Arg::Mem(mem) => Span::whole(mem.clone()).footprint(),
                _ => continue,
            };
            if view.may_overlap(&other) && (param.may_be_written() || other_param.may_be_written())
            {
                return Some(Conflict { view: param, other: other_param });
            }
        }
    }
    None
}

/// Replaces each unaligned view by its mirror. Identical views share a mirror.
fn route_through_copies(kernel: &BareKernel, args: &[Arg]) -> Result<ViewRoute> {
    let mut mirrors = Mirrors::default();
    let mut passed = args.to_vec();
    for (param, arg) in kernel.params.iter().zip(&mut passed) {
        let Some(view) = arg.unaligned_view() else { continue };
        let earlier = mirrors.0.iter().position(|(mirror, _)| mirror.footprint == view.footprint());
        if earlier.is_none() {
            mirrors.0.push((mirror_of(view)?, false));
        }
        let index = earlier.unwrap_or(mirrors.0.len() - 1);
        let (mirror, is_written) = &mut mirrors.0[index];
        *is_written |= param.may_be_written();
        *arg = Arg::Mem(mirror.dense.clone());
    }
    Ok(ViewRoute::Copies(mirrors, passed))
}
