//! One side of an operation, and conversions between types.

use crate::cl::scalar::{Number, Scalar};
use crate::compute::exec::array::Array;
use crate::compute::exec::engine::Engine;
use crate::compute::exec::fusion;
use crate::compute::exec::graph::Term;
use crate::compute::model::operations::{CAST, SATURATE};
use crate::compute::model::types;
use crate::vm::base::Result;

pub enum Operand {
    Array(Array),
    Number(Number),
}

impl Operand {
    /// The type of an operation on this and an array of `scalar`.
    pub fn beside(&self, scalar: Scalar) -> Scalar {
        match self {
            Self::Array(array) => types::upcast(scalar, array.scalar()),
            Self::Number(number) => types::beside(scalar, *number),
        }
    }

    /// A number takes the type `scalar`, and an array keeps its own.
    pub fn term(&self, scalar: Scalar) -> Result<Term> {
        match self {
            Self::Array(array) => array.term(),
            Self::Number(number) => Ok(Term::number(scalar, *number)?),
        }
    }
}

/// The values as another type. A float is cut towards 0 and saturates, NaN gives 0, and an integer wraps.
pub fn convert(engine: &Engine, term: Term, scalar: Scalar) -> Result<Term> {
    if term.scalar() == scalar {
        return Ok(term);
    }
    let saturates = term.scalar().is_float() && !scalar.is_float();
    fusion::apply(engine, if saturates { &SATURATE } else { &CAST }, scalar, [term])
}
