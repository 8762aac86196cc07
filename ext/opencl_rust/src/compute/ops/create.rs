//! Arrays that are made from nothing.

use crate::cl::scalar::{Number, Scalar};
use crate::compute::exec::array::Array;
use crate::compute::exec::engine::Engine;
use crate::compute::exec::graph::Term;
use crate::compute::exec::map;
use crate::compute::model::layout::Layout;
use crate::compute::ops::operand::convert;
use crate::vm::base::Result;
use std::sync::Arc;

pub fn full(
    engine: &Arc<Engine>,
    shape: &[usize],
    number: Number,
    scalar: Scalar,
) -> Result<Array> {
    let dense = map::evaluate(engine, &Term::number(scalar, number)?, shape, "fill")?;
    Ok(Array::new(engine, dense))
}

pub fn arange(engine: &Arc<Engine>, count: usize, scalar: Scalar) -> Result<Array> {
    // The last number must fit.
    Term::integer(scalar, count.saturating_sub(1) as i128)?;
    let places = convert(engine, Term::Place(Layout::dense(&[count])), scalar)?;
    Ok(Array::new(engine, map::evaluate(engine, &places, &[count], "arange")?))
}
