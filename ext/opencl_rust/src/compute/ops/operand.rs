//! One side of an operation, and conversions between types.

use crate::cl::base::Number;
use crate::compute::arrays::{Array, Dense, Engine, Term, apply, map};
use crate::compute::error::Result;
use crate::compute::graph::Types;
use crate::compute::model::fault::fault;
use crate::compute::model::operations::{CAST, NONZERO, SATURATE};
use crate::compute::model::{DType, Operation, dtype};

static BETWEEN: Operation = Operation::new("", "$a < $b ? $b : $a > $c ? $c : $a");

#[derive(Clone)]
pub enum Operand {
    Array(Array),
    /// The Floats of a Ruby Array beside wide integers. They are held as doubles, and count as single precision.
    Floats(Array),
    Number(Number),
}

/// Declares what an operand can be made from.
macro_rules! operand_from {
    ($($type:ty: $make:expr),+ $(,)?) => {$(
        impl From<$type> for Operand {
            fn from(given: $type) -> Self {
                ($make)(given)
            }
        }
    )+};
}

operand_from! {
    Array: Self::Array,
    &Array: |array: &Array| Self::Array(array.clone()),
    Number: Self::Number,
    f64: |float| Self::Number(Number::Float(float)),
    i128: |whole| Self::Number(Number::Int(whole)),
    i32: |whole| Self::from(i128::from(whole)),
    usize: |whole| Self::from(whole as i128),
}

impl Operand {
    /// The type that it has on its own.
    pub fn dtype(&self) -> DType {
        match self {
            Self::Array(array) => array.dtype(),
            Self::Floats(array) if array.dtype().is_complex() => DType::Complex,
            Self::Floats(_) => DType::Float,
            Self::Number(number) => dtype::natural(*number),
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

    /// The type of an operation on this and an array of `dtype`.
    pub fn beside(&self, dtype: DType) -> DType {
        match self {
            Self::Number(number) => dtype::beside(dtype, *number),
            array => dtype::upcast(dtype, array.dtype()),
        }
    }

    /// Whether it would lose digits as a `:float`.
    pub fn needs_doubles(&self) -> bool {
        match self {
            Self::Number(number) => !dtype::suits_a_float(*number),
            array => dtype::is_wide_integer(array.dtype()),
        }
    }

    /// A number takes the type `dtype`, and an array keeps its own.
    pub fn term(&self, dtype: DType) -> Result<Term> {
        match self {
            Self::Array(array) | Self::Floats(array) => array.term(),
            Self::Number(number) => Ok(Term::number(dtype, *number)?),
        }
    }
}

/// The type that holds the values of all `operands`, for a result that is picked from them. Numbers yield to arrays.
pub fn holding_all(engine: &Engine, operands: &[&Operand]) -> DType {
    let arrays = || operands.iter().filter(|each| each.array().is_some()).map(|each| each.dtype());
    let of_numbers = || operands.iter().map(|each| each.dtype()).reduce(dtype::upcast);
    let first = arrays().reduce(dtype::upcast).or_else(of_numbers).unwrap_or(DType::Float);
    let common = operands.iter().filter_map(|each| each.number()).fold(first, dtype::beside);
    engine.keeping_digits(common, arrays())
}

/// The values as another type. A float is cut towards 0 and saturates, NaN gives 0, and an integer wraps.
/// A mask is set where a value is not zero.
pub fn convert(engine: &Engine, term: Term, dtype: DType) -> Result<Term> {
    if term.dtype() == dtype {
        return Ok(term);
    }
    must_convert(term.dtype(), dtype)?;
    let saturates = dtype::saturates(term.dtype(), dtype);
    apply(engine, if saturates { &SATURATE } else { &CAST }, dtype, [term])
}

/// [`convert`] for real values, where an integer saturates too. No element of `dtype` then lies strictly between a
/// value and what it becomes.
pub fn saturate(engine: &Engine, term: Term, dtype: DType) -> Result<Term> {
    let own = term.dtype();
    let (Some((least, most)), false) = (dtype.limits(), dtype::holds(dtype, own)) else {
        return convert(engine, term, dtype);
    };
    let bounds = match own.limits() {
        Some((lowest, highest)) => [least.max(lowest), most.min(highest)],
        None if dtype == DType::Bool => [least, most],
        None => return convert(engine, term, dtype),
    };
    let operands = [term, Term::integer(own, bounds[0])?, Term::integer(own, bounds[1])?];
    convert(engine, apply(engine, &BETWEEN, own, operands)?, dtype)
}

/// Refuses a conversion that would drop imaginary parts.
pub fn must_convert(from: DType, to: DType) -> Result<()> {
    if from.is_complex() && !to.is_complex() && to != DType::Bool {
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
pub fn converted(engine: &Engine, dense: Dense, dtype: DType) -> Result<Dense> {
    if dense.dtype() == dtype {
        return Ok(dense);
    }
    map::evaluate(engine, &convert(engine, dense.term(), dtype)?, dense.shape(), "")
}

/// 1 where a value is not zero and 0 elsewhere, as `result`.
pub fn nonzero(engine: &Engine, term: Term, result: DType) -> Result<Term> {
    apply(engine, &NONZERO, Types { work: term.dtype(), result }, [term])
}
