//! Reductions of all elements, which the host finishes.

use crate::cl::base::Number;
use crate::compute::arrays::{Dense, Engine, Term, flush, transfer};
use crate::compute::error::Result;
use crate::compute::model::reduction::ARGMAX;
use crate::compute::model::{DType, End, Extent, Kind, Reduction, dtype, shape};
use crate::compute::ops::reduce::pass::{Pass, Task};
use std::cmp::Ordering;

/// What a float sum that is not finite has been multiplied by, as in `compensated_sum.cl`.
const SHRINK: f64 = 1.0 / (1u64 << 40) as f64;

/// The members of the `Partial` that one work-group has written. Those that its reducer lacks are 0.
type Partial = [Number; 3];

/// An extreme, and its first index.
struct Best {
    value: Number,
    index: usize,
}

/// It waits. An extreme of no elements is `None`.
pub fn reduce(
    engine: &Engine,
    reduction: &'static Reduction,
    values: Term,
) -> Result<Option<Number>> {
    let own = values.dtype();
    let size = shape::size(values.shape());
    if own.is_complex() || matches!(reduction.kind, Kind::Product | Kind::Spread) {
        return on_the_device(engine, reduction, values);
    }
    let partials = partials(engine, reduction, values)?;
    Ok(match reduction.kind {
        Kind::Sum | Kind::WidenedSum if own.is_float() => {
            Some(Number::Float(float_total(&partials, 1)))
        }
        Kind::Mean if own.is_float() || size == 0 => {
            Some(Number::Float(float_total(&partials, size)))
        }
        Kind::Mean => Some(Number::Float(integer_mean(&partials, size))),
        Kind::Extreme(end) => best(&partials, end).map(|best| best.value),
        Kind::Arg(end) => best(&partials, end).map(|best| Number::Int(best.index as i128)),
        _ => Some(integer_total(&partials, own)),
    })
}

/// For the results that the host does not know how to finish.
fn on_the_device(
    engine: &Engine,
    reduction: &'static Reduction,
    values: Term,
) -> Result<Option<Number>> {
    let own = values.dtype();
    let work = reduction.kind.working_type(engine, own);
    let out = Dense::new(engine, &[1], if own.is_float() { work } else { dtype::total(own) })?;
    let extent = Extent { outer: 1, length: shape::size(values.shape()), inner: 1 };
    let lowered = flush::reading(engine, &values)?;
    let task = Task { reduction, extent, own, out: out.dtype() };
    engine.retrying(|| {
        Pass::new(engine, task, lowered.clone(), engine.compiler.grid)?.complete(out.arg())
    })?;
    Ok(transfer::numbers(engine, &out)?.pop())
}

/// The first index where a mask is set.
pub fn first_true(engine: &Engine, mask: Term) -> Result<Option<usize>> {
    let best = best(&partials(engine, &ARGMAX, mask)?, End::Most);
    Ok(best.filter(|best| best.value != Number::Int(0)).map(|best| best.index))
}

fn partials(engine: &Engine, reduction: &'static Reduction, values: Term) -> Result<Vec<Partial>> {
    let length = shape::size(values.shape());
    let own = values.dtype();
    // It is built even for no elements, to find the mistakes in a user's expression.
    let out = dtype::computed(reduction.kind.result_type(engine, own, length));
    let task = Task { reduction, extent: Extent { outer: 1, length, inner: 1 }, own, out };
    let lowered = flush::reading(engine, &values)?;
    let pass = || Pass::new(engine, task, lowered.clone(), engine.compiler.grid);
    if length == 0 {
        return pass().map(|_| Vec::new());
    }
    let partials = engine.retrying(|| {
        let pass = pass()?;
        let partials = Dense::new(engine, &[pass.partial_bytes()], DType::UChar)?;
        pass.write_partials(partials.arg()).map(|()| partials)
    })?;
    let work = reduction.kind.working_type(engine, own);
    let reducer = reduction.kind.reducer(engine, own);
    let (members, member_bytes) = (reducer.members(work), reducer.member_bytes(work));
    let read = |bytes: &[u8]| -> Partial {
        std::array::from_fn(|index| {
            let member =
                members.get(index).and_then(|dtype| dtype.decode(&bytes[index * member_bytes..]));
            member.unwrap_or(Number::Int(0))
        })
    };
    Ok(transfer::bytes(engine, &partials)?
        .chunks_exact(reducer.partial_bytes(work))
        .map(read)
        .collect())
}

/// Adds the partials, keeping what each addition rounds away, and divides by `divisor`.
fn float_total(partials: &[Partial], divisor: usize) -> f64 {
    let mut sum = 0.0f64;
    let mut error = 0.0;
    for [value, own_error, _] in partials.iter().map(|partial| partial.map(Number::to_f64)) {
        let next = sum + value;
        let part = next - sum;
        error += own_error + ((sum - (next - part)) + (value - part));
        sum = next;
    }
    if (sum + error).is_finite() {
        return (sum + error) / divisor as f64;
    }
    let shrunk = |partial: &Partial| match partial {
        [.., Number::Float(shrunk)] => *shrunk,
        [sum, ..] => sum.to_f64() * SHRINK,
    };
    partials.iter().map(shrunk).sum::<f64>() / divisor as f64 / SHRINK
}

/// The lower 64 bits of an integer.
fn bits(number: Number) -> u64 {
    number.whole().unwrap_or_default() as u64
}

fn integer_total(partials: &[Partial], own: DType) -> Number {
    let total = partials.iter().fold(0u64, |sum, [own, ..]| sum.wrapping_add(bits(*own)));
    Number::Int(if dtype::is_signed(own) { (total as i64).into() } else { total.into() })
}

fn integer_mean(partials: &[Partial], size: usize) -> f64 {
    let wide = |&[low, high, _]: &Partial| (i128::from(bits(high)) << 64) | i128::from(bits(low));
    let sum: i128 = partials.iter().map(wide).sum();
    if sum.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS {
        return sum as f64 / size as f64;
    }
    // As a double, such a sum would be rounded before the division.
    (sum / size as i128) as f64 + (sum % size as i128) as f64 / size as f64
}

/// If all are NaN, that is the extreme, at index 0.
fn best(partials: &[Partial], end: End) -> Option<Best> {
    let placed = |&[value, index, _]: &Partial| {
        Some(Best { value, index: i64::try_from(bits(index)).ok()? as usize })
    };
    let best = partials.iter().filter_map(placed).reduce(|one, other| {
        let (earlier, later) = if one.index < other.index { (one, other) } else { (other, one) };
        if beats(later.value, earlier.value, end) { later } else { earlier }
    });
    best.or(partials.first().map(|_| Best { value: Number::Float(f64::NAN), index: 0 }))
}

/// NaN beats nothing, and loses to anything.
fn beats(number: Number, best: Number, end: End) -> bool {
    let order = match (number, best) {
        (Number::Int(one), Number::Int(other)) => Some(one.cmp(&other)),
        _ => number.to_f64().partial_cmp(&best.to_f64()),
    };
    let wanted = if end == End::Least { Ordering::Less } else { Ordering::Greater };
    order.map_or(best.to_f64().is_nan(), |order| order == wanted)
}
