//! Powers of two, by which floats are scaled exactly so that later steps stay inside their type's range.

use crate::compute::arrays::{Engine, Term, apply};
use crate::compute::error::Result;
use crate::compute::graph::Types;
use crate::compute::model::{DType, Operation, dtype};

/// That of zero, of an infinity and of NaN is `$1`.
static EXPONENT: Operation = Operation::new("exponent", "opencl_rust_exponent_$P(fabs($a), $1)")
    .complex("opencl_rust_exponent_$P(fmax(fabs($a.x), fabs($a.y)), $1)")
    .helper(include_str!("exponent.cl"));
static SCALED: Operation = Operation::new("scale", "opencl_rust_scaled_$P($a, $1)")
    .complex("($W)(opencl_rust_scaled_$P($a.x, $1), opencl_rust_scaled_$P($a.y, $1))")
    .helper(include_str!("exponent.cl"));

/// The exponent of each value as an `:int`: 0 for those from 1 to below 2. One that has none gets `missing`.
pub fn exponents(engine: &Engine, values: Term, missing: i32) -> Result<Term> {
    let work = dtype::computed(dtype::floating(values.dtype()));
    let operands = [values, Term::integer(DType::Int, missing.into())?];
    apply(engine, &EXPONENT, Types { work, result: DType::Int }, operands)
}

/// Each value times two to the power of its exponent.
pub fn scaled(engine: &Engine, values: Term, exponents: Term) -> Result<Term> {
    let dtype = dtype::computed(dtype::floating(values.dtype()));
    apply(engine, &SCALED, dtype, [values, exponents])
}
