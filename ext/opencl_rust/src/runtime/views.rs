//! How a kernel reaches a view that no sub-buffer can begin at: through an offset kernel, which shares
//! the array's memory, or else through a copy.

use super::{builds, memory, types};
use crate::cl::kernel::{Arg, Bound, Bytes, Entry};
use crate::cl::mem::Span;
use crate::cl::offset_kernel::OffsetKernel;
use crate::cl::signature::{Param, Takes};
use crate::cl::{Mem, Program, lock};
use crate::tables::constants::MEM_READ_WRITE;
use crate::vm::Result;
use std::sync::Arc;

pub enum Route {
    /// Launch this kernel with these arguments in place of the user's.
    Offsets(Arc<OffsetKernel>, Vec<Arg>),
    /// Launch the user's kernel with these arguments, between the copies to and from scratch buffers.
    Copies(Vec<ViewCopy>, Vec<Arg>),
}

pub struct ViewCopy {
    pub view: Span,
    pub scratch: Span,
    /// Whether the kernel may write the scratch buffer, so that it must be copied back.
    pub is_written: bool,
}

/// The bytes of an argument that is a view with no buffer of its own.
pub fn unaligned(arg: &Arg) -> Option<&Span> {
    match arg {
        Arg::View(view) if view.buffer.is_none() => Some(&view.span),
        _ => None,
    }
}

/// Chooses the route for a launch with at least one [`unaligned`] argument. It may run the compiler.
pub fn route(program: &Arc<Program>, entry: &Entry, bound: &Bound) -> Result<Route> {
    let args = &bound.args;
    let conflict = find_conflict(entry, args);
    if suits_offsets(program, entry, bound)?
        && let Some(kernel) = offset_kernel(program, entry)?
    {
        // A kernel that casts its pointer to a wider type relies on the alignment that a copy has.
        let mut views = args.iter().filter_map(unaligned);
        if conflict.is_some() || views.all(|view| view.offset.is_multiple_of(kernel.cast_alignment))
        {
            return Ok(Route::Offsets(kernel, with_offsets(entry, args)));
        }
    }
    if let Some((view, other)) = conflict {
        refuse!(
            MEM_COPY_OVERLAP,
            "{} is a view that this kernel can be given only as a copy, and {other} overlaps it. Pass \
             the whole array and an index, or a dup of one of them",
            entry.place(view)
        );
    }
    with_copies(entry, args)
}

/// Whether every argument is known to us, and each view is aligned for its parameter's type.
fn suits_offsets(program: &Arc<Program>, entry: &Entry, bound: &Bound) -> Result<bool> {
    if !bound.settings.is_empty() || bound.args.iter().any(|arg| matches!(arg, Arg::Unset)) {
        return Ok(false);
    }
    for (param, arg) in entry.params.iter().zip(&bound.args) {
        if let Some(view) = unaligned(arg)
            && !view.offset.is_multiple_of(types::declared(program, entry, param)?.alignment())
        {
            return Ok(false);
        }
    }
    Ok(true)
}

/// The offset kernel for `entry`, built the first time.
fn offset_kernel(program: &Arc<Program>, entry: &Entry) -> Result<Option<Arc<OffsetKernel>>> {
    if let Some(known) = lock(&program.state).offset_kernels.get(&entry.name) {
        return Ok(known.clone());
    }
    let original = program.clone();
    let name = entry.name.clone();
    let built = builds::run(move || Ok(OffsetKernel::build(&original, &name).map(Arc::new)))?;
    lock(&program.state).offset_kernels.insert(entry.name.clone(), built.clone());
    Ok(built)
}

/// The arguments of an offset kernel: the user's, and then an offset for each pointer.
fn with_offsets(entry: &Entry, args: &[Arg]) -> Vec<Arg> {
    let mut passed = Vec::new();
    let mut offsets = Vec::new();
    for (param, arg) in entry.params.iter().zip(args) {
        let mut offset = 0;
        if let Arg::View(view) = arg {
            offset = view.span.offset as u64;
            passed.push(Arg::Mem(view.span.mem.clone()));
        } else {
            passed.push(arg.clone());
        }
        if param.takes == Takes::Pointer {
            offsets.push(Arg::Bytes(Bytes::from_slice(&offset.to_ne_bytes())));
        }
    }
    [passed, offsets].concat()
}

/// A view and another argument that overlap it, where the kernel may write either. Copies would lose
/// those writes. The same view given twice is no conflict, since it has one copy.
fn find_conflict<'a>(entry: &'a Entry, args: &[Arg]) -> Option<(&'a Param, &'a Param)> {
    for (param, arg) in entry.params.iter().zip(args) {
        let Some(view) = unaligned(arg) else { continue };
        for (other_param, other_arg) in entry.params.iter().zip(args) {
            let other = match other_arg {
                Arg::View(other) if other.span.in_storage() == view.in_storage() => continue,
                Arg::View(other) => other.span.clone(),
                Arg::Mem(mem) => Span::whole(mem.clone()),
                _ => continue,
            };
            if view.overlaps(&other) && !(param.read_only && other_param.read_only) {
                return Some((param, other_param));
            }
        }
    }
    None
}

fn with_copies(entry: &Entry, args: &[Arg]) -> Result<Route> {
    let mut copies: Vec<ViewCopy> = Vec::new();
    let mut passed = args.to_vec();
    for (param, arg) in entry.params.iter().zip(&mut passed) {
        let Some(view) = unaligned(arg) else { continue };
        let earlier = copies.iter().position(|copy| copy.view.in_storage() == view.in_storage());
        let place = earlier.unwrap_or(copies.len());
        if earlier.is_none() {
            copies.push(ViewCopy {
                view: view.clone(),
                scratch: scratch_for(view)?,
                is_written: false,
            });
        }
        copies[place].is_written |= !param.read_only;
        *arg = Arg::Mem(copies[place].scratch.mem.clone());
    }
    Ok(Route::Copies(copies, passed))
}

fn scratch_for(view: &Span) -> Result<Span> {
    let context = &view.mem.context;
    let mut scratch = memory::quickly(|| {
        Mem::buffer(context, MEM_READ_WRITE, view.size, std::ptr::null_mut(), &[])
    })?;
    scratch.weight = view.size;
    Ok(Span::whole(Arc::new(scratch)))
}
