//! Sums, extremes and counts: of a whole array, or along axes.

mod geometry;
pub mod kind;
mod pass;
pub mod whole;

use crate::cl::scalar::{Number, Scalar};
use crate::compute::exec::array::Array;
use crate::compute::exec::dense::Dense;
use crate::compute::exec::engine::Engine;
use crate::compute::exec::fusion;
use crate::compute::exec::graph::Term;
use crate::compute::model::fault::fault;
use crate::compute::model::operations::NONZERO;
use crate::compute::model::shape;
use crate::compute::model::shape::Shape;
use crate::vm::base::Result;
use geometry::Extent;
use kind::{COUNT, Kind, Reduction};
use pass::Pass;
use std::ops::Range;
use std::sync::Arc;

/// The options `axis:` and `keepdims:`.
#[derive(Default)]
pub struct Axes {
    /// None stands for all.
    pub listed: Vec<usize>,
    /// Whether they stay in the result, with length 1.
    pub are_kept: bool,
}

pub enum Reduced {
    /// No axis is left. An extreme of no elements is `None`.
    Number(Option<Number>),
    Array(Array),
}

pub fn reduce(
    engine: &Arc<Engine>,
    reduction: &Reduction,
    values: Term,
    axes: Axes,
) -> Result<Reduced> {
    let Axes { mut listed, are_kept } = axes;
    let rank = values.shape().len();
    if listed.is_empty() {
        listed.extend(0..rank);
    }
    listed.sort_unstable();
    listed.dedup();
    if listed.len() == rank && !are_kept {
        return whole::reduce(engine, reduction, values).map(Reduced::Number);
    }
    // Neighbouring axes are reduced in one pass, and the last ones first.
    let mut runs =
        listed.chunk_by(|axis, next| axis + 1 == *next).rev().map(|run| run[0]..run[0] + run.len());
    let mut out = along(engine, reduction, values, runs.next().unwrap_or_default())?;
    for run in runs {
        out = along(engine, reduction, out.term(), run)?;
    }
    let is_left = |axis: &usize| are_kept || !listed.contains(axis);
    let shape: Shape = (0..rank).filter(is_left).map(|axis| out.shape()[axis]).collect();
    Ok(Reduced::Array(Array::new(engine, out.part(0, &shape))))
}

/// Reduces neighbouring axes, which stay with length 1.
fn along(
    engine: &Engine,
    reduction: &Reduction,
    values: Term,
    axes: Range<usize>,
) -> Result<Dense> {
    let mut shape = Shape::from_slice(values.shape());
    if let Some(empty) = axes.clone().find(|axis| shape[*axis] == 0)
        && matches!(reduction.kind, Kind::Extreme(_))
    {
        fault!(Argument, "axis {empty} is empty, so it has no {}", reduction.name);
    }
    let extent = Extent {
        outer: shape::size(&shape[..axes.start]),
        length: shape::size(&shape[axes.clone()]),
        inner: shape::size(&shape[axes.end..]),
    };
    shape[axes].fill(1);
    let out = Dense::new(engine, &shape, reduction.kind.result_type(values.scalar()))?;
    if out.size() > 0 {
        Pass::new(engine, reduction, values, extent)?.complete(&out)?;
    }
    Ok(out)
}

/// Counts the values that are not zero. Along axes that gives `:long`.
pub fn count(engine: &Arc<Engine>, values: Term, axes: Axes) -> Result<Reduced> {
    reduce(engine, &COUNT, fusion::apply(engine, &NONZERO, Scalar::Char, [values])?, axes)
}

/// Whether any value is not zero. It waits.
pub fn any(engine: &Arc<Engine>, values: Term) -> Result<bool> {
    let count = count(engine, values, Axes::default())?;
    Ok(!matches!(count, Reduced::Number(Some(Number::Int(0)))))
}
