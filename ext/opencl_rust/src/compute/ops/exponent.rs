//! Powers of two, by which floats are scaled exactly so that later steps stay inside their type's range.

use crate::cl::base::scalar::Scalar;
use crate::compute::codegen::body::Types;
use crate::compute::exec::engine::Engine;
use crate::compute::exec::fusion::apply;
use crate::compute::exec::graph::Term;
use crate::compute::model::operations::Operation;
use crate::compute::model::types;
use crate::vm::base::Result;

/// That of zero, of an infinity and of NaN is `$1`.
static EXPONENT: Operation = Operation::new("exponent", "opencl_rust_exponent_$P(fabs($a), $1)")
    .complex("opencl_rust_exponent_$P(fmax(fabs($a.x), fabs($a.y)), $1)")
    .helper(include_str!("../codegen/kernels/exponent.cl"));
static SCALED: Operation = Operation::new("scale", "opencl_rust_scaled_$P($a, $1)")
    .complex("($W)(opencl_rust_scaled_$P($a.x, $1), opencl_rust_scaled_$P($a.y, $1))")
    .helper(include_str!("../codegen/kernels/exponent.cl"));

/// The exponent of each value as an `:int`: 0 for those from 1 to below 2. One that has none gets `missing`.
pub fn exponents(engine: &Engine, values: Term, missing: i32) -> Result<Term> {
    let work = types::computed(types::floating(values.scalar()));
    let operands = [values, Term::integer(Scalar::Int, missing.into())?];
    apply(engine, &EXPONENT, Types { work, result: Scalar::Int }, operands)
}

/// Each value times two to the power of its exponent.
pub fn scaled(engine: &Engine, values: Term, exponents: Term) -> Result<Term> {
    let scalar = types::computed(types::floating(values.scalar()));
    apply(engine, &SCALED, scalar, [values, exponents])
}
