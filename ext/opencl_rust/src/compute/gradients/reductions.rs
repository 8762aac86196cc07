//! The gradient rules of reductions and scans. Each reduction keeps its reduced axes, with length 1.

use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::gradients::tape::{Backward, TrackedOperand, Variable};
use crate::compute::model::fault::fault;
use crate::compute::model::reduction::{MEAN, SUM};
use crate::compute::model::{Reduction, ReductionKind, Shape, shape};
use crate::compute::ops::indexing::gather::IndexMode;
use crate::compute::ops::notation::arange;
use crate::compute::ops::reduce::Axes;
use crate::compute::ops::scan::{self, ScanKind};
use crate::compute::ops::statistics::nan;

impl Variable {
    pub fn sum(&self, axes: &[isize]) -> Result<Self> {
        self.reduce(&SUM, axes, false)
    }

    pub fn mean(&self, axes: &[isize]) -> Result<Self> {
        self.reduce(&MEAN, axes, false)
    }

    /// Reduces along `axes`, of which there must be at least one. With `skips_nan`, a NaN is ignored and has the
    /// gradient 0.
    pub fn reduce(
        &self,
        reduction: &'static Reduction,
        axes: &[isize],
        skips_nan: bool,
    ) -> Result<Self> {
        let result = nan::reduce(&self.array, reduction, Axes::kept(&self.array, axes), skips_nan)?
            .into_array()?;
        let axes = axes.to_vec();
        self.with_gradient(result, move |back| {
            let (input, upstream) = (&back.inputs[0], back.upstream);
            let gradient = match reduction.kind {
                ReductionKind::Extreme(_) => return extreme_gradient(back, &axes),
                ReductionKind::Mean => {
                    upstream.as_floats()?.divide_by_count(input.reduced_count(&axes, skips_nan)?)?
                }
                ReductionKind::Product => upstream
                    .times(input.replace_skipped_nans(1, skips_nan)?.products_of_others(&axes)?)?,
                ReductionKind::Sum | ReductionKind::WidenedSum => upstream.clone(),
                ReductionKind::Arg(_) | ReductionKind::Spread => {
                    fault!(
                        Type,
                        "{} has no gradient; see detach and gpu.custom_gradient",
                        reduction.name
                    )
                }
            };
            if skips_nan { Self::choose(&input.array.is_nan()?, 0, gradient) } else { Ok(gradient) }
        })
    }

    /// Replaces each NaN by `neutral` if `skips_nan` is set, and else returns the array as it is.
    pub fn replace_skipped_nans(&self, neutral: i32, skips_nan: bool) -> Result<Self> {
        if skips_nan {
            Self::choose(&self.array.is_nan()?, neutral, self)
        } else {
            Ok(self.clone())
        }
    }

    /// How many elements go into each result of a reduction along `axes`: a number, or an array if NaNs are skipped.
    pub fn reduced_count(&self, axes: &[isize], skips_nan: bool) -> Result<TrackedOperand> {
        let array = &self.array;
        if skips_nan {
            return Ok(array.equals(array)?.count(axes)?.cast(array.float_type())?.into());
        }
        Ok((axes.iter().map(|axis| array.length(*axis)).product::<usize>() as f64).into())
    }

    /// Divides by `count`. A number becomes a multiplication by its reciprocal, since a multiplication is cheap enough
    /// to be repeated in every kernel that reads the result, and a division is not.
    pub fn divide_by_count(&self, count: TrackedOperand) -> Result<Self> {
        match count.operand.number() {
            Some(count) => self.times(count.to_f64().recip()),
            None => self.over(count),
        }
    }

    /// Moves `axes` to the end and merges them into one axis, so that each row is a lane: the elements that one result
    /// of a reduction is made of. Returns that view or copy, and the permutation that was applied before the merge.
    pub fn merge_axes_last(&self, axes: &[isize]) -> Result<(Self, Vec<usize>)> {
        let listed = Vec::from_iter(axes.iter().map(|axis| self.array.axis(*axis)));
        let order = shape::order_ending_in(&listed, self.array.rank()).to_vec();
        let moved = self.permute(&order)?;
        let (others, joined) = moved.shape().split_at(order.len() - axes.len());
        Ok((moved.reshape(&[others, &[shape::size(joined)]].concat())?, order))
    }

    /// For each element, the product of all the other elements along `axes`. This is the product of the elements before
    /// it and of those after it, with no division, so it is also right where an element is 0.
    fn products_of_others(&self, axes: &[isize]) -> Result<Self> {
        let (lanes, order) = self.merge_axes_last(axes)?;
        let after = lanes.reverse(-1)?.exclusive_cumprod()?.reverse(-1)?;
        let moved = Shape::from_iter(order.iter().map(|axis| self.shape()[*axis]));
        lanes.exclusive_cumprod()?.times(after)?.reshape(&moved)?.unpermute(&order)
    }

    /// For each element, the product of the elements before it along the last axis.
    fn exclusive_cumprod(&self) -> Result<Self> {
        let length = self.array.length(-1);
        self.slice(-1, 0..length - 1)?
            .accumulate(ScanKind::Product, Some(self.array.rank() - 1))?
            .pad_along(-1, [1, 0], 1)
    }

    /// A scan (cumulative sum, product, minimum or maximum) along `axis`, or else through all elements in row-major
    /// order.
    pub fn accumulate(&self, running: ScanKind, axis: Option<usize>) -> Result<Self> {
        let Some(axis) = axis.or((self.array.rank() == 1).then_some(0)) else {
            return match self.is_tracked() {
                true => self.flat()?.accumulate(running, Some(0))?.reshape(self.shape()),
                false => scan::accumulate(&self.array, running, None).map(Self::from),
            };
        };
        let result = scan::accumulate(&self.array, running, Some(axis))?;
        let along = axis as isize;
        match running {
            ScanKind::Sum => self.with_gradient(result, move |back| {
                back.upstream.reverse(along)?.accumulate(running, Some(axis))?.reverse(along)
            }),
            ScanKind::Product => {
                self.with_gradient(result, move |back| cumprod_gradient(back, along))
            }
            _ if !self.is_tracked() || result.size() == 0 => Ok(result.into()),
            _ => self
                .take_along(self.running_extreme_indices(&result, axis)?, axis, IndexMode::Clamp)?
                .straight_through(result),
        }
    }

    /// For each of the running minima or maxima in `extremes`, the index along `axis` that it came from. Among equal
    /// elements the latest is taken.
    fn running_extreme_indices(&self, extremes: &Array, axis: usize) -> Result<Array> {
        let array = &self.array;
        let indices =
            arange(&array.engine, array.shape()[axis])?.with_trailing_axes(array.rank() - 1 - axis);
        let is_source = array.equals(extremes)?.or(array.is_nan()?)?;
        scan::accumulate(&is_source.choose(indices, 0)?, ScanKind::Max, Some(axis))
    }
}

/// The gradient of a minimum's or maximum's input. The elements that equal the extreme share its gradient evenly.
fn extreme_gradient(back: &Backward, axes: &[isize]) -> Result<Variable> {
    let input = &back.inputs[0].array;
    let is_extreme = input.equals(&back.result.array)?;
    let share =
        back.upstream.over(is_extreme.count(axes)?.cast(input.float_type())?.maximum(1)?)?;
    Variable::choose(&is_extreme, share, 0)
}

/// The gradient of the input `x` of a cumulative product, whose upstream gradient is `g`.
///
/// The gradient of `x[k]` is the product of the elements before `k`, times `s[k]`, where
/// `s[k] = g[k] + x[k + 1] * s[k + 1]`. That linear recurrence is solved by recursive doubling: each round doubles the
/// number of its steps that `sums` and `factors` cover. Nothing is divided, so an element of 0 does no harm.
fn cumprod_gradient(back: &Backward, axis: isize) -> Result<Variable> {
    let length = back.result.array.length(axis);
    let shifted =
        |array: &Variable, steps| array.slice(axis, steps..length)?.pad_along(axis, [0, steps], 0);
    let (mut sums, mut factors) = (back.upstream.clone(), shifted(&back.inputs[0], 1)?);
    for steps in (0..length.next_power_of_two().ilog2()).map(|round| 1 << round) {
        sums = sums.plus(factors.times(shifted(&sums, steps)?)?)?;
        factors = factors.times(shifted(&factors, steps)?)?;
    }
    sums.times(back.result.slice(axis, 0..length - 1)?.pad_along(axis, [1, 0], 1)?)
}
