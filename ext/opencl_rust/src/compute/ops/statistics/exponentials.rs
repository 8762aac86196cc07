//! Sums of exponentials. They take the largest element off first, so that none overflows.

use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::model::dtype;
use crate::compute::ops::elementwise::difference;
use crate::compute::ops::reduce::Reduced;
use crate::compute::ops::statistics::{Along, real_type};

pub fn softmax(array: &Array, along: &Along) -> Result<Array> {
    dtype::must_be_real("softmax", array.dtype())?;
    let (lowered, _) = below_peak(array, &along.axes, Ok)?;
    let powers = lowered.exp()?;
    powers.over(powers.sum(&along.axes)?)?.as_precise_as(array)
}

pub fn log_softmax(array: &Array, along: &Along) -> Result<Array> {
    dtype::must_be_real("log_softmax", array.dtype())?;
    let (lowered, _) = below_peak(array, &along.axes, Ok)?;
    lowered.minus(lowered.exp()?.sum(&along.axes)?.log()?)?.as_precise_as(array)
}

pub fn logsumexp(array: &Array, along: &Along) -> Result<Reduced> {
    dtype::must_be_real("logsumexp", array.dtype())?;
    let axes = &along.axes;
    let (lowered, peak) = below_peak(array, axes, |peak| peak.is_finite()?.choose(&peak, 0))?;
    // The peak's own term is 1, beside which the small ones would be lost.
    let others = lowered.equals(0)?.choose(0, lowered.exp()?)?.sum(axes)?;
    let peaks = lowered.equals(0)?.count(axes)?.minus(1)?.cast(others.dtype())?;
    along.finish(&others.plus(peaks)?.log1p()?.plus(peak)?, real_type(array))
}

/// The elements as floats, less what `adjust` makes of the largest along `axes`. Then what was taken off.
fn below_peak(
    array: &Array,
    axes: &[isize],
    adjust: fn(Array) -> Result<Array>,
) -> Result<(Array, Array)> {
    if dtype::is_wide_integer(array.dtype()) && array.size() > 0 {
        let peak = array.max(axes)?;
        return Ok((difference(array.clone(), peak.clone())?, peak.widened()?));
    }
    let values = array.as_floats()?;
    let peak = adjust(if array.size() == 0 { values.sum(axes)? } else { values.max(axes)? })?;
    Ok((values.minus(&peak)?, peak))
}
