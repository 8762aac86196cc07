//! Scaling by powers of two, which is exact. It keeps the intermediate results of a formula from overflowing or
//! underflowing.
//!
//! In the C of the operations, `$a` and `$b` are the operands in the working type `$W`, whose real part has the type
//! `$P`, and `$1` is the second operand in its own type.

use crate::compute::arrays::{Array, Term, apply, defer};
use crate::compute::error::Result;
use crate::compute::graph::Types;
use crate::compute::model::{DType, Operation, dtype};

/// Stands for the exponent of 0, of an infinity and of NaN. It is far below any real exponent.
pub const NO_EXPONENT: i32 = -100_000;

/// The binary exponent of `$a`, like C's `ilogb`, or `$1` for zero, an infinity and NaN. A complex number has the
/// exponent of its larger part.
static EXPONENT: Operation = Operation::new("exponent", "opencl_rust_ilogb_$P(fabs($a), $1)")
    .complex("opencl_rust_ilogb_$P(fmax(fabs($a.x), fabs($a.y)), $1)");
/// `$a * 2 ** $1`, like C's `ldexp`.
static LDEXP: Operation = Operation::new("scale", "opencl_rust_ldexp_$P($a, $1)")
    .complex("($W)(opencl_rust_ldexp_$P($a.x, $1), opencl_rust_ldexp_$P($a.y, $1))");
/// The negated exponent `-$a`, or 0 if `$a` is not above `$b` and so comes from [`NO_EXPONENT`].
static NEGATE_EXPONENT: Operation = Operation::new("", "$a > $b ? -$a : 0");

impl Array {
    /// Returns the binary exponent of each element as an `:int`: 0 for magnitudes in `[1, 2)`, and [`NO_EXPONENT`] for
    /// zero, infinities and NaN.
    pub fn exponents(&self) -> Result<Self> {
        let work = dtype::compute_type(dtype::floating(self.dtype()));
        let operands = [self.term()?, Term::integer(DType::Int, NO_EXPONENT.into())?];
        defer(
            &self.engine,
            apply(&self.engine, &EXPONENT, Types { work, result: DType::Int }, operands)?,
        )
    }

    /// Returns `self * 2 ** exponents`.
    pub fn ldexp(&self, exponents: &Self) -> Result<Self> {
        let dtype = dtype::compute_type(dtype::floating(self.dtype()));
        defer(&self.engine, apply(&self.engine, &LDEXP, dtype, [self.term()?, exponents.term()?])?)
    }

    /// Returns the exponents for [`Self::ldexp`] that bring the largest magnitude along `axes` into `[1, 2)`.
    pub fn equilibration(&self, axes: &[isize]) -> Result<Self> {
        self.exponents()?.negated_max_exponent(axes)
    }

    /// [`Self::equilibration`] of the elements as they would be after scaling by the `earlier` exponents.
    pub fn equilibration_after(&self, earlier: &Self, axes: &[isize]) -> Result<Self> {
        self.exponents()?.plus(earlier)?.negated_max_exponent(axes)
    }

    /// For an array of exponents, returns the negated maximum along `axes`, or 0 where no element has an exponent.
    fn negated_max_exponent(&self, axes: &[isize]) -> Result<Self> {
        if self.size() == 0 {
            return self.sum(axes)?.cast(DType::Int);
        }
        let operands =
            [self.max(axes)?.term()?, Term::integer(DType::Int, (NO_EXPONENT / 2).into())?];
        defer(&self.engine, apply(&self.engine, &NEGATE_EXPONENT, DType::Int, operands)?)
    }
}
