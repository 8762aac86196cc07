//! Sums, extremes and counts: of a whole array, or along axes.

mod geometry;
mod pass;
pub mod reducer;
pub mod whole;

use crate::cl::base::Number;
use crate::compute::arrays::{Array, Engine, Term, defer, entries};
use crate::compute::error::Result;
use crate::compute::graph::Op;
use crate::compute::model::fault::fault;
use crate::compute::model::reduction::COUNT;
use crate::compute::model::{DType, Extent, Kind, Layout, Reduction, Shape, dtype, shape};
use crate::compute::ops::operand;
use crate::compute::programs::launcher::lost;
use geometry::Geometry;
use pass::AlongAxes;
use std::ops::Range;
use std::rc::Rc;

/// The options `axis:` and `keepdims:`.
#[derive(Default)]
pub struct Axes {
    /// None stands for all.
    pub listed: Vec<usize>,
    /// Whether they stay in the result, with length 1.
    pub are_kept: bool,
}

impl Axes {
    /// These axes of `array`, which may count from the end. They stay in the result.
    pub fn kept(array: &Array, axes: &[isize]) -> Self {
        Self { listed: axes.iter().map(|axis| array.axis(*axis)).collect(), are_kept: true }
    }

    /// The axes to reduce, each once and in order.
    pub fn of(&self, rank: usize) -> Vec<usize> {
        (0..rank).filter(|axis| self.listed.is_empty() || self.listed.contains(axis)).collect()
    }
}

pub enum Reduced {
    /// No axis is left. An extreme of no elements is `None`.
    Number(Option<Number>),
    Array(Array),
}

impl Reduced {
    /// For a result that is known to have an axis.
    pub fn into_array(self) -> Result<Array> {
        match self {
            Self::Array(array) => Ok(array),
            Self::Number(_) => lost(),
        }
    }
}

pub fn reduce(
    engine: &Rc<Engine>,
    reduction: &'static Reduction,
    values: Term,
    axes: Axes,
) -> Result<Reduced> {
    let lengths = axes.of(values.shape().len()).into_iter().map(|axis| values.shape()[axis]);
    let length = shape::size(&Shape::from_iter(lengths));
    let result = reduction.kind.result_type(engine, values.dtype(), length);
    reduce_to(engine, reduction, values, axes, result)
}

/// [`reduce`], where an array of results has the type `result`.
pub fn reduce_to(
    engine: &Rc<Engine>,
    reduction: &'static Reduction,
    mut values: Term,
    axes: Axes,
    result: DType,
) -> Result<Reduced> {
    if reduction.kind.needs_an_order() {
        dtype::must_be_real(reduction.name, values.dtype())?;
    }
    let shape = Shape::from_slice(values.shape());
    let rank = shape.len();
    let listed = axes.of(rank);
    if listed.len() == rank && !axes.are_kept {
        return whole::reduce(engine, reduction, values).map(Reduced::Number);
    }
    if let Some(empty) = listed.iter().find(|axis| shape[**axis] == 0)
        && reduction.kind.needs_an_order()
    {
        fault!(Argument, "axis {empty} is empty, so it has no {}", reduction.name);
    }
    let length = listed.iter().fold(1, |length: usize, axis| length.saturating_mul(shape[*axis]));
    // Neighbouring axes are reduced in one pass, and the last ones first.
    let neighbours = listed.chunk_by(|axis, next| axis + 1 == *next);
    let mut runs: Vec<_> = neighbours.map(|run| run[0]..run[0] + run.len()).collect();
    // An index or a spread cannot be found in several passes, and a part of a product can overflow where the whole does not. So
    // their axes are made neighbours.
    if runs.len() > 1 && matches!(reduction.kind, Kind::Arg(_) | Kind::Product | Kind::Spread) {
        if let Term::Elements(elements) = &mut values {
            elements.layout = elements.layout.permuted(&shape::order_ending_in(&listed, rank));
        }
        runs = Vec::from_iter(Some(rank - listed.len()..rank));
    }
    let mut out = along(engine, reduction, values, runs.pop().unwrap_or_default())?;
    while let Some(run) = runs.pop() {
        out = along(engine, reduction, out, run)?;
    }
    let length_left = |axis: usize| {
        if listed.contains(&axis) { axes.are_kept.then_some(1) } else { Some(shape[axis]) }
    };
    let shape: Shape = (0..rank).filter_map(length_left).collect();
    let mut array = defer(engine, operand::convert(engine, out, result)?)?;
    array.layout = Layout::dense(&shape);
    if matches!(reduction.kind, Kind::Arg(_)) {
        array = array.holding_indices_below(length);
    }
    Ok(Reduced::Array(array))
}

/// Reduces neighbouring axes, which stay with length 1. Halves and complex numbers keep the type that they
/// were reduced in.
fn along(
    engine: &Engine,
    reduction: &'static Reduction,
    values: Term,
    axes: Range<usize>,
) -> Result<Term> {
    let own = values.dtype();
    let mut shape = Shape::from_slice(values.shape());
    let extent = Extent::along(&shape, axes.clone());
    shape[axes].fill(1);
    let dtype = if own.is_complex() {
        reduction.kind.working_type(engine, own)
    } else {
        dtype::computed(reduction.kind.result_type(engine, own, extent.length))
    };
    let is_by_rows = !own.is_complex() && Geometry::is_by_rows(engine.compiler.grid, extent, own);
    let op = Op::Reduce { reduction, extent, is_by_rows };
    entries::add(engine, (op, &AlongAxes), dtype, shape, &[values]).map(Term::Elements)
}

/// Counts the values that are not zero. Along axes that gives `:long`.
pub fn count(engine: &Rc<Engine>, values: Term, axes: Axes) -> Result<Reduced> {
    reduce(engine, &COUNT, operand::nonzero(engine, values, DType::Char)?, axes)
}

/// Whether any value is not zero. It waits.
pub fn any(engine: &Rc<Engine>, values: Term) -> Result<bool> {
    let count = count(engine, values, Axes::default())?;
    Ok(!matches!(count, Reduced::Number(Some(Number::Int(0)))))
}
