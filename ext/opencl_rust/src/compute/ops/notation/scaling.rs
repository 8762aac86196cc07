//! Powers of two, by which floats are scaled exactly so that later steps stay inside their type's range.

use crate::compute::arrays::{Array, Term, apply, defer};
use crate::compute::error::Result;
use crate::compute::graph::Types;
use crate::compute::model::{DType, Operation, dtype};

/// Stands for the exponent of 0, and of what is not finite. It is far below any other.
pub const NO_EXPONENT: i32 = -100_000;

/// That of zero, of an infinity and of NaN is `$1`.
static EXPONENT: Operation = Operation::new("exponent", "opencl_rust_exponent_$P(fabs($a), $1)")
    .complex("opencl_rust_exponent_$P(fmax(fabs($a.x), fabs($a.y)), $1)");
static SCALED: Operation = Operation::new("scale", "opencl_rust_scaled_$P($a, $1)")
    .complex("($W)(opencl_rust_scaled_$P($a.x, $1), opencl_rust_scaled_$P($a.y, $1))");
/// The opposite of the exponent `$a`, or 0 if that is below `$b` and so stands for none.
static UNDOING: Operation = Operation::new("", "$a > $b ? -$a : 0");

impl Array {
    /// The exponent of each element as an `:int`: 0 for those from 1 to below 2, and [`NO_EXPONENT`] where it has none.
    pub fn exponents(&self) -> Result<Self> {
        let work = dtype::computed(dtype::floating(self.dtype()));
        let operands = [self.term()?, Term::integer(DType::Int, NO_EXPONENT.into())?];
        defer(
            &self.engine,
            apply(&self.engine, &EXPONENT, Types { work, result: DType::Int }, operands)?,
        )
    }

    /// Each element times two to the power of its exponent.
    pub fn scaled(&self, exponents: &Self) -> Result<Self> {
        let dtype = dtype::computed(dtype::floating(self.dtype()));
        defer(&self.engine, apply(&self.engine, &SCALED, dtype, [self.term()?, exponents.term()?])?)
    }

    /// The exponents that bring the largest element along `axes` from 1 to below 2.
    pub fn equilibration(&self, axes: &[isize]) -> Result<Self> {
        self.exponents()?.undoing_largest(axes)
    }

    /// [`Self::equilibration`] once the elements have been scaled by the `earlier` exponents.
    pub fn equilibration_after(&self, earlier: &Self, axes: &[isize]) -> Result<Self> {
        self.exponents()?.plus(earlier)?.undoing_largest(axes)
    }

    fn undoing_largest(&self, axes: &[isize]) -> Result<Self> {
        if self.size() == 0 {
            return self.sum(axes)?.cast(DType::Int);
        }
        let operands =
            [self.max(axes)?.term()?, Term::integer(DType::Int, (NO_EXPONENT / 2).into())?];
        defer(&self.engine, apply(&self.engine, &UNDOING, DType::Int, operands)?)
    }
}
