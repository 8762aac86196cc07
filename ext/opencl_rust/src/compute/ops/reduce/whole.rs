//! Reductions of all elements to a Ruby number. For most kinds one kernel writes a partial result for each work-group,
//! and the host combines those, which saves the second launch.

use crate::cl::base::Number;
use crate::compute::arrays::{Dense, Engine, Term, flush, transfer};
use crate::compute::error::Result;
use crate::compute::model::reduction::ARGMAX;
use crate::compute::model::{DType, Extent, Extremum, Reduction, ReductionKind, dtype, shape};
use crate::compute::ops::reduce::pass::{ReductionPass, ReductionTask};
use std::cmp::Ordering;

/// The factor of the scaled-down sum that stands in for a float sum that overflows. It equals `SHRINK` in
/// `compensated_sum.cl`.
const SHRINK: f64 = 1.0 / (1u64 << 40) as f64;

/// The members of the C struct `Partial` that one work-group has written. Members that the reducer lacks are 0.
type Partial = [Number; 3];

/// A minimum or maximum, and the first index at which it occurs.
struct IndexedExtreme {
    value: Number,
    index: usize,
}

/// Reduces all `values`, and waits for the result. The minimum or maximum of no elements is `None`.
pub fn reduce(
    engine: &Engine,
    reduction: &'static Reduction,
    values: Term,
) -> Result<Option<Number>> {
    let input_type = values.dtype();
    let size = shape::size(values.shape());
    if input_type.is_complex() {
        return finish_on_device(engine, reduction, values);
    }
    let partials = |values| partials(engine, reduction, values);
    Ok(match reduction.kind {
        ReductionKind::Sum | ReductionKind::WidenedSum if input_type.is_float() => {
            Some(Number::Float(float_total(&partials(values)?, 1)))
        }
        ReductionKind::Sum | ReductionKind::WidenedSum => {
            Some(integer_total(&partials(values)?, input_type))
        }
        ReductionKind::Mean if input_type.is_float() || size == 0 => {
            Some(Number::Float(float_total(&partials(values)?, size)))
        }
        ReductionKind::Mean => Some(Number::Float(integer_mean(&partials(values)?, size))),
        ReductionKind::Extreme(end) => best(&partials(values)?, end).map(|best| best.value),
        ReductionKind::Arg(end) => {
            best(&partials(values)?, end).map(|best| Number::Int(best.index as i128))
        }
        ReductionKind::Product | ReductionKind::Spread => {
            finish_on_device(engine, reduction, values)?
        }
    })
}

/// Runs both kernels on the device, for the reducers whose partials the host cannot combine.
fn finish_on_device(
    engine: &Engine,
    reduction: &'static Reduction,
    values: Term,
) -> Result<Option<Number>> {
    let input_type = values.dtype();
    let work = reduction.kind.working_type(engine, input_type);
    let out = Dense::new(
        engine,
        &[1],
        if input_type.is_float() { work } else { dtype::sum_type(input_type) },
    )?;
    let extent = Extent { outer: 1, length: shape::size(values.shape()), inner: 1 };
    let lowered = flush::reading(engine, &values)?;
    let task = ReductionTask { reduction, extent, input_type, out: out.dtype() };
    engine.retrying(|| {
        ReductionPass::new(engine, task, lowered.clone(), engine.compiler.grid)?.complete(out.arg())
    })?;
    Ok(transfer::numbers(engine, &out)?.pop())
}

/// Returns the first flat index at which `mask` is set. It waits.
pub fn first_true(engine: &Engine, mask: Term) -> Result<Option<usize>> {
    let best = best(&partials(engine, &ARGMAX, mask)?, Extremum::Max);
    Ok(best.filter(|best| best.value != Number::Int(0)).map(|best| best.index))
}

/// Runs the first kernel, and downloads the partial of each work-group.
fn partials(engine: &Engine, reduction: &'static Reduction, values: Term) -> Result<Vec<Partial>> {
    let length = shape::size(values.shape());
    let input_type = values.dtype();
    // The kernel is built even for no elements, so that mistakes in a user's expression are reported.
    let out = dtype::compute_type(reduction.kind.result_type(engine, input_type, length));
    let task =
        ReductionTask { reduction, extent: Extent { outer: 1, length, inner: 1 }, input_type, out };
    let lowered = flush::reading(engine, &values)?;
    let pass = || ReductionPass::new(engine, task, lowered.clone(), engine.compiler.grid);
    if length == 0 {
        return pass().map(|_| Vec::new());
    }
    let partials = engine.retrying(|| {
        let pass = pass()?;
        let partials = Dense::new(engine, &[pass.partial_bytes()], DType::UChar)?;
        pass.write_partials(partials.arg()).map(|()| partials)
    })?;
    let work = reduction.kind.working_type(engine, input_type);
    let reducer = reduction.kind.reducer(engine, input_type);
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

/// Returns the compensated sum (Knuth's two-sum) of the partials, divided by `divisor`. If that sum is not finite, it
/// falls back on the sums scaled by [`SHRINK`].
fn float_total(partials: &[Partial], divisor: usize) -> f64 {
    let mut sum = 0.0f64;
    let mut error = 0.0;
    for [value, value_error, _] in partials.iter().map(|partial| partial.map(Number::to_f64)) {
        let next = sum + value;
        let part = next - sum;
        error += value_error + ((sum - (next - part)) + (value - part));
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

/// Returns the lower 64 bits of an integer.
fn bits(number: Number) -> u64 {
    number.whole().unwrap_or_default() as u64
}

/// Returns the sum of integer partials, wrapped to 64 bits.
fn integer_total(partials: &[Partial], input_type: DType) -> Number {
    let total = partials.iter().fold(0u64, |sum, [value, ..]| sum.wrapping_add(bits(*value)));
    Number::Int(if dtype::is_signed(input_type) { (total as i64).into() } else { total.into() })
}

/// Returns the mean of `size` integers, from their 128-bit partial sums.
fn integer_mean(partials: &[Partial], size: usize) -> f64 {
    let wide = |&[low, high, _]: &Partial| (i128::from(bits(high)) << 64) | i128::from(bits(low));
    let sum: i128 = partials.iter().map(wide).sum();
    if sum.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS {
        return sum as f64 / size as f64;
    }
    // Converting so large a sum to a double would round it before the division.
    (sum / size as i128) as f64 + (sum % size as i128) as f64 / size as f64
}

/// Returns the extreme among the partials, at its lowest index. If all values are NaN, that is NaN at index 0.
fn best(partials: &[Partial], end: Extremum) -> Option<IndexedExtreme> {
    let placed = |&[value, index, _]: &Partial| {
        Some(IndexedExtreme { value, index: i64::try_from(bits(index)).ok()? as usize })
    };
    let best = partials.iter().filter_map(placed).reduce(|one, other| {
        let (earlier, later) = if one.index < other.index { (one, other) } else { (other, one) };
        if beats(later.value, earlier.value, end) { later } else { earlier }
    });
    best.or(partials.first().map(|_| IndexedExtreme { value: Number::Float(f64::NAN), index: 0 }))
}

/// Whether `number` is further towards `end` than `best`. NaN beats no number, and loses to any.
fn beats(number: Number, best: Number, end: Extremum) -> bool {
    let order = match (number, best) {
        (Number::Int(one), Number::Int(other)) => Some(one.cmp(&other)),
        _ => number.to_f64().partial_cmp(&best.to_f64()),
    };
    let wanted = if end == Extremum::Min { Ordering::Less } else { Ordering::Greater };
    order.map_or(best.to_f64().is_nan(), |order| order == wanted)
}
