//! The rules of reductions and running totals. Each reduction keeps its axes, with length 1.

use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::gradients::tape::{Argument, Backward, Variable};
use crate::compute::model::reduction::{MEAN, SUM};
use crate::compute::model::{Kind, Reduction, Shape, shape};
use crate::compute::ops::indexing::gather::Trust;
use crate::compute::ops::notation::arange;
use crate::compute::ops::reduce::Axes;
use crate::compute::ops::scan::{self, Running};
use crate::compute::ops::statistics::nan;

impl Variable {
    pub fn sum(&self, axes: &[isize]) -> Result<Self> {
        self.reduce(&SUM, axes, false)
    }

    pub fn mean(&self, axes: &[isize]) -> Result<Self> {
        self.reduce(&MEAN, axes, false)
    }

    /// Along at least one axis.
    pub fn reduce(
        &self,
        reduction: &'static Reduction,
        axes: &[isize],
        skips_nan: bool,
    ) -> Result<Self> {
        let result = nan::reduce(&self.array, reduction, Axes::kept(&self.array, axes), skips_nan)?
            .into_array()?;
        let axes = axes.to_vec();
        self.then(result, move |back| {
            let (input, upstream) = (&back.inputs[0], back.upstream);
            let gradient = match reduction.kind {
                Kind::Extreme(_) => return shared_among_equals(back, &axes),
                Kind::Mean => upstream.as_floats()?.over_count(input.counted(&axes, skips_nan)?)?,
                Kind::Product => {
                    upstream.times(input.or_if_nan(1, skips_nan)?.products_of_others(&axes)?)?
                }
                _ => upstream.clone(),
            };
            if skips_nan { Self::choose(&input.array.is_nan()?, 0, gradient) } else { Ok(gradient) }
        })
    }

    /// With `neutral` in the place of each NaN, if those are skipped.
    pub fn or_if_nan(&self, neutral: i32, skips_nan: bool) -> Result<Self> {
        if skips_nan {
            Self::choose(&self.array.is_nan()?, neutral, self)
        } else {
            Ok(self.clone())
        }
    }

    /// How many elements go into each result of a reduction.
    pub fn counted(&self, axes: &[isize], skips_nan: bool) -> Result<Argument> {
        let array = &self.array;
        if skips_nan {
            return Ok(array.equals(array)?.count(axes)?.cast(array.float_type())?.into());
        }
        Ok((axes.iter().map(|axis| array.length(*axis)).product::<usize>() as f64).into())
    }

    /// A multiplication is cheap enough for every reader to do again, and a division is not.
    pub fn over_count(&self, count: Argument) -> Result<Self> {
        match count.operand.number() {
            Some(count) => self.times(count.to_f64().recip()),
            None => self.over(count),
        }
    }

    /// A view or a copy whose last axis stands for `axes`. Then the order of the axes before they were joined.
    pub fn with_one_last_axis(&self, axes: &[isize]) -> Result<(Self, Vec<usize>)> {
        let listed = Vec::from_iter(axes.iter().map(|axis| self.array.axis(*axis)));
        let order = shape::order_ending_in(&listed, self.array.rank()).to_vec();
        let moved = self.permute(&order)?;
        let (others, joined) = moved.shape().split_at(order.len() - axes.len());
        Ok((moved.reshape(&[others, &[shape::size(joined)]].concat())?, order))
    }

    /// For each element, the product of the others along `axes`. With no division, it is right where one is 0.
    fn products_of_others(&self, axes: &[isize]) -> Result<Self> {
        let (lanes, order) = self.with_one_last_axis(axes)?;
        let after = lanes.reverse(-1)?.products_before()?.reverse(-1)?;
        let moved = Shape::from_iter(order.iter().map(|axis| self.shape()[*axis]));
        lanes.products_before()?.times(after)?.reshape(&moved)?.unpermute(&order)
    }

    /// Along the last axis.
    fn products_before(&self) -> Result<Self> {
        let length = self.array.length(-1);
        self.slice(-1, 0..length - 1)?
            .accumulate(Running::Product, Some(self.array.rank() - 1))?
            .pad_along(-1, [1, 0], 1)
    }

    /// The running totals along `axis`, or else through all elements.
    pub fn accumulate(&self, running: Running, axis: Option<usize>) -> Result<Self> {
        let Some(axis) = axis.or((self.array.rank() == 1).then_some(0)) else {
            return match self.is_tracked() {
                true => self.flat()?.accumulate(running, Some(0))?.reshape(self.shape()),
                false => scan::accumulate(&self.array, running, None).map(Self::from),
            };
        };
        let result = scan::accumulate(&self.array, running, Some(axis))?;
        let along = axis as isize;
        match running {
            Running::Sum => self.then(result, move |back| {
                back.upstream.reverse(along)?.accumulate(running, Some(axis))?.reverse(along)
            }),
            Running::Product => self.then(result, move |back| through_running_product(back, along)),
            _ if !self.is_tracked() || result.size() == 0 => Ok(result.into()),
            _ => {
                self.take_along(self.sources_of(&result, axis)?, axis, Trust::Full)?.valued(result)
            }
        }
    }

    /// The index that each of its running `extremes` has come from: the last one that has that value.
    fn sources_of(&self, extremes: &Array, axis: usize) -> Result<Array> {
        let array = &self.array;
        let indices =
            arange(&array.engine, array.shape()[axis])?.with_trailing_axes(array.rank() - 1 - axis);
        let is_source = array.equals(extremes)?.or(array.is_nan()?)?;
        scan::accumulate(&is_source.choose(indices, 0)?, Running::Max, Some(axis))
    }
}

/// The elements that equal an extreme share its gradient evenly.
fn shared_among_equals(back: &Backward, axes: &[isize]) -> Result<Variable> {
    let input = &back.inputs[0].array;
    let is_extreme = input.equals(&back.result.array)?;
    let share =
        back.upstream.over(is_extreme.count(axes)?.cast(input.float_type())?.maximum(1)?)?;
    Variable::choose(&is_extreme, share, 0)
}

/// The gradient of `x[k]` is the product before it times `s[k]`, where `s[k] = g[k] + x[k + 1] * s[k + 1]`. Each round
/// doubles the steps of that recurrence that `sums` and `factors` stand for. Nothing is divided, so a 0 does no harm.
fn through_running_product(back: &Backward, axis: isize) -> Result<Variable> {
    let length = back.result.array.length(axis);
    let later =
        |array: &Variable, steps| array.slice(axis, steps..length)?.pad_along(axis, [0, steps], 0);
    let (mut sums, mut factors) = (back.upstream.clone(), later(&back.inputs[0], 1)?);
    for steps in (0..length.next_power_of_two().ilog2()).map(|round| 1 << round) {
        sums = sums.plus(factors.times(later(&sums, steps)?)?)?;
        factors = factors.times(later(&factors, steps)?)?;
    }
    sums.times(back.result.slice(axis, 0..length - 1)?.pad_along(axis, [1, 0], 1)?)
}
