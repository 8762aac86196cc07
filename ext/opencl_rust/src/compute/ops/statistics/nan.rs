//! The option `nan:` of the reductions. The kernels skip NaN in minima and maxima, and propagate it in all other
//! reductions. This file composes the other behaviour of each.

use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::model::reduction::ARGMAX;
use crate::compute::model::{Reduction, ReductionKind};
use crate::compute::ops::reduce::{self, Axes, Reduced};
use crate::compute::ops::statistics::ReducedAxes;
use crate::compute::ops::statistics::moments::Statistic;

/// Reduces `array` along `axes`. With `skips_nan`, NaN elements do not count. Without it, a NaN makes its result NaN,
/// and `argmin` and `argmax` return the index of the first NaN.
pub fn reduce(
    array: &Array,
    reduction: &'static Reduction,
    axes: Axes,
    skips_nan: bool,
) -> Result<Reduced> {
    let plain =
        |values: &Array, axes| reduce::reduce(&array.engine, reduction, values.term()?, axes);
    match (reduction.kind, skips_nan) {
        _ if !array.dtype().is_float() => plain(array, axes),
        (ReductionKind::Sum, true) => plain(&array.is_nan()?.choose(0, array)?, axes),
        (ReductionKind::Product, true) => plain(&array.is_nan()?.choose(1, array)?, axes),
        (ReductionKind::Mean, true) => {
            Statistic { array, along: ReducedAxes::new(array, &axes), skips_nan }.mean()
        }
        (ReductionKind::Extreme(_) | ReductionKind::Arg(_), false) if array.size() > 0 => {
            extreme_with_nan(array, reduction, &ReducedAxes::new(array, &axes))
        }
        (ReductionKind::Extreme(_) | ReductionKind::Arg(_), true) | (_, false) => {
            plain(array, axes)
        }
        // These two are steps of a statistic, which has dealt with NaN by now.
        (ReductionKind::WidenedSum | ReductionKind::Spread, true) => plain(array, axes),
    }
}

/// A minimum, a maximum or the index of one, in which NaN propagates.
fn extreme_with_nan(
    array: &Array,
    reduction: &'static Reduction,
    along: &ReducedAxes,
) -> Result<Reduced> {
    let usual = array.reduce(reduction, &along.axes)?;
    let has_nan = array.is_nan()?.count(&along.axes)?.greater(0)?;
    let found = match reduction.kind {
        ReductionKind::Arg(_) => {
            has_nan.choose(array.is_nan()?.reduce(&ARGMAX, &along.axes)?, &usual)?
        }
        _ => has_nan.choose(f64::NAN, &usual)?,
    };
    along.finish(&found, usual.dtype())
}
