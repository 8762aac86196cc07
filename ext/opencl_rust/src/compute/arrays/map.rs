//! Maps (elementwise kernels) that are launched at once: into new memory, into an existing buffer, or for their side
//! effects. Each fuses the work that is pending for its operand.

use crate::compute::arrays::dense::Dense;
use crate::compute::arrays::engine::Engine;
use crate::compute::arrays::flush;
use crate::compute::arrays::held::{Elements, Term};
use crate::compute::error::Result;
use crate::compute::memory::Block;
use crate::compute::model::{Layout, shape};
use crate::compute::programs::{BufferRef, LaunchArg, Lowered, map};
use std::rc::Rc;

/// Lowers the map that writes the values of `term` to the elements of `block` that `layout` selects.
pub fn writing(
    engine: &Engine,
    term: &Term,
    block: &Rc<Block>,
    layout: &Layout,
) -> Result<Lowered> {
    let mut lowered = flush::lower(engine, term, &layout.shape)?;
    lowered.write_to(LaunchArg::Buffer(BufferRef::Block(block.clone())), layout, term.dtype());
    Ok(lowered)
}

/// Launches the map that [`writing`] returns. `purpose` goes into the kernel's name.
pub fn write(
    engine: &Engine,
    term: &Term,
    block: &Rc<Block>,
    layout: &Layout,
    purpose: &'static str,
) -> Result<()> {
    map::run(engine, writing(engine, term, block, layout)?, purpose)
}

/// Computes the values of `term`, broadcast to `shape`, into a new buffer.
pub fn evaluate(
    engine: &Engine,
    term: &Term,
    shape: &[usize],
    purpose: &'static str,
) -> Result<Dense> {
    let out = Dense::new(engine, shape, term.dtype())?;
    write(engine, term, &out.block, &out.elements.layout, purpose)?;
    Ok(out)
}

/// Evaluates `term` for its side effects, which are writes through a pointer operand. Elements are evaluated in any
/// order, and some may be evaluated twice.
pub fn scatter(engine: &Engine, term: &Term, purpose: &'static str) -> Result<()> {
    map::run(engine, flush::reading(engine, term)?, purpose)
}

/// [`scatter`] where each element must be evaluated exactly once, which holds only for an operation that is
/// [pinned](crate::compute::model::Operation::is_pinned). `groups` overrides the number of work-groups.
pub fn visit(
    engine: &Engine,
    term: &Term,
    purpose: &'static str,
    groups: Option<usize>,
) -> Result<()> {
    if shape::size(term.shape()) == 0 {
        return Ok(());
    }
    map::visit(engine, &flush::reading(engine, term)?, purpose, groups)
}

/// The same elements in contiguous row-major order, which takes a copy if they are strided.
pub fn densify(engine: &Engine, elements: Elements) -> Result<Dense> {
    if elements.layout.is_dense() {
        return Ok(Dense { block: flush::force(engine, &elements.value)?, elements });
    }
    let term = Term::Elements(elements);
    evaluate(engine, &term, term.shape(), "")
}
