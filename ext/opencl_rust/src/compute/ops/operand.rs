//! One side of an operation, and conversions between types.

use crate::cl::base::scalar::{Number, Scalar};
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

#[derive(Clone)]
pub enum Operand {
    Array(Array),
    /// The Floats of a Ruby Array beside wide integers. They are held as doubles, and count as single precision.
    Floats(Array),
    Number(Number),
}

impl Operand {
    /// The type that it has on its own.
    pub fn scalar(&self) -> Scalar {
        match self {
            Self::Array(array) => array.scalar(),
            Self::Floats(array) if array.scalar().is_complex() => Scalar::Complex,
            Self::Floats(_) => Scalar::Float,
            Self::Number(number) => types::natural(*number),
        }
    }

    pub fn array(&self) -> Option<&Array> {
        match self {
            Self::Array(array) | Self::Floats(array) => Some(array),
            Self::Number(_) => None,
        }
    }

    pub fn number(&self) -> Option<Number> {
        match self {
            Self::Number(number) => Some(*number),
            _ => None,
        }
    }

    /// The type of an operation on this and an array of `scalar`.
    pub fn beside(&self, scalar: Scalar) -> Scalar {
        match self {
            Self::Number(number) => types::beside(scalar, *number),
            array => types::upcast(scalar, array.scalar()),
        }
    }

    /// Whether it would lose digits as a `:float`.
    pub fn needs_doubles(&self) -> bool {
        match self {
            Self::Number(number) => !types::suits_a_float(*number),
            array => types::is_wide_integer(array.scalar()),
        }
    }

    /// A number takes the type `scalar`, and an array keeps its own.
    pub fn term(&self, scalar: Scalar) -> Result<Term> {
        match self {
            Self::Array(array) | Self::Floats(array) => array.term(),
            Self::Number(number) => Ok(Term::number(scalar, *number)?),
        }
    }
}

/// The type that holds the values of all `operands`, for a result that is picked from them. Numbers yield to arrays.
pub fn holding_all(engine: &Engine, operands: &[&Operand]) -> Scalar {
    let arrays = || operands.iter().filter(|each| each.array().is_some()).map(|each| each.scalar());
    let of_numbers = || operands.iter().map(|each| each.scalar()).reduce(types::upcast);
    let first = arrays().reduce(types::upcast).or_else(of_numbers).unwrap_or(Scalar::Float);
    let common = operands.iter().filter_map(|each| each.number()).fold(first, types::beside);
    engine.keeping_digits(common, arrays())
}

/// The values as another type. A float is cut towards 0 and saturates, NaN gives 0, and an integer wraps.
/// A mask is set where a value is not zero.
pub fn convert(engine: &Engine, term: Term, scalar: Scalar) -> Result<Term> {
    if term.scalar() == scalar {
        return Ok(term);
    }
    must_convert(term.scalar(), scalar)?;
    let saturates = types::saturates(term.scalar(), scalar);
    fusion::apply(engine, if saturates { &SATURATE } else { &CAST }, scalar, [term])
}

/// Refuses a conversion that would drop imaginary parts.
pub fn must_convert(from: Scalar, to: Scalar) -> Result<()> {
    if from.is_complex() && !to.is_complex() && to != Scalar::Bool {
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
