//! An operand of an operation, which is an array or a plain number, and the conversions between element types.

use crate::cl::base::Number;
use crate::compute::arrays::{Array, Dense, Engine, Term, apply, map};
use crate::compute::error::Result;
use crate::compute::graph::Types;
use crate::compute::model::fault::fault;
use crate::compute::model::operations::{CAST, NONZERO, SATURATE};
use crate::compute::model::{DType, Operation, dtype};

/// Clamps `$a` to the range from `$b` to `$c`.
static CLAMP: Operation = Operation::new("", "$a < $b ? $b : $a > $c ? $c : $a");

/// An array or a plain number. A number is weakly typed, as in NumPy: it adapts to the array that it is combined with.
#[derive(Clone)]
pub enum Operand {
    Array(Array),
    /// The Floats of a Ruby Array that is combined with wide integers (32 or 64 bits). They are stored as doubles so as
    /// to keep their digits, but count as single precision when types are promoted.
    Floats(Array),
    Number(Number),
}

/// Implements `From<$type> for Operand` for each listed type.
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
    i128: |integer| Self::Number(Number::Int(integer)),
    i32: |integer| Self::from(i128::from(integer)),
    usize: |integer| Self::from(integer as i128),
}

impl Operand {
    /// Returns the operand's type before any promotion.
    pub fn dtype(&self) -> DType {
        match self {
            Self::Array(array) => array.dtype(),
            Self::Floats(array) if array.dtype().is_complex() => DType::Complex,
            Self::Floats(_) => DType::Float,
            Self::Number(number) => dtype::of_number(*number),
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

    /// Returns the result type of an operation on this operand and an array of `dtype`.
    pub fn promoted_with(&self, dtype: DType) -> DType {
        match self {
            Self::Number(number) => dtype::upcast_with_number(dtype, *number),
            array => dtype::upcast(dtype, array.dtype()),
        }
    }

    /// Whether the operand may lose digits when it is converted to `:float`.
    pub fn needs_doubles(&self) -> bool {
        match self {
            Self::Number(number) => !dtype::fits_a_float(*number),
            array => dtype::is_wide_integer(array.dtype()),
        }
    }

    /// Returns the operand as a term of an expression. A number is converted to `dtype`, and an array keeps its type.
    pub fn term(&self, dtype: DType) -> Result<Term> {
        match self {
            Self::Array(array) | Self::Floats(array) => array.term(),
            Self::Number(number) => Ok(Term::number(dtype, *number)?),
        }
    }
}

/// Returns the type that holds the values of all `operands`, for a result whose elements are picked from them, as in
/// `where` or `concatenate`. Numbers adapt to the arrays' type where they can.
pub fn common_type(engine: &Engine, operands: &[&Operand]) -> DType {
    let arrays = || operands.iter().filter(|each| each.array().is_some()).map(|each| each.dtype());
    let of_numbers = || operands.iter().map(|each| each.dtype()).reduce(dtype::upcast);
    let first = arrays().reduce(dtype::upcast).or_else(of_numbers).unwrap_or(DType::Float);
    let common =
        operands.iter().filter_map(|each| each.number()).fold(first, dtype::upcast_with_number);
    engine.keeping_digits(common, arrays())
}

/// Converts values to `dtype`. From float to integer, a value is truncated towards 0 and saturates, and NaN gives 0.
/// Between integer types, a value wraps. A mask is set where a value is not zero.
pub fn convert(engine: &Engine, term: Term, dtype: DType) -> Result<Term> {
    if term.dtype() == dtype {
        return Ok(term);
    }
    must_be_convertible(term.dtype(), dtype)?;
    let saturates = dtype::saturates(term.dtype(), dtype);
    apply(engine, if saturates { &SATURATE } else { &CAST }, dtype, [term])
}

/// [`convert`] for real values, except that integers saturate too. So no value of `dtype` lies strictly between an
/// input and its result.
pub fn saturate(engine: &Engine, term: Term, dtype: DType) -> Result<Term> {
    let source_type = term.dtype();
    let (Some((min, max)), false) = (dtype.limits(), dtype::can_hold(dtype, source_type)) else {
        return convert(engine, term, dtype);
    };
    let bounds = match source_type.limits() {
        Some((lowest, highest)) => [min.max(lowest), max.min(highest)],
        None if dtype == DType::Bool => [min, max],
        None => return convert(engine, term, dtype),
    };
    let operands =
        [term, Term::integer(source_type, bounds[0])?, Term::integer(source_type, bounds[1])?];
    convert(engine, apply(engine, &CLAMP, source_type, operands)?, dtype)
}

/// Refuses a conversion that would drop imaginary parts.
pub fn must_be_convertible(from: DType, to: DType) -> Result<()> {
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

/// Returns `dense` converted to `dtype`: a new copy, or `dense` itself if it already has that type.
pub fn converted(engine: &Engine, dense: Dense, dtype: DType) -> Result<Dense> {
    if dense.dtype() == dtype {
        return Ok(dense);
    }
    map::evaluate(engine, &convert(engine, dense.term(), dtype)?, dense.shape(), "")
}

/// Returns 1 where a value is not zero and 0 elsewhere, as the type `result`.
pub fn nonzero(engine: &Engine, term: Term, result: DType) -> Result<Term> {
    apply(engine, &NONZERO, Types { work: term.dtype(), result }, [term])
}
