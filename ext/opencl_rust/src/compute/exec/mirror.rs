//! Hands an array to the classic API, which sees a stretch of a buffer.

use crate::cl::program::mirror::{Mirror, Route};
use crate::compute::exec::array::Array;
use crate::compute::exec::dense::Dense;
use crate::compute::exec::graph::Term;
use crate::compute::exec::map;
use crate::compute::exec::plan::Plan;
use crate::runtime::arrays::BufferLike;
use crate::vm::base::Result;
use std::sync::Arc;

/// The array's bytes, for commands that may write them. A strided view gets a mirror.
pub fn lend(array: &Array) -> Result<BufferLike> {
    let (elements, block) = array.lend_out()?;
    if array.layout.is_dense() {
        return Ok(BufferLike { span: Dense { elements, block }.span(), mirror: None });
    }
    let engine = &array.engine;
    let dense = Dense::unpooled(engine, array.shape(), array.scalar())?;
    let scatter = Plan::writing(&dense.term(), &block, &array.layout);
    let footprint = elements.footprint(&block.mem);
    let gather = Plan::writing(&Term::Elements(elements), &dense.block, &dense.elements.layout);
    let mirror = Mirror {
        dense: dense.block.mem.clone(),
        original: block.mem.clone(),
        footprint,
        route: Route::Launches {
            gather: map::ready_launch(engine, gather, "")?,
            scatter: map::ready_launch(engine, scatter, "assign")?,
        },
    };
    Ok(BufferLike { span: dense.span(), mirror: Some(Arc::new(mirror)) })
}
