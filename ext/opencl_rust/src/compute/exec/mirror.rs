//! Hands an array to the classic API, which sees a span of a buffer.

use crate::cl::program::{Mirror, Route};
use crate::compute::exec::{Array, Dense, Term, map};
use crate::runtime::{BufferLike, Usage};
use crate::vm::Result;
use std::sync::Arc;

/// The array's bytes. A strided view gets a mirror.
pub fn lend(array: &Array, usage: Usage) -> Result<BufferLike> {
    let (elements, block) = array.lend_out(usage)?;
    if array.layout.is_dense() {
        return Ok(BufferLike {
            span: Dense { elements, block }.span(),
            mirror: None,
            frozen: None,
        });
    }
    let engine = &array.engine;
    let dense = Dense::unpooled(engine, array.shape(), array.dtype())?;
    let footprint = elements.footprint(&block.mem);
    let route = Route::Launches {
        gather: map::ready_launch(
            engine,
            &Term::Elements(elements),
            &dense.block,
            &dense.elements.layout,
            "",
        )?,
        scatter: map::ready_launch(engine, &dense.term(), &block, &array.layout, "assign")?,
    };
    let mirror =
        Mirror { dense: dense.block.mem.clone(), original: block.mem.clone(), footprint, route };
    Ok(BufferLike { span: dense.span(), mirror: Some(Arc::new(mirror)), frozen: None })
}
