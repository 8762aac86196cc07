//! Reductions (sums, products, means, extremes and their indices, and counts) of a whole array or along axes.
//!
//! A reduction along axes is deferred, and the element-wise work before it is fused into its kernel. `geometry.rs`
//! divides the work, `pass.rs` launches it, and `reducer.rs` chooses the arithmetic. `whole.rs` reduces to a Ruby
//! number.
//!
//! One pass reduces a run of neighbouring axes:
//!
//! ```text
//! shape [2, 3, 4, 5], axes 0, 2 and 3
//! pass 1   (outer 6, length 20, inner 1)   ->  [2, 3, 1, 1]
//! pass 2   (outer 1, length 2,  inner 3)   ->  [1, 3, 1, 1]
//! ```

mod geometry;
mod pass;
pub mod reducer;
pub mod whole;

use crate::cl::base::Number;
use crate::compute::arrays::{Array, Engine, Term, defer, pending_ops};
use crate::compute::error::Result;
use crate::compute::graph::Op;
use crate::compute::model::fault::fault;
use crate::compute::model::reduction::COUNT;
use crate::compute::model::{DType, Extent, Layout, Reduction, ReductionKind, Shape, dtype, shape};
use crate::compute::ops::operand;
use crate::compute::programs::launcher::broken_plan;
use geometry::Geometry;
use pass::AxisReduction;
use std::ops::Range;
use std::rc::Rc;

/// The options `axis:` and `keepdims:`.
#[derive(Default)]
pub struct Axes {
    /// The axes to reduce. An empty list stands for all axes.
    pub listed: Vec<usize>,
    /// Whether the reduced axes stay in the result, with length 1.
    pub are_kept: bool,
}

impl Axes {
    /// Returns these `axes` of `array` with `keepdims: true`. A negative axis counts from the end.
    pub fn kept(array: &Array, axes: &[isize]) -> Self {
        Self { listed: axes.iter().map(|axis| array.axis(*axis)).collect(), are_kept: true }
    }

    /// Returns the axes to reduce of an array of this `rank`, each once and in rising order.
    pub fn resolve(&self, rank: usize) -> Vec<usize> {
        (0..rank).filter(|axis| self.includes(*axis)).collect()
    }

    /// Returns the shape that reducing an array of this `shape` leaves. It is empty if the result is a number.
    pub fn result_shape(&self, shape: &[usize]) -> Shape {
        let length_left = |(axis, length): (usize, &usize)| {
            if self.includes(axis) { self.are_kept.then_some(1) } else { Some(*length) }
        };
        shape.iter().enumerate().filter_map(length_left).collect()
    }

    fn includes(&self, axis: usize) -> bool {
        self.listed.is_empty() || self.listed.contains(&axis)
    }
}

/// The result of a reduction.
pub enum Reduced {
    /// No axis is left. The minimum or maximum of no elements is `None`.
    Number(Option<Number>),
    Array(Array),
}

impl Reduced {
    /// Returns the array, for a result that is known to have an axis.
    pub fn into_array(self) -> Result<Array> {
        match self {
            Self::Array(array) => Ok(array),
            Self::Number(_) => broken_plan(),
        }
    }
}

/// Reduces `values` along `axes`, to the usual result type. If no axis is left, it waits and returns a number.
pub fn reduce(
    engine: &Rc<Engine>,
    reduction: &'static Reduction,
    values: Term,
    axes: Axes,
) -> Result<Reduced> {
    let lengths = axes.resolve(values.shape().len()).into_iter().map(|axis| values.shape()[axis]);
    let length = shape::size(&Shape::from_iter(lengths));
    let result = reduction.kind.result_type(engine, values.dtype(), length);
    reduce_to(engine, reduction, values, axes, result)
}

/// [`reduce`], with `result` as the type of an array of results.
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
    let listed = axes.resolve(rank);
    if listed.len() == rank && !axes.are_kept {
        return whole::reduce(engine, reduction, values).map(Reduced::Number);
    }
    if let Some(empty) = listed.iter().find(|axis| shape[**axis] == 0)
        && reduction.kind.needs_an_order()
    {
        fault!(Argument, "axis {empty} is empty, so it has no {}", reduction.name);
    }
    let length = listed.iter().fold(1, |length: usize, axis| length.saturating_mul(shape[*axis]));
    // Each run of neighbouring axes is reduced in one pass, starting with the last run.
    let neighbours = listed.chunk_by(|axis, next| axis + 1 == *next);
    let mut runs: Vec<_> = neighbours.map(|run| run[0]..run[0] + run.len()).collect();
    // Where several passes would be wrong, the axes are permuted to form one run.
    if runs.len() > 1 && !reduction.kind.allows_several_passes() {
        if let Term::Elements(elements) = &mut values {
            elements.layout = elements.layout.permuted(&shape::order_ending_in(&listed, rank));
        }
        runs = Vec::from_iter(Some(rank - listed.len()..rank));
    }
    let mut out = reduce_run(engine, reduction, values, runs.pop().unwrap_or_default())?;
    while let Some(run) = runs.pop() {
        out = reduce_run(engine, reduction, out, run)?;
    }
    let mut array = defer(engine, operand::convert(engine, out, result)?)?;
    array.layout = Layout::dense(&axes.result_shape(&shape));
    if matches!(reduction.kind, ReductionKind::Arg(_)) {
        array = array.holding_indices_below(length);
    }
    Ok(Reduced::Array(array))
}

/// Adds the deferred reduction of a run of neighbouring `axes`, which stay with length 1. Results for halves and
/// complex numbers stay in the type that they were reduced in.
fn reduce_run(
    engine: &Engine,
    reduction: &'static Reduction,
    values: Term,
    axes: Range<usize>,
) -> Result<Term> {
    let input_type = values.dtype();
    let mut shape = Shape::from_slice(values.shape());
    let extent = Extent::along(&shape, axes.clone());
    shape[axes].fill(1);
    let dtype = if input_type.is_complex() {
        reduction.kind.working_type(engine, input_type)
    } else {
        dtype::compute_type(reduction.kind.result_type(engine, input_type, extent.length))
    };
    let is_by_rows =
        !input_type.is_complex() && Geometry::is_by_rows(engine.compiler.grid, extent, input_type);
    let op = Op::Reduce { reduction, extent, is_by_rows };
    pending_ops::add(engine, (op, &AxisReduction), dtype, shape, &[values]).map(Term::Elements)
}

/// Counts the values that are not zero. An array of counts is `:long`.
pub fn count(engine: &Rc<Engine>, values: Term, axes: Axes) -> Result<Reduced> {
    reduce(engine, &COUNT, operand::nonzero(engine, values, DType::Char)?, axes)
}

/// Whether any value is not zero. It waits.
pub fn any(engine: &Rc<Engine>, values: Term) -> Result<bool> {
    let count = count(engine, values, Axes::default())?;
    Ok(!matches!(count, Reduced::Number(Some(Number::Int(0)))))
}
