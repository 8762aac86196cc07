//! Means that skip NaN, variances, standard deviations and norms. They are overflow-safe: no intermediate square
//! overflows or underflows where the result itself is in range.

use crate::cl::base::Number;
use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::model::reduction::{SPREAD, SUM, WIDENED_SUM};
use crate::compute::model::{DType, Reduction};
use crate::compute::ops::operand::Operand;
use crate::compute::ops::reduce::Reduced;
use crate::compute::ops::statistics::{ReducedAxes, first_along, real_type, shifted};

/// What the formula of a statistic works on: the elements as floats, which may have been scaled or widened.
struct FormulaInput<'a> {
    values: Array,
    along: &'a ReducedAxes,
    /// The original elements, if those that are NaN are to be skipped.
    nan_source: Option<&'a Array>,
    /// Whether the values are floats that were widened to doubles, and so have precision and range to spare.
    is_widened: bool,
}

impl FormulaInput<'_> {
    /// Sums `terms`, which has one term for each value, leaving out the terms of skipped NaNs.
    fn sum(&self, terms: &Array) -> Result<Array> {
        let reduction: &'static Reduction = if self.is_widened { &WIDENED_SUM } else { &SUM };
        match self.nan_source {
            Some(elements) => {
                elements.is_nan()?.choose(0, terms)?.reduce(reduction, &self.along.axes)
            }
            None => terms.reduce(reduction, &self.along.axes),
        }
    }

    /// Returns the number of values that are not skipped, minus `ddof`, and at least 0.
    fn count(&self, ddof: Number) -> Result<Operand> {
        Ok(match self.nan_source {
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
        match self.nan_source {
            Some(_) => self.sum(&self.values)?.over(self.count(Number::Int(0))?),
            None => self.values.mean(&self.along.axes),
        }
    }

    /// Widened real values take one pass, by the shifted-data algorithm of `spread.cl`. Others take two passes.
    fn variance(&self, ddof: Number) -> Result<Array> {
        let Self { values, along, .. } = self;
        let spread = if self.is_widened && self.nan_source.is_none() && !values.dtype().is_complex()
        {
            values.minus(first_along(values, &along.axes))?.reduce(&SPREAD, &along.axes)?
        } else {
            self.sum(&values.minus(self.mean()?)?.abs_squared()?)?
        };
        spread.over(self.count(ddof)?)
    }
}

/// Returns `count - ddof`, and at least 0.
pub fn degrees_of_freedom(count: usize, ddof: Number) -> Number {
    match ddof {
        Number::Int(ddof) => Number::Int((count as i128).saturating_sub(ddof).max(0)),
        other => Number::Float((count as f64 - other.to_f64()).clamp(0.0, f64::INFINITY)),
    }
}

/// An array with the options of a statistic. Each method computes one statistic.
pub struct Statistic<'a> {
    pub array: &'a Array,
    pub along: ReducedAxes,
    pub skips_nan: bool,
}

impl Statistic<'_> {
    /// Returns the mean. The array must hold floats.
    pub fn mean(&self) -> Result<Reduced> {
        self.overflow_safe(self.array.as_floats()?, (1, self.array.dtype()), |input| input.mean())
    }

    pub fn variance(&self, ddof: Number) -> Result<Reduced> {
        let values = shifted(self.array, &self.along.axes)?;
        self.overflow_safe(values, (2, real_type(self.array)), |input| input.variance(ddof))
    }

    pub fn stddev(&self, ddof: Number) -> Result<Reduced> {
        let values = shifted(self.array, &self.along.axes)?;
        self.overflow_safe(values, (1, real_type(self.array)), |input| input.variance(ddof)?.sqrt())
    }

    /// Returns the Euclidean norm.
    pub fn norm(&self) -> Result<Reduced> {
        let norm = |input: FormulaInput| input.sum(&input.values.abs_squared()?)?.sqrt();
        self.overflow_safe(self.array.as_floats()?, (1, real_type(self.array)), norm)
    }

    /// Returns `formula` of `values` as the type `result`, without intermediate overflow or underflow. The values are
    /// widened to doubles, or else scaled by a power of two. To undo that scaling, the formula must be homogeneous of
    /// degree `power`: 2 for a variance, and 1 for a norm.
    fn overflow_safe(
        &self,
        values: Array,
        (power, result): (i32, DType),
        formula: impl Fn(FormulaInput) -> Result<Array>,
    ) -> Result<Reduced> {
        let Self { array, along, .. } = self;
        let nan_source = (self.skips_nan && array.dtype().is_float()).then_some(*array);
        let apply = |values: Array, is_widened| {
            formula(FormulaInput { values, along, nan_source, is_widened })
        };
        if array.size() == 0 {
            return along.finish(&apply(values, false)?, result);
        }
        // The host waits for a number anyway, so it can try the direct formula first and inspect the result.
        if along.gives_a_number() {
            let direct = apply(values.clone(), false)?.item()?;
            if is_safe(direct, values.dtype()) {
                return Ok(Reduced::Number(Some(direct)));
            }
        }
        let wide = values.widened()?;
        let found = if wide.dtype().part() == DType::Double && array.dtype().part() != DType::Double
        {
            apply(wide, values.dtype().part() == DType::Float)?
        } else {
            let scales = wide.equilibration(&along.axes)?;
            apply(wide.ldexp(&scales)?, false)?.ldexp(&scales.times(-power)?)?
        };
        along.finish(&found, result)
    }
}

/// Whether a directly computed statistic can be trusted: it is finite, and too large to have lost digits to squares
/// that underflowed in `dtype`.
fn is_safe(statistic: Number, dtype: DType) -> bool {
    let [real, imaginary] = statistic.parts();
    let smallest = if dtype.part() == DType::Double { 1e-100 } else { 1e-10 };
    real.is_finite() && imaginary.is_finite() && real.hypot(imaginary) >= smallest
}
