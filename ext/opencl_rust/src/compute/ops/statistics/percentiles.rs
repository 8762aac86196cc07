//! Medians and percentiles, with linear interpolation between neighbouring ranks as in NumPy's default method.
//!
//! One percentile of a whole array is found by selection. Percentiles along axes, or several at once, are found by
//! sorting.
//!
//! ```text
//! sorted  10 20 30 40      percent 50  ->  position 0.5 * 3 = 1.5  ->  20 + 0.5 * (30 - 20) = 25
//! ```

use crate::cl::base::Number;
use crate::compute::arrays::{Array, transfer};
use crate::compute::error::Result;
use crate::compute::model::reduction::MIN;
use crate::compute::model::{DType, Shape, dtype, shape};
use crate::compute::ops::elementwise::creation;
use crate::compute::ops::reduce::Reduced;
use crate::compute::ops::sort;
use crate::compute::ops::statistics::ReducedAxes;

/// A percentile's position between the first and the last element is a fixed-point fraction with this denominator,
/// which a `:float` holds exactly.
const FIXED_POINT_SCALE: usize = 1_000_000_000;
/// Up to this many elements, a selection on the host takes less time than the device's launches.
const MAX_SIZE_ON_HOST: usize = 1 << 13;

/// Returns the percentile for a `percent` from 0 to 100. With `skips_nan` NaN elements do not count, and without it
/// they make the result NaN.
pub fn percentile(
    array: &Array,
    percent: f64,
    along: &ReducedAxes,
    skips_nan: bool,
) -> Result<Reduced> {
    Ok(match along.gives_a_number() {
        true => Reduced::Number(Some(Number::Float(by_selection(array, percent, skips_nan)?))),
        false => {
            Reduced::Array(by_sorting(array, &[percent], along, skips_nan)?.reshape(&along.shape)?)
        }
    })
}

/// Returns a [`percentile`] for each of `percents`, along a new first axis.
pub fn percentiles(
    array: &Array,
    percents: &[f64],
    along: &ReducedAxes,
    skips_nan: bool,
) -> Result<Array> {
    let found = by_sorting(array, percents, along, skips_nan)?.transposed().duplicate()?;
    found.reshape(&[&[percents.len()], &along.shape[..]].concat())
}

/// Returns a percentile of all elements. Selecting by rank takes a fraction of the time of a sort.
fn by_selection(array: &Array, percent: f64, skips_nan: bool) -> Result<f64> {
    let mut on_the_host = None;
    let count = if array.size() <= MAX_SIZE_ON_HOST {
        let numbers = on_the_host.insert(transfer::numbers(&array.engine, &array.dense()?)?);
        numbers.retain(|number| !number.to_f64().is_nan());
        numbers.len()
    } else if array.dtype().is_float() {
        array.size() - array.is_nan()?.count_all()?
    } else {
        array.size()
    };
    if count == 0 || (count < array.size() && !skips_nan) {
        return Ok(f64::NAN);
    }
    let position = percent * (count - 1) as f64 / 100.0;
    let (rank, fraction) = ((position as usize).min(count - 1), position.fract());
    let wants_next = fraction > 0.0 && rank + 1 < count;
    let [low, high] = match on_the_host {
        Some(numbers) => select_on_host(numbers, rank),
        None => select_on_device(array, rank, wants_next)?,
    };
    Ok(if wants_next { interpolate(low, high, fraction) } else { low.to_f64() })
}

/// Returns the number that sorting would put at `rank`, and the number after it, or the same again if it is the last.
/// The numbers hold no NaN.
fn select_on_host(mut numbers: Vec<Number>, rank: usize) -> [Number; 2] {
    let order = |one: &Number, other: &Number| match (one, other) {
        (Number::Int(one), Number::Int(other)) => one.cmp(other),
        _ => one.to_f64().total_cmp(&other.to_f64()),
    };
    let (_, low, higher) = numbers.select_nth_unstable_by(rank, order);
    [*low, higher.iter().copied().min_by(order).unwrap_or(*low)]
}

/// [`select_on_host`] by a radix select on the device. The second number is only looked for if it `is_wanted`.
fn select_on_device(array: &Array, rank: usize, is_wanted: bool) -> Result<[Number; 2]> {
    let low = sort::nth_element(array, rank)?.unwrap_or(Number::Float(f64::NAN));
    if !is_wanted || array.at_most(low)?.count_all()? > rank + 1 {
        return Ok([low; 2]);
    }
    let largest =
        array.dtype().limits().map_or(Number::Float(f64::INFINITY), |(_, max)| Number::Int(max));
    Ok([low, array.greater(low)?.choose(array, largest)?.reduce_all(&MIN)?])
}

/// Interpolates linearly from `low` to `high`. The usual form is monotonic in `fraction`. The other form serves where
/// `high - low` is not finite.
fn interpolate(low: Number, high: Number, fraction: f64) -> f64 {
    let gap = match (low, high) {
        (Number::Int(low), Number::Int(high)) => (high - low) as f64,
        _ => high.to_f64() - low.to_f64(),
    };
    let [low, high] = [low, high].map(Number::to_f64);
    if gap.is_finite() {
        (low + gap * fraction).min(high)
    } else {
        low * (1.0 - fraction) + high * fraction
    }
}

/// Returns a matrix of percentiles, with a row for each result and a column for each percent.
fn by_sorting(
    array: &Array,
    percents: &[f64],
    along: &ReducedAxes,
    skips_nan: bool,
) -> Result<Array> {
    let engine = &array.engine;
    let rows = sorted_rows(array, along)?;
    let length = rows.length(1);
    let mut last = creation::full(engine, &[1, 1], Number::Int(length as i128 - 1), DType::Long)?;
    if skips_nan {
        last = last.minus(rows.is_nan()?.count(&[1])?)?.maximum(0)?;
    }
    let (ranks, fraction) = positions(percents, &last)?;
    let at =
        |ranks: &Array| rows.take_along_clamped(&ranks.minimum(&last)?, 1)?.cast(fraction.dtype());
    let (low, high) = (at(&ranks)?, at(&ranks.plus(1)?)?);
    // The same two forms as in `interpolate`.
    let gap = high.minus(&low)?;
    let rising = low.plus(gap.times(&fraction)?)?.minimum(&high)?;
    let inside = gap
        .is_finite()?
        .choose(rising, low.lerp(&high, &fraction, &fraction.subtracted_from(1)?)?)?;
    let mut found = fraction.equals(0)?.choose(&low, inside)?;
    if array.dtype().is_float() && !skips_nan {
        found = rows.slice(1, length - 1..length).is_nan()?.choose(f64::NAN, found)?;
    }
    found.cast(engine.summary_type(array.dtype()))
}

/// Returns a matrix with one sorted row for the elements of each result. An empty row becomes a single NaN.
fn sorted_rows(array: &Array, along: &ReducedAxes) -> Result<Array> {
    let axes = Shape::from_iter(along.axes.iter().map(|axis| *axis as usize));
    let rows = array.permute(&shape::order_ending_in(&axes, array.rank()));
    let rows = rows.reshape(&[shape::size(&along.shape), along.length])?;
    if along.length == 0 { rows.mean(&[1]) } else { rows.sort(1) }
}

/// Returns the rank at or below each percentile, and the fraction of the way to the next rank. `last` is the last rank
/// of each row. Fixed-point arithmetic keeps the ranks exact.
fn positions(percents: &[f64], last: &Array) -> Result<(Array, Array)> {
    let engine = &last.engine;
    let (integer_parts, fractions): (Vec<_>, Vec<_>) =
        percents.iter().map(|percent| to_fixed_point(*percent)).unzip();
    let steps = last.times(transfer::list(engine, &integer_parts, DType::Long)?)?;
    let rests =
        last.widened()?.times(transfer::list(engine, &fractions, engine.widest_float())?)?;
    let fraction = steps
        .modulo(FIXED_POINT_SCALE)?
        .widened()?
        .plus(rests)?
        .over(FIXED_POINT_SCALE)?
        .clamp(0, 1)?;
    Ok((steps.over(FIXED_POINT_SCALE)?, fraction))
}

/// Returns `percent / 100` in units of `1 / FIXED_POINT_SCALE`, as an integer part and a fraction. A value within
/// rounding of an integer is taken as that integer, so that 33.3 means its decimal digits.
fn to_fixed_point(percent: f64) -> (Number, Number) {
    let steps = percent * (FIXED_POINT_SCALE / 100) as f64;
    let is_integer = (steps - steps.round()).abs() <= steps * 2.0 * dtype::epsilon(DType::Double);
    let steps = if is_integer { steps.round() } else { steps };
    (Number::Int(steps as i128), Number::Float(steps.fract()))
}
