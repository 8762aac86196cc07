//! Medians and percentiles. One that lies between two elements is found on the straight line between them.

use crate::cl::base::Number;
use crate::compute::arrays::{Array, transfer};
use crate::compute::error::Result;
use crate::compute::model::reduction::MIN;
use crate::compute::model::{DType, Shape, dtype, shape};
use crate::compute::ops::elementwise::makers;
use crate::compute::ops::reduce::Reduced;
use crate::compute::ops::sort;
use crate::compute::ops::statistics::Along;

/// A percentile's rank is counted in so many steps from the first element to the last. A float holds this number.
const STEPS: usize = 1_000_000_000;
/// The host selects among so many elements in less time than the device's launches take.
const MAX_ON_THE_HOST: usize = 1 << 13;

/// The percentile of a `percent` from 0 to 100. With `skips_nan` NaN does not count, and else it gives NaN.
pub fn percentile(array: &Array, percent: f64, along: &Along, skips_nan: bool) -> Result<Reduced> {
    Ok(match along.gives_a_number() {
        true => Reduced::Number(Some(Number::Float(of_all(array, percent, skips_nan)?))),
        false => {
            Reduced::Array(by_sorting(array, &[percent], along, skips_nan)?.reshape(&along.shape)?)
        }
    })
}

/// A [`percentile`] for each of `percents`, along a new first axis.
pub fn percentiles(
    array: &Array,
    percents: &[f64],
    along: &Along,
    skips_nan: bool,
) -> Result<Array> {
    let found = by_sorting(array, percents, along, skips_nan)?.transposed().duplicate()?;
    found.reshape(&[&[percents.len()], &along.shape[..]].concat())
}

/// Selecting an element takes a fraction of the time of a sort.
fn of_all(array: &Array, percent: f64, skips_nan: bool) -> Result<f64> {
    let mut on_the_host = None;
    let count = if array.size() <= MAX_ON_THE_HOST {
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
    let (rank, share) = ((position as usize).min(count - 1), position.fract());
    let wants_next = share > 0.0 && rank + 1 < count;
    let [low, high] = match on_the_host {
        Some(numbers) => neighbours_among(numbers, rank),
        None => neighbours(array, rank, wants_next)?,
    };
    Ok(if wants_next { on_the_line(low, high, share) } else { low.to_f64() })
}

/// The number that sorting would put at `rank`, and the next if there is one. None is NaN.
fn neighbours_among(mut numbers: Vec<Number>, rank: usize) -> [Number; 2] {
    let order = |one: &Number, other: &Number| match (one, other) {
        (Number::Int(one), Number::Int(other)) => one.cmp(other),
        _ => one.to_f64().total_cmp(&other.to_f64()),
    };
    let (_, low, higher) = numbers.select_nth_unstable_by(rank, order);
    [*low, higher.iter().copied().min_by(order).unwrap_or(*low)]
}

/// The same on the device, where the next is found only if it `is_wanted`.
fn neighbours(array: &Array, rank: usize, is_wanted: bool) -> Result<[Number; 2]> {
    let low = sort::ranked(array, rank)?.unwrap_or(Number::Float(f64::NAN));
    if !is_wanted || array.at_most(low)?.count_all()? > rank + 1 {
        return Ok([low; 2]);
    }
    let largest =
        array.dtype().limits().map_or(Number::Float(f64::INFINITY), |(_, most)| Number::Int(most));
    Ok([low, array.greater(low)?.choose(array, largest)?.total(&MIN)?])
}

/// The first form never falls as the share grows, and the second does not overflow.
fn on_the_line(low: Number, high: Number, share: f64) -> f64 {
    let gap = match (low, high) {
        (Number::Int(low), Number::Int(high)) => (high - low) as f64,
        _ => high.to_f64() - low.to_f64(),
    };
    let [low, high] = [low, high].map(Number::to_f64);
    if gap.is_finite() { (low + gap * share).min(high) } else { low * (1.0 - share) + high * share }
}

/// A row for each result, and a column for each percent.
fn by_sorting(array: &Array, percents: &[f64], along: &Along, skips_nan: bool) -> Result<Array> {
    let engine = &array.engine;
    let rows = sorted_rows(array, along)?;
    let length = rows.length(1);
    let mut last = makers::full(engine, &[1, 1], Number::Int(length as i128 - 1), DType::Long)?;
    if skips_nan {
        last = last.minus(rows.is_nan()?.count(&[1])?)?.maximum(0)?;
    }
    let (ranks, share) = positions(percents, &last)?;
    let at = |ranks: &Array| rows.pick_along(&ranks.minimum(&last)?, 1)?.cast(share.dtype());
    let (low, high) = (at(&ranks)?, at(&ranks.plus(1)?)?);
    // The two forms of `on_the_line`.
    let gap = high.minus(&low)?;
    let rising = low.plus(gap.times(&share)?)?.minimum(&high)?;
    let inside =
        gap.is_finite()?.choose(rising, low.towards(&high, &share, &share.taken_from(1)?)?)?;
    let mut found = share.equals(0)?.choose(&low, inside)?;
    if array.dtype().is_float() && !skips_nan {
        found = rows.slice(1, length - 1..length).is_nan()?.choose(f64::NAN, found)?;
    }
    found.cast(engine.summary_type(array.dtype()))
}

/// An empty row becomes one NaN.
fn sorted_rows(array: &Array, along: &Along) -> Result<Array> {
    let axes = Shape::from_iter(along.axes.iter().map(|axis| *axis as usize));
    let rows = array.permute(&shape::order_ending_in(&axes, array.rank()));
    let rows = rows.reshape(&[shape::size(&along.shape), along.length])?;
    if along.length == 0 { rows.mean(&[1]) } else { rows.sort(1) }
}

/// The rank below each percentile, and the share of the way to the next. Integers keep the rank exact.
fn positions(percents: &[f64], last: &Array) -> Result<(Array, Array)> {
    let engine = &last.engine;
    let (whole, fractions): (Vec<_>, Vec<_>) =
        percents.iter().map(|percent| steps_of(*percent)).unzip();
    let steps = last.times(transfer::list(engine, &whole, DType::Long)?)?;
    let rests =
        last.widened()?.times(transfer::list(engine, &fractions, engine.widest_float())?)?;
    let share = steps.modulo(STEPS)?.widened()?.plus(rests)?.over(STEPS)?.clamp(0, 1)?;
    Ok((steps.over(STEPS)?, share))
}

/// The whole steps to a percentile, and the fraction of one more. A percent such as 33.3 means its decimal digits.
fn steps_of(percent: f64) -> (Number, Number) {
    let steps = percent * (STEPS / 100) as f64;
    let is_whole = (steps - steps.round()).abs() <= steps * 2.0 * dtype::epsilon(DType::Double);
    let steps = if is_whole { steps.round() } else { steps };
    (Number::Int(steps as i128), Number::Float(steps.fract()))
}
