//! The gradient rules of statistics. Most take `forward`, the result that the caller has computed, in which the reduced
//! axes are kept with length 1.

use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::gradients::tape::{TrackedOperand, Variable};
use crate::compute::model::reduction::MEAN;
use crate::compute::ops::reduce::Axes;
use crate::compute::ops::statistics::{ReducedAxes, exponentials};

impl Variable {
    /// `(x - mean) / (count - ddof)`, which is half the derivative of the variance. A skipped NaN gets 0.
    fn deviations_over_dof(&self, axes: &[isize], skips_nan: bool, ddof: f64) -> Result<Self> {
        let values = self.as_floats()?;
        let mut deviations = values.minus(values.reduce(&MEAN, axes, skips_nan)?)?;
        if skips_nan {
            deviations = Self::choose(&self.array.is_nan()?, 0, deviations)?;
        }
        let count = self.reduced_count(axes, skips_nan)?;
        let degrees_of_freedom: TrackedOperand = match (count.operand.number(), count.variable()) {
            (_, Some(counts)) => counts.minus(ddof)?.into(),
            (count, _) => (count.map_or(0.0, |count| count.to_f64()) - ddof).into(),
        };
        deviations.divide_by_count(degrees_of_freedom)
    }

    pub fn variance(
        &self,
        forward: Array,
        axes: Vec<isize>,
        skips_nan: bool,
        ddof: f64,
    ) -> Result<Self> {
        self.with_gradient(forward, move |back| {
            back.upstream
                .times(2)?
                .times(back.inputs[0].deviations_over_dof(&axes, skips_nan, ddof)?)
        })
    }

    pub fn stddev(
        &self,
        forward: Array,
        axes: Vec<isize>,
        skips_nan: bool,
        ddof: f64,
    ) -> Result<Self> {
        self.with_gradient(forward, move |back| {
            let deviations = back.inputs[0].deviations_over_dof(&axes, skips_nan, ddof)?;
            back.upstream.times(deviations.over(back.result.replace_zeros_by_one()?)?)
        })
    }

    pub fn norm(&self, forward: Array, skips_nan: bool) -> Result<Self> {
        self.with_gradient(forward, move |back| {
            back.upstream.times(
                back.inputs[0]
                    .replace_skipped_nans(0, skips_nan)?
                    .over(back.result.replace_zeros_by_one()?)?,
            )
        })
    }

    /// Replaces 0 by 1 in a divisor. A norm or a standard deviation has no derivative at 0, and this makes the gradient
    /// 0 there, as is customary.
    fn replace_zeros_by_one(&self) -> Result<Self> {
        Self::choose(&self.array.equals(0)?, 1, self)
    }

    pub fn softmax(&self, axes: Vec<isize>) -> Result<Self> {
        let result = exponentials::softmax(&self.array, &self.along(&axes))?;
        self.with_gradient(result, move |back| {
            let weighted = back.upstream.times(back.result)?;
            weighted.minus(back.result.times(weighted.sum(&axes)?)?)
        })
    }

    pub fn log_softmax(&self, axes: Vec<isize>) -> Result<Self> {
        let result = exponentials::log_softmax(&self.array, &self.along(&axes))?;
        self.with_gradient(result, move |back| {
            back.upstream.minus(back.result.exp()?.times(back.upstream.sum(&axes)?)?)
        })
    }

    pub fn logsumexp(&self, forward: Array, axes: Vec<isize>) -> Result<Self> {
        self.with_gradient(forward, move |back| {
            back.upstream.times(back.inputs[0].softmax(axes.clone())?)
        })
    }

    /// Describes a reduction along `axes` that keeps them.
    fn along(&self, axes: &[isize]) -> ReducedAxes {
        ReducedAxes::new(&self.array, &Axes::kept(&self.array, axes))
    }

    /// Records the gradient of the covariance matrix `forward`. The observations of each variable lie along `axis`,
    /// which is one of the last two axes.
    pub fn covariance(&self, forward: Array, axis: usize, ddof: f64) -> Result<Self> {
        self.with_gradient(forward, move |back| {
            let rows = back.inputs[0].observations_last(axis)?;
            let symmetric = back.upstream.plus(back.upstream.transposed()?)?;
            symmetric.dot(&rows.deviations_over_dof(&[-1], false, ddof)?)?.observations_last(axis)
        })
    }

    /// Records the gradient of the correlation matrix `forward`. That matrix is `u · uᵀ`, where each row of `u` is one
    /// variable, centred and scaled to a norm of 1.
    pub fn correlation(&self, forward: Array, axis: usize) -> Result<Self> {
        self.with_gradient(forward, move |back| {
            let rows = back.inputs[0].observations_last(axis)?.as_floats()?;
            let centred = rows.minus(rows.mean(&[-1])?)?;
            let norms = centred.times(&centred)?.sum(&[-1])?.sqrt()?;
            let units = centred.over(&norms)?;
            let units_gradient = back.upstream.plus(back.upstream.transposed()?)?.dot(&units)?;
            let along_units = units.times(units_gradient.times(&units)?.sum(&[-1])?)?;
            units_gradient.minus(along_units)?.over(norms)?.observations_last(axis)
        })
    }

    /// Swaps the last two axes unless `axis` is the last. A second call undoes the first.
    fn observations_last(&self, axis: usize) -> Result<Self> {
        if axis + 1 == self.array.rank() { Ok(self.clone()) } else { self.transposed() }
    }
}
