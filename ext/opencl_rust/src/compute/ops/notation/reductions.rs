//! Reductions. Those along axes keep them, with length 1.

use crate::cl::base::Number;
use crate::compute::arrays::{Array, transfer};
use crate::compute::error::Result;
use crate::compute::model::reduction::{COUNT, MAX, MEAN, MIN, SUM};
use crate::compute::model::{DType, Reduction};
use crate::compute::ops::operand;
use crate::compute::ops::reduce::{self, Axes, Reduced};
use crate::compute::programs::launcher::lost;

/// The axes of a reduction that gives one value for each matrix.
pub const MATRIX: &[isize] = &[-2, -1];

macro_rules! reductions {
    ($($name:ident: $reduction:ident),+) => {$(
        pub fn $name(&self, axes: &[isize]) -> Result<Self> {
            self.reduce(&$reduction, axes)
        }
    )+};
}

/// From so many elements on, counting them takes several times as long as a launch and a wait.
const HEAD_PAYS_ON_A_CPU: usize = 1 << 22;
const HEAD_PAYS_ON_A_GPU: usize = 1 << 26;
const ARRAY_PER_HEAD: usize = 256;

impl Array {
    reductions!(sum: SUM, mean: MEAN, min: MIN, max: MAX);

    /// No `axes` stand for all.
    pub fn reduce(&self, reduction: &'static Reduction, axes: &[isize]) -> Result<Self> {
        let mut values = self.term()?;
        if std::ptr::eq(reduction, &COUNT) {
            values = operand::nonzero(&self.engine, values, DType::Char)?;
        }
        reduce::reduce(&self.engine, reduction, values, Axes::kept(self, axes))?.into_array()
    }

    /// How many elements are not zero, as `:long`.
    pub fn count(&self, axes: &[isize]) -> Result<Self> {
        self.reduce(&COUNT, axes)
    }

    /// The mask of where no element along `axes` is zero.
    pub fn all_along(&self, axes: &[isize]) -> Result<Self> {
        self.equals(0)?.count(axes)?.equals(0)
    }

    /// A reduction of all elements. It waits. An extreme of none is NaN.
    pub fn total(&self, reduction: &'static Reduction) -> Result<Number> {
        let total = reduce::whole::reduce(&self.engine, reduction, self.term()?)?;
        Ok(total.unwrap_or(Number::Float(f64::NAN)))
    }

    /// How many elements of a mask are set. It waits.
    pub fn count_all(&self) -> Result<usize> {
        match reduce::count(&self.engine, self.term()?, Axes::default())? {
            Reduced::Number(Some(Number::Int(count))) => Ok(count as usize),
            _ => lost(),
        }
    }

    /// Whether any element is not zero. It waits.
    pub fn any(&self) -> Result<bool> {
        Ok(self.head().map_or(Ok(false), |head| head.any())? || self.count_all()? > 0)
    }

    pub fn all(&self) -> Result<bool> {
        Ok(self.head().map_or(Ok(true), |head| head.all())? && self.count_all()? == self.size())
    }

    /// The start of a large stored array, which may settle `any` or `all` in a small share of their time.
    fn head(&self) -> Option<Self> {
        let least = if self.engine.is_serial() { HEAD_PAYS_ON_A_CPU } else { HEAD_PAYS_ON_A_GPU };
        let rows = self.shape().first()? / ARRAY_PER_HEAD;
        (self.size() >= least && rows > 0 && !self.is_pending()).then(|| self.slice(0, 0..rows))
    }

    /// Its only element. It waits.
    pub fn item(&self) -> Result<Number> {
        transfer::numbers(&self.engine, &self.dense()?)?.pop().map_or_else(lost, Ok)
    }
}
