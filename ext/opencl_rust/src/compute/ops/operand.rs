//! One side of an operation, and conversions between types.

use crate::cl::scalar::{Number, Scalar};
use crate::compute::codegen::body::Types;
use crate::compute::exec::array::Array;
use crate::compute::exec::dense::Dense;
use crate::compute::exec::engine::Engine;
use crate::compute::exec::graph::Term;
use crate::compute::exec::{fusion, map};
use crate::compute::model::fault::fault;
use crate::compute::model::operations::{CAST, NONZERO, SATURATE};
use crate::compute::model::types;
use crate::vm::base::Result;

pub enum Operand {
    Array(Array),
    Number(Number),
}

impl Operand {
    /// The type that it has on its own.
    pub fn scalar(&self) -> Scalar {
        match self {
            Self::Array(array) => array.scalar(),
            Self::Number(number) => types::natural(*number),
        }
    }

    /// The type of an operation on this and `other`. A number yields to an array.
    pub fn common(&self, other: &Self) -> Scalar {
        match (self, other) {
            (Self::Array(array), other) | (other, Self::Array(array)) => {
                other.beside(array.scalar())
            }
            _ => types::upcast(self.scalar(), other.scalar()),
        }
    }

    pub fn is_mask(&self) -> bool {
        matches!(self, Self::Array(array) if array.is_mask)
    }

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
    must_convert(term.scalar(), scalar)?;
    let saturates = term.scalar().is_float() && !scalar.is_float();
    fusion::apply(engine, if saturates { &SATURATE } else { &CAST }, scalar, [term])
}

/// Refuses a conversion that would drop imaginary parts.
pub fn must_convert(from: Scalar, to: Scalar) -> Result<()> {
    if from.is_complex() && !to.is_complex() {
        fault!(
            Type,
            ":{} cannot hold the imaginary parts of :{}; use abs, real or imag",
            to.name(),
            from.name()
        );
    }
    Ok(())
}

/// The elements as another type, which takes a copy unless they have it.
pub fn converted(engine: &Engine, dense: Dense, scalar: Scalar) -> Result<Dense> {
    if dense.scalar() == scalar {
        return Ok(dense);
    }
    map::evaluate(engine, &convert(engine, dense.term(), scalar)?, dense.shape(), "")
}

/// 1 where a value is not zero and 0 elsewhere, as `result`.
pub fn nonzero(engine: &Engine, term: Term, result: Scalar) -> Result<Term> {
    fusion::apply(engine, &NONZERO, Types { work: term.scalar(), result }, [term])
}
