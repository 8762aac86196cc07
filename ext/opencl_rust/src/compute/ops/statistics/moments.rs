//! Means that skip NaN, variances and norms, for elements of any size that their type holds.

use crate::cl::base::Number;
use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::model::reduction::{SPREAD, SUM, WIDENED_SUM};
use crate::compute::model::{DType, Reduction};
use crate::compute::ops::operand::Operand;
use crate::compute::ops::reduce::Reduced;
use crate::compute::ops::statistics::{Along, first_along, real_type, shifted};

/// What a formula gets: the elements as floats, or those scaled or widened.
struct Sample<'a> {
    values: Array,
    along: &'a Along,
    /// The elements, if those that are NaN are to be skipped.
    skipped: Option<&'a Array>,
    /// Whether the values are doubles that have been floats, and so have digits and range to spare.
    is_widened: bool,
}

impl Sample<'_> {
    /// The sum of one of the `terms` for each value that counts.
    fn sum(&self, terms: &Array) -> Result<Array> {
        let reduction: &'static Reduction = if self.is_widened { &WIDENED_SUM } else { &SUM };
        match self.skipped {
            Some(elements) => {
                elements.is_nan()?.choose(0, terms)?.reduce(reduction, &self.along.axes)
            }
            None => terms.reduce(reduction, &self.along.axes),
        }
    }

    /// How many values count, less `ddof`, and at least 0.
    fn count(&self, ddof: Number) -> Result<Operand> {
        Ok(match self.skipped {
            Some(elements) => elements
                .is_nan()?
                .inverted()?
                .count(&self.along.axes)?
                .minus(ddof)?
                .maximum(0)?
                .into(),
            None => degrees_of_freedom(self.along.length, ddof).into(),
        })
    }

    fn mean(&self) -> Result<Array> {
        match self.skipped {
            Some(_) => self.sum(&self.values)?.over(self.count(Number::Int(0))?),
            None => self.values.mean(&self.along.axes),
        }
    }

    fn variance(&self, ddof: Number) -> Result<Array> {
        let Self { values, along, .. } = self;
        let spread = if self.is_widened && self.skipped.is_none() && !values.dtype().is_complex() {
            values.minus(first_along(values, &along.axes))?.reduce(&SPREAD, &along.axes)?
        } else {
            self.sum(&values.minus(self.mean()?)?.abs_squared()?)?
        };
        spread.over(self.count(ddof)?)
    }
}

/// `count - ddof`, and at least 0.
pub fn degrees_of_freedom(count: usize, ddof: Number) -> Number {
    match ddof {
        Number::Int(ddof) => Number::Int((count as i128).saturating_sub(ddof).max(0)),
        other => Number::Float((count as f64 - other.to_f64()).clamp(0.0, f64::INFINITY)),
    }
}

/// One statistic of one array.
pub struct Statistic<'a> {
    pub array: &'a Array,
    pub along: Along,
    pub skips_nan: bool,
}

impl Statistic<'_> {
    /// Of an array of floats.
    pub fn mean(&self) -> Result<Reduced> {
        self.within_range(self.array.as_floats()?, (1, self.array.dtype()), |sample| sample.mean())
    }

    pub fn variance(&self, ddof: Number) -> Result<Reduced> {
        let values = shifted(self.array, &self.along.axes)?;
        self.within_range(values, (2, real_type(self.array)), |sample| sample.variance(ddof))
    }

    pub fn stddev(&self, ddof: Number) -> Result<Reduced> {
        let values = shifted(self.array, &self.along.axes)?;
        self.within_range(values, (1, real_type(self.array)), |sample| {
            sample.variance(ddof)?.sqrt()
        })
    }

    pub fn norm(&self) -> Result<Reduced> {
        let norm = |sample: Sample| sample.sum(&sample.values.abs_squared()?)?.sqrt();
        self.within_range(self.array.as_floats()?, (1, real_type(self.array)), norm)
    }

    /// What `formula` makes of `values`, as the type `result`. It grows with the `power` of the values. Where its steps
    /// could leave their type's range, it gets wider or scaled values.
    fn within_range(
        &self,
        values: Array,
        (power, result): (i32, DType),
        formula: impl Fn(Sample) -> Result<Array>,
    ) -> Result<Reduced> {
        let Self { array, along, .. } = self;
        let skipped = (self.skips_nan && array.dtype().is_float()).then_some(*array);
        let apply =
            |values: Array, is_widened| formula(Sample { values, along, skipped, is_widened });
        if array.size() == 0 {
            return along.finish(&apply(values, false)?, result);
        }
        // A number is waited for anyway, so the quick way is tried first.
        if along.gives_a_number() {
            let plain = apply(values.clone(), false)?.item()?;
            if is_safe(plain, values.dtype()) {
                return Ok(Reduced::Number(Some(plain)));
            }
        }
        let wide = values.widened()?;
        let found = if wide.dtype().part() == DType::Double && array.dtype().part() != DType::Double
        {
            apply(wide, values.dtype().part() == DType::Float)?
        } else {
            let scales = wide.equilibration(&along.axes)?;
            apply(wide.scaled(&scales)?, false)?.scaled(&scales.times(-power)?)?
        };
        along.finish(&found, result)
    }
}

/// Whether a statistic has not overflowed, and has lost no digit to squares that were too small for `dtype`.
fn is_safe(statistic: Number, dtype: DType) -> bool {
    let [real, imaginary] = statistic.parts();
    let smallest = if dtype.part() == DType::Double { 1e-100 } else { 1e-10 };
    real.is_finite() && imaginary.is_finite() && real.hypot(imaginary) >= smallest
}
