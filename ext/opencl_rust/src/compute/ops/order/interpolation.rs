//! NumPy's `interp`: piecewise linear interpolation between known points, constant beyond the first and the last.

use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::model::dtype;
use crate::compute::model::fault::fault;
use crate::compute::ops::elementwise::{difference, guard};
use crate::compute::ops::matmul;
use crate::compute::ops::sort::search::search;

/// Returns the function through the points `(xs, ys)`, evaluated at each element of `array`. The `xs` must be finite
/// and must not fall.
pub fn interpolate(array: &Array, xs: &Array, ys: &Array) -> Result<Array> {
    dtype::must_be_real("interp", array.dtype())?;
    if xs.rank() != 1 || xs.shape() != ys.shape() || xs.size() == 0 {
        fault!(
            Argument,
            "interp takes two lists of one length that are not empty, not {:?} and {:?}",
            xs.shape(),
            ys.shape()
        );
    }
    dtype::must_be_real("interp", xs.dtype())?;
    let last = xs.size() - 1;
    let successors = xs.slice(0, 1..last + 1).concatenate(&xs.slice(0, last..last + 1), 0)?;
    let is_rising = xs.is_finite()?.and(successors.at_least(xs)?)?;
    let xs =
        guard::require(xs, &is_rising, "the xs of interp must be finite, and in rising order")?;
    let ys = ys.as_floats()?;

    // An index past the last point is clamped to that point by the gathers.
    let after = search(&xs, array, true)?;
    let before = after.minus(1)?.maximum(0)?;
    let (x0, x1) = (xs.take_clamped(&before, 0)?, xs.take_clamped(&after, 0)?);
    let is_beyond = x0.equals(&x1)?.and(array.equals(array)?)?;
    let ratio = is_beyond.choose(0, length_ratio([&x0, array], [&x0, &x1])?)?;
    let found = ys.take_clamped(&before, 0)?.lerp(
        &ys.take_clamped(&after, 0)?,
        &ratio,
        &length_ratio([array, &x1], [&x0, &x1])?,
    )?;
    found.cast(matmul::types_for(&array.as_floats()?, &ys.into()).work)
}

/// Returns the length of the interval `part` divided by the length of `whole`. Each is a start and an end, which are
/// subtracted before they are rounded.
fn length_ratio(part: [&Array; 2], whole: [&Array; 2]) -> Result<Array> {
    let length = |[from, to]: [&Array; 2]| difference(to.clone(), from.clone());
    let whole_length = length(whole)?;
    let ratio = length(part)?.over(&whole_length)?;
    if whole[0].dtype() != whole_length.dtype() {
        return Ok(ratio);
    }
    // Only an interval in the widest float type can have a length that overflows, and half its length cannot.
    let half_length =
        |[from, to]: [&Array; 2]| to.widened()?.over(2)?.minus(from.widened()?.over(2)?);
    whole_length.is_infinite()?.choose(half_length(part)?.over(half_length(whole)?)?, ratio)
}
