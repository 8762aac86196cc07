//! Exports an array to the classic API or to a user's kernel, which see only a contiguous span of a buffer.
//!
//! A strided view is exported through a mirror: a contiguous buffer that is filled before each command, and copied back
//! after a command that writes.

use crate::cl::memory::{Footprint, FootprintAxis, Mem, Span};
use crate::cl::program::{Mirror, MirrorRoute, ReadyLaunch};
use crate::compute::arrays::array::{Array, Export};
use crate::compute::arrays::dense::Dense;
use crate::compute::arrays::engine::Engine;
use crate::compute::arrays::held::Elements;
use crate::compute::arrays::{checks, flush};
use crate::compute::error::Result;
use crate::compute::memory::Block;
use crate::compute::programs::{BufferRef, LaunchArg, Lowered, map};
use crate::runtime::{BufferLike, Usage, recorder};
use std::rc::Rc;
use std::sync::Arc;

/// Exports the array's bytes for `usage`. A strided view gets a mirror.
pub fn export(array: &Array, usage: Usage) -> Result<BufferLike> {
    let queue = &array.engine.queue;
    // A recording reads the array at each replay, and must see later writes, so it needs an export for writing.
    let only_reads_now = usage == Usage::Reads && !recorder::is_recording(queue);
    recorder::suspend(queue, || {
        let export =
            if only_reads_now { export_for_reading(array)? } else { export_for_writing(array)? };
        if array.layout.is_dense() {
            let Export { elements, block, mem } = export;
            let span = Span { mem, ..Dense { elements, block }.span() };
            return Ok(BufferLike { span, mirror: None, frozen: None });
        }
        mirrored(&array.engine, export)
    })
}

/// [`export`] of a copy of the array, so that the command's writes do not reach the original.
pub fn export_copy(array: &Array, usage: Usage) -> Result<BufferLike> {
    export(&recorder::suspend(&array.engine.queue, || array.duplicate())?, usage)
}

/// Exports the current buffer for reading only, so pending operations can go on sharing it.
fn export_for_reading(array: &Array) -> Result<Export> {
    let elements = array.elements()?;
    let block = flush::force(&array.engine, &elements.value)?;
    must_pass_deferred_checks(&array.engine, &block)?;
    Ok(Export { elements, mem: block.export(), block })
}

fn export_for_writing(array: &Array) -> Result<Export> {
    let export = array.export_for_writing()?;
    must_pass_deferred_checks(&array.engine, &export.block)?;
    array.note_other_writers();
    Ok(export)
}

/// Raises any deferred error that `block` depends on. Commands outside the array library do not pass deferred checks
/// on, so this waits for the flags, unless a wait might never end.
fn must_pass_deferred_checks(engine: &Engine, block: &Block) -> Result<()> {
    let deferred = block.deferred_checks();
    if !deferred.is_empty() && checks::must_not_wait(engine) {
        return checks::must_not_have_failed(&deferred);
    }
    checks::must_be_cleared(engine, &deferred)
}

/// Makes the mirror of a strided view: a contiguous buffer, and the launches that copy in each direction.
fn mirrored(engine: &Engine, Export { elements, mem, .. }: Export) -> Result<BufferLike> {
    let dense = Dense::unpooled(engine, &elements.layout.shape, elements.dtype)?;
    // The launches hold `mem`, and so keep the export alive.
    let strided = Block::unpooled(&engine.pool, mem.clone());
    let [strided, packed] = [(&strided, &elements), (&dense.block, &dense.elements)];
    let route = MirrorRoute::Launches {
        gather: copying(engine, strided, packed, "")?,
        scatter: copying(engine, packed, strided, "assign")?,
    };
    let footprint = footprint(&elements, &mem);
    let mirror = Mirror { dense: dense.block.mem.clone(), original: mem, footprint, route };
    Ok(BufferLike { span: dense.span(), mirror: Some(Arc::new(mirror)), frozen: None })
}

/// A buffer, and a view of elements in that buffer.
type Placed<'a> = (&'a Rc<Block>, &'a Elements);

/// Prepares a launch that copies the elements `from` to the elements `to`.
fn copying(
    engine: &Engine,
    from: Placed,
    to: Placed,
    purpose: &'static str,
) -> Result<ReadyLaunch> {
    let arg = |block: &Rc<Block>| LaunchArg::Buffer(BufferRef::Block(block.clone()));
    let mut lowered = Lowered::reading(arg(from.0), &from.1.layout, from.1.dtype);
    lowered.write_to(arg(to.0), &to.1.layout, to.1.dtype);
    map::ready_launch(engine, lowered, purpose)
}

/// The bytes of `mem` that `elements` cover.
pub fn footprint(elements: &Elements, mem: &Arc<Mem>) -> Footprint {
    let element_size = elements.dtype.size();
    let in_bytes = |(length, stride): (usize, isize)| FootprintAxis {
        length,
        stride: stride.wrapping_mul(element_size as isize),
    };
    Footprint {
        start: elements.layout.offset.wrapping_mul(element_size),
        element_size,
        axes: elements.layout.axes().filter(|(length, _)| *length != 1).map(in_bytes).collect(),
        ..Span::whole(mem.clone()).footprint()
    }
}
