//! Hands an array to the classic API, which sees a span of a buffer.

use crate::cl::memory::{Axis, Footprint, Mem, Span};
use crate::cl::program::{Mirror, ReadyLaunch, Route};
use crate::compute::arrays::array::{Array, Loan};
use crate::compute::arrays::dense::Dense;
use crate::compute::arrays::engine::Engine;
use crate::compute::arrays::held::Elements;
use crate::compute::arrays::{checks, flush};
use crate::compute::error::Result;
use crate::compute::memory::Block;
use crate::compute::programs::{Arg, Buffer, Lowered, map};
use crate::runtime::{BufferLike, Usage, recorder};
use std::rc::Rc;
use std::sync::Arc;

/// The array's bytes. A strided view gets a mirror.
pub fn lend(array: &Array, usage: Usage) -> Result<BufferLike> {
    let queue = &array.engine.queue;
    // A recording reads the array at each replay, and must see what has been written since.
    let only_reads_now = usage == Usage::Reads && !recorder::is_recording(queue);
    recorder::set_aside(queue, || {
        let loan = if only_reads_now { lend_to_read(array)? } else { lend_to_write(array)? };
        if array.layout.is_dense() {
            let Loan { elements, block, mem } = loan;
            let span = Span { mem, ..Dense { elements, block }.span() };
            return Ok(BufferLike { span, mirror: None, frozen: None });
        }
        mirrored(&array.engine, loan)
    })
}

/// [`lend`] for a copy, which takes what the command may write.
pub fn lend_copy(array: &Array, usage: Usage) -> Result<BufferLike> {
    lend(&recorder::set_aside(&array.engine.queue, || array.duplicate())?, usage)
}

/// Pending work keeps its input then.
fn lend_to_read(array: &Array) -> Result<Loan> {
    let elements = array.elements()?;
    let block = flush::force(&array.engine, &elements.value)?;
    must_be_sound(&array.engine, &block)?;
    Ok(Loan { elements, mem: block.lend(), block })
}

fn lend_to_write(array: &Array) -> Result<Loan> {
    let loan = array.lend()?;
    must_be_sound(&array.engine, &loan.block)?;
    array.note_other_writers();
    Ok(loan)
}

/// Raises for a bad value that `block` depends on. Commands that are not ours pass on no doubts, so it waits if it may.
fn must_be_sound(engine: &Engine, block: &Block) -> Result<()> {
    let doubts = block.doubts();
    if !doubts.is_empty() && checks::must_not_wait(engine) {
        return checks::must_not_have_failed(&doubts);
    }
    checks::must_be_cleared(engine, &doubts)
}

/// A dense buffer for a strided view, with the launches that copy each into the other.
fn mirrored(engine: &Engine, Loan { elements, mem, .. }: Loan) -> Result<BufferLike> {
    let dense = Dense::unpooled(engine, &elements.layout.shape, elements.dtype)?;
    // The launches keep the loan out.
    let strided = Block::unpooled(&engine.pool, mem.clone());
    let [strided, packed] = [(&strided, &elements), (&dense.block, &dense.elements)];
    let route = Route::Launches {
        gather: copying(engine, strided, packed, "")?,
        scatter: copying(engine, packed, strided, "assign")?,
    };
    let footprint = footprint(&elements, &mem);
    let mirror = Mirror { dense: dense.block.mem.clone(), original: mem, footprint, route };
    Ok(BufferLike { span: dense.span(), mirror: Some(Arc::new(mirror)), frozen: None })
}

/// Elements, and the buffer that they lie in.
type Placed<'a> = (&'a Rc<Block>, &'a Elements);

fn copying(
    engine: &Engine,
    from: Placed,
    to: Placed,
    purpose: &'static str,
) -> Result<ReadyLaunch> {
    let arg = |block: &Rc<Block>| Arg::Buffer(Buffer::Block(block.clone()));
    let mut lowered = Lowered::reading(arg(from.0), &from.1.layout, from.1.dtype);
    lowered.write_to(arg(to.0), &to.1.layout, to.1.dtype);
    map::ready_launch(engine, lowered, purpose)
}

/// The bytes that `elements` cover, when they lie in `mem`.
pub fn footprint(elements: &Elements, mem: &Arc<Mem>) -> Footprint {
    let element_size = elements.dtype.size();
    let in_bytes = |(length, stride): (usize, isize)| Axis {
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
