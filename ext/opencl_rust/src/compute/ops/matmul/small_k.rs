//! Computes a product with a very small K as an elementwise map, for example many points times a 3 by 3 matrix. No
//! element is reused often enough for tiles to pay, and the map fuses with the operations that follow.

use crate::compute::arrays::{Elements, Engine, Term, apply};
use crate::compute::error::Result;
use crate::compute::model::{DType, Operation, dtype, shape};
use crate::compute::programs::launcher::broken_plan;

static PRODUCT: Operation = Operation::new("product", "$a * $b").complex("$W_multiply($a, $b)");
static ADD_PRODUCT: Operation =
    Operation::new("", "$a * $b + $c").complex("$W_multiply($a, $b) + $c");

const MAX_K: usize = 4;
/// With fewer results than this, building a separate program does not pay.
const MIN_RESULTS: usize = 1 << 18;

/// Whether a product whose result has this `shape` should be computed as a map.
pub fn suits([left, _]: &[Elements; 2], shape: &[usize]) -> bool {
    let is_small_k = left.layout.shape.last().is_some_and(|k| *k <= MAX_K);
    is_small_k && left.dtype.is_float() && shape::size(shape) >= MIN_RESULTS
}

/// Returns the product as the sum over K of `left[.., :, k] * right[.., k, :]`, by broadcasting. Both operands have the
/// type `work` and at least two axes.
pub fn sums(engine: &Engine, [left, right]: &[Elements; 2], work: DType) -> Result<Term> {
    let (along_left, along_right) = (left.layout.shape.len() - 1, right.layout.shape.len() - 2);
    let line = |operand: &Elements, axis, k| {
        Term::Elements(Elements { layout: operand.layout.narrowed(axis, k, 1), ..operand.clone() })
    };
    let pair = |k| [line(left, along_left, k), line(right, along_right, k)];
    sum_of_products(engine, (0..left.layout.shape[along_left]).map(pair), work)
}

/// Returns the sum of the products of `pairs`, of which there must be at least one. They are floats of the type `work`.
/// Halves give floats.
pub fn sum_of_products(
    engine: &Engine,
    pairs: impl IntoIterator<Item = [Term; 2]>,
    work: DType,
) -> Result<Term> {
    let work = dtype::compute_type(work);
    let mut pairs = pairs.into_iter();
    let first = apply(engine, &PRODUCT, work, pairs.next().map_or_else(broken_plan, Ok)?)?;
    pairs
        .try_fold(first, |sum, [left, right]| apply(engine, &ADD_PRODUCT, work, [left, right, sum]))
}
