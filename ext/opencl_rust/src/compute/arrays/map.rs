//! Maps that run now: into new memory, into an array, or for what they write through a table.

use crate::compute::arrays::dense::Dense;
use crate::compute::arrays::engine::Engine;
use crate::compute::arrays::flush;
use crate::compute::arrays::held::{Elements, Term};
use crate::compute::error::Result;
use crate::compute::memory::Block;
use crate::compute::model::{Layout, shape};
use crate::compute::programs::{Arg, Buffer, Lowered, map};
use std::rc::Rc;

/// The map that writes the values of `term` to the elements that `layout` gives in `block`.
pub fn writing(
    engine: &Engine,
    term: &Term,
    block: &Rc<Block>,
    layout: &Layout,
) -> Result<Lowered> {
    let mut lowered = flush::lower(engine, term, &layout.shape)?;
    lowered.write_to(Arg::Buffer(Buffer::Block(block.clone())), layout, term.dtype());
    Ok(lowered)
}

/// Launches what [`writing`] gives. `purpose` goes into the kernel's name.
pub fn write(
    engine: &Engine,
    term: &Term,
    block: &Rc<Block>,
    layout: &Layout,
    purpose: &'static str,
) -> Result<()> {
    map::run(engine, writing(engine, term, block, layout)?, purpose)
}

/// The values of `term` in new memory.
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

/// Computes the values of `term` in any order, and some perhaps twice, for what that writes through a table.
pub fn scatter(engine: &Engine, term: &Term, purpose: &'static str) -> Result<()> {
    map::run(engine, flush::reading(engine, term)?, purpose)
}

/// [`scatter`] where each value must be computed exactly once, in so many work-groups.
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

/// The same elements side by side, which takes a copy if they are strided.
pub fn densify(engine: &Engine, elements: Elements) -> Result<Dense> {
    if elements.layout.is_dense() {
        return Ok(Dense { block: flush::force(engine, &elements.value)?, elements });
    }
    let term = Term::Elements(elements);
    evaluate(engine, &term, term.shape(), "")
}
