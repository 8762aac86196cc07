//! `softmax`, `log_softmax` and `logsumexp`. Each subtracts the maximum first, so that no exponential overflows.

use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::model::dtype;
use crate::compute::ops::elementwise::difference;
use crate::compute::ops::reduce::Reduced;
use crate::compute::ops::statistics::{ReducedAxes, real_type};

pub fn softmax(array: &Array, along: &ReducedAxes) -> Result<Array> {
    dtype::must_be_real("softmax", array.dtype())?;
    let (shifted, _) = minus_max(array, &along.axes, Ok)?;
    let powers = shifted.exp()?;
    powers.over(powers.sum(&along.axes)?)?.cast_half_like(array)
}

pub fn log_softmax(array: &Array, along: &ReducedAxes) -> Result<Array> {
    dtype::must_be_real("log_softmax", array.dtype())?;
    let (shifted, _) = minus_max(array, &along.axes, Ok)?;
    shifted.minus(shifted.exp()?.sum(&along.axes)?.log()?)?.cast_half_like(array)
}

pub fn logsumexp(array: &Array, along: &ReducedAxes) -> Result<Reduced> {
    dtype::must_be_real("logsumexp", array.dtype())?;
    let axes = &along.axes;
    let (shifted, maximum) =
        minus_max(array, axes, |maximum| maximum.is_finite()?.choose(&maximum, 0))?;
    // The maximum's term is exactly 1, and would swamp the small terms. So it is left out of the sum, for `log1p`.
    let others = shifted.equals(0)?.choose(0, shifted.exp()?)?.sum(axes)?;
    let other_maxima = shifted.equals(0)?.count(axes)?.minus(1)?.cast(others.dtype())?;
    along.finish(&others.plus(other_maxima)?.log1p()?.plus(maximum)?, real_type(array))
}

/// Returns the elements as floats minus their maximum along `axes`, and that maximum. `adjust` may replace the maximum
/// before the subtraction, unless the elements are wide integers (32 or 64 bits).
fn minus_max(
    array: &Array,
    axes: &[isize],
    adjust: fn(Array) -> Result<Array>,
) -> Result<(Array, Array)> {
    if dtype::is_wide_integer(array.dtype()) && array.size() > 0 {
        let maximum = array.max(axes)?;
        return Ok((difference(array.clone(), maximum.clone())?, maximum.widened()?));
    }
    let values = array.as_floats()?;
    let maximum = adjust(if array.size() == 0 { values.sum(axes)? } else { values.max(axes)? })?;
    Ok((values.minus(&maximum)?, maximum))
}
