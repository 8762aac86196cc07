//! Reductions, as methods of [`Array`]. A reduction along axes keeps them with length 1, like NumPy's `keepdims=True`.

use crate::cl::base::Number;
use crate::compute::arrays::{Array, transfer};
use crate::compute::error::Result;
use crate::compute::model::reduction::{COUNT, MAX, MEAN, MIN, SUM};
use crate::compute::model::{DType, Reduction};
use crate::compute::ops::operand;
use crate::compute::ops::reduce::{self, Axes, Reduced};
use crate::compute::programs::launcher::broken_plan;

/// The last two axes, for a reduction that gives one value for each matrix of a batch.
pub const MATRIX_AXES: &[isize] = &[-2, -1];

macro_rules! reductions {
    ($($name:ident: $reduction:ident),+) => {$(
        pub fn $name(&self, axes: &[isize]) -> Result<Self> {
            self.reduce(&$reduction, axes)
        }
    )+};
}

/// From these sizes on, counting all elements takes several times as long as a launch and a wait, so `any` and `all`
/// first try a prefix of the array.
const MIN_SIZE_FOR_PREFIX_ON_CPU: usize = 1 << 22;
const MIN_SIZE_FOR_PREFIX_ON_GPU: usize = 1 << 26;
/// The prefix is the array's first axis divided by this.
const PREFIX_DIVISOR: usize = 256;

impl Array {
    reductions!(sum: SUM, mean: MEAN, min: MIN, max: MAX);

    /// Applies `reduction` along `axes`. An empty list stands for all axes.
    pub fn reduce(&self, reduction: &'static Reduction, axes: &[isize]) -> Result<Self> {
        let mut values = self.term()?;
        if std::ptr::eq(reduction, &COUNT) {
            values = operand::nonzero(&self.engine, values, DType::Char)?;
        }
        reduce::reduce(&self.engine, reduction, values, Axes::kept(self, axes))?.into_array()
    }

    /// Counts the elements along `axes` that are not zero, as `:long`.
    pub fn count(&self, axes: &[isize]) -> Result<Self> {
        self.reduce(&COUNT, axes)
    }

    /// Returns a mask that is set where no element along `axes` is zero.
    pub fn all_along(&self, axes: &[isize]) -> Result<Self> {
        self.equals(0)?.count(axes)?.equals(0)
    }

    /// Reduces all elements to a number, and waits for it. The minimum or maximum of no elements is NaN.
    pub fn reduce_all(&self, reduction: &'static Reduction) -> Result<Number> {
        let total = reduce::whole::reduce(&self.engine, reduction, self.term()?)?;
        Ok(total.unwrap_or(Number::Float(f64::NAN)))
    }

    /// Counts all the elements that are not zero, and waits for the count.
    pub fn count_all(&self) -> Result<usize> {
        match reduce::count(&self.engine, self.term()?, Axes::default())? {
            Reduced::Number(Some(Number::Int(count))) => Ok(count as usize),
            _ => broken_plan(),
        }
    }

    /// Whether any element is not zero. It waits.
    pub fn any(&self) -> Result<bool> {
        Ok(self.prefix().map_or(Ok(false), |prefix| prefix.any())? || self.count_all()? > 0)
    }

    /// Whether no element is zero. It waits.
    pub fn all(&self) -> Result<bool> {
        Ok(self.prefix().map_or(Ok(true), |prefix| prefix.all())?
            && self.count_all()? == self.size())
    }

    /// Returns the first rows of a large array that has been computed, which may settle `any` or `all` in a fraction of
    /// the time. Returns `None` where that would not pay.
    fn prefix(&self) -> Option<Self> {
        let min_size = if self.engine.is_cpu_variant() {
            MIN_SIZE_FOR_PREFIX_ON_CPU
        } else {
            MIN_SIZE_FOR_PREFIX_ON_GPU
        };
        let rows = self.shape().first()? / PREFIX_DIVISOR;
        (self.size() >= min_size && rows > 0 && !self.is_pending()).then(|| self.slice(0, 0..rows))
    }

    /// Returns the only element of the array. It waits.
    pub fn item(&self) -> Result<Number> {
        transfer::numbers(&self.engine, &self.dense()?)?.pop().map_or_else(broken_plan, Ok)
    }
}
