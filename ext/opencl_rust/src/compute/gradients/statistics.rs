//! The rules of statistics. Each is given the `exact` result of its operation, which has kept its axes.

use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::gradients::tape::{Argument, Variable};
use crate::compute::model::reduction::MEAN;
use crate::compute::ops::reduce::Axes;
use crate::compute::ops::statistics::{Along, exponentials};

impl Variable {
    /// The elements less their mean, over the degrees of freedom: half the slope of the variance. A skipped NaN has 0.
    fn deviations_per_freedom(&self, axes: &[isize], skips_nan: bool, ddof: f64) -> Result<Self> {
        let values = self.as_floats()?;
        let mut deviations = values.minus(values.reduce(&MEAN, axes, skips_nan)?)?;
        if skips_nan {
            deviations = Self::choose(&self.array.is_nan()?, 0, deviations)?;
        }
        let count = self.counted(axes, skips_nan)?;
        let freedom: Argument = match (count.operand.number(), count.variable()) {
            (_, Some(counts)) => counts.minus(ddof)?.into(),
            (count, _) => (count.map_or(0.0, |count| count.to_f64()) - ddof).into(),
        };
        deviations.over_count(freedom)
    }

    pub fn variance(
        &self,
        exact: Array,
        axes: Vec<isize>,
        skips_nan: bool,
        ddof: f64,
    ) -> Result<Self> {
        self.then(exact, move |back| {
            back.upstream
                .times(2)?
                .times(back.inputs[0].deviations_per_freedom(&axes, skips_nan, ddof)?)
        })
    }

    pub fn stddev(
        &self,
        exact: Array,
        axes: Vec<isize>,
        skips_nan: bool,
        ddof: f64,
    ) -> Result<Self> {
        self.then(exact, move |back| {
            let deviations = back.inputs[0].deviations_per_freedom(&axes, skips_nan, ddof)?;
            back.upstream.times(deviations.over(back.result.or_one_if_zero()?)?)
        })
    }

    pub fn norm(&self, exact: Array, skips_nan: bool) -> Result<Self> {
        self.then(exact, move |back| {
            back.upstream
                .times(back.inputs[0].or_if_nan(0, skips_nan)?.over(back.result.or_one_if_zero()?)?)
        })
    }

    /// A length of 0 has no slope. With 1 in its place the gradient is 0, as is the custom.
    fn or_one_if_zero(&self) -> Result<Self> {
        Self::choose(&self.array.equals(0)?, 1, self)
    }

    pub fn softmax(&self, axes: Vec<isize>) -> Result<Self> {
        let result = exponentials::softmax(&self.array, &self.along(&axes))?;
        self.then(result, move |back| {
            let weighted = back.upstream.times(back.result)?;
            weighted.minus(back.result.times(weighted.sum(&axes)?)?)
        })
    }

    pub fn log_softmax(&self, axes: Vec<isize>) -> Result<Self> {
        let result = exponentials::log_softmax(&self.array, &self.along(&axes))?;
        self.then(result, move |back| {
            back.upstream.minus(back.result.exp()?.times(back.upstream.sum(&axes)?)?)
        })
    }

    pub fn logsumexp(&self, exact: Array, axes: Vec<isize>) -> Result<Self> {
        self.then(exact, move |back| back.upstream.times(back.inputs[0].softmax(axes.clone())?))
    }

    fn along(&self, axes: &[isize]) -> Along {
        Along::new(&self.array, &Axes::kept(&self.array, axes))
    }

    /// The observations of each variable lie along `axis`, which is one of the last two.
    pub fn covariance(&self, exact: Array, axis: usize, ddof: f64) -> Result<Self> {
        self.then(exact, move |back| {
            let rows = back.inputs[0].observations_last(axis)?;
            let both = back.upstream.plus(back.upstream.transposed()?)?;
            both.dot(&rows.deviations_per_freedom(&[-1], false, ddof)?)?.observations_last(axis)
        })
    }

    /// It is the product of the centred variables, each of length 1, with themselves.
    pub fn correlation(&self, exact: Array, axis: usize) -> Result<Self> {
        self.then(exact, move |back| {
            let rows = back.inputs[0].observations_last(axis)?.as_floats()?;
            let centred = rows.minus(rows.mean(&[-1])?)?;
            let lengths = centred.times(&centred)?.sum(&[-1])?.sqrt()?;
            let units = centred.over(&lengths)?;
            let of_units = back.upstream.plus(back.upstream.transposed()?)?.dot(&units)?;
            let along_units = units.times(of_units.times(&units)?.sum(&[-1])?)?;
            of_units.minus(along_units)?.over(lengths)?.observations_last(axis)
        })
    }

    fn observations_last(&self, axis: usize) -> Result<Self> {
        if axis + 1 == self.array.rank() { Ok(self.clone()) } else { self.transposed() }
    }
}
