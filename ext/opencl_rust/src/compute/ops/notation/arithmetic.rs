//! Element-wise operators, functions and conversions, as methods of [`Array`].

use crate::compute::arrays::{Array, apply, defer};
use crate::compute::error::Result;
use crate::compute::model::methods::*;
use crate::compute::model::{DType, Operation, dtype};
use crate::compute::ops::elementwise::{self, ReceiverSide, binary, choose, compare, unary};
use crate::compute::ops::matmul;
use crate::compute::ops::operand::Operand;

/// Linear interpolation from `$a` to `$b`, with the weight `$2` for `$b` and `$3` for `$a`. Where `$2` is 0 the result
/// is `$a`, even if `$b` is not finite.
static LERP: Operation =
    Operation::new("between", "$2 == 0 || ($a == $b && $2 == $2) ? $a : $a * ($P)$3 + $b * ($P)$2")
        .complex("$2 == 0 || (all($a == $b) && $2 == $2) ? $a : $a * ($P)$3 + $b * ($P)$2");

macro_rules! binary_methods {
    ($($name:ident: $method:ident),+) => {$(
        pub fn $name(&self, other: impl Into<Operand>) -> Result<Self> {
            binary(&$method, self.clone(), ReceiverSide::Left, &other.into())
        }
    )+};
}

macro_rules! unary_methods {
    ($($name:ident: $method:ident),+) => {$(
        pub fn $name(&self) -> Result<Self> {
            unary(&$method, self)
        }
    )+};
}

macro_rules! comparisons {
    ($($name:ident: $comparison:ident),+) => {$(
        pub fn $name(&self, other: impl Into<Operand>) -> Result<Self> {
            compare::compare(&$comparison, self, &other.into())
        }
    )+};
}

impl Array {
    binary_methods!(plus: ADD, minus: SUBTRACT, times: MULTIPLY, over: DIVIDE, modulo: MODULO, power: POWER,
        and: AND, or: OR, shift_left: SHIFT_LEFT, shift_right: SHIFT_RIGHT, maximum: MAXIMUM, minimum: MINIMUM);
    unary_methods!(negated: NEGATE, inverted: INVERT, abs: ABS, sign: SIGN, sqrt: SQRT, exp: EXP, log: LOG, log1p: LOG1P,
        round: ROUND, floor: FLOOR, is_nan: IS_NAN, is_infinite: IS_INFINITE, is_finite: IS_FINITE, real: REAL, imag: IMAG);
    comparisons!(equals: EQUAL, greater: GREATER, at_least: AT_LEAST, less: LESS, at_most: AT_MOST);

    /// Returns `number - self`.
    pub fn subtracted_from(&self, number: impl Into<Operand>) -> Result<Self> {
        binary(&SUBTRACT, self.clone(), ReceiverSide::Right, &number.into())
    }

    /// Returns `self % divisor` for integers of one type, where the divisor is known to hold no 0. That saves the wait
    /// for the check.
    pub fn modulo_unchecked(&self, divisor: &Self) -> Result<Self> {
        defer(
            &self.engine,
            apply(&self.engine, &MODULO.operation, self.dtype(), [self.term()?, divisor.term()?])?,
        )
    }

    pub fn reciprocal(&self) -> Result<Self> {
        binary(&DIVIDE, self.clone(), ReceiverSide::Right, &1.into())
    }

    /// Returns the squares of the absolute values.
    pub fn abs_squared(&self) -> Result<Self> {
        if self.dtype().is_complex() { self.abs()?.power(2) } else { self.power(2) }
    }

    /// Returns the complex conjugate, which for a real array is the array itself.
    pub fn conj(&self) -> Result<Self> {
        if self.dtype().is_complex() { unary(&CONJ, self) } else { Ok(self.clone()) }
    }

    /// NumPy's `where`: returns `chosen` where this mask is set, and `other` elsewhere.
    pub fn choose(&self, chosen: impl Into<Operand>, other: impl Into<Operand>) -> Result<Self> {
        choose::choose(self, &chosen.into(), &other.into())
    }

    pub fn clamp(&self, min: impl Into<Operand>, max: impl Into<Operand>) -> Result<Self> {
        choose::clamp(self, Some(min.into()), Some(max.into()))
    }

    /// Interpolates linearly: `self * complement + stop * weight`. `complement` is `1 - weight`, which the caller may
    /// know more exactly than a subtraction would give it. All four are floats.
    pub fn lerp(&self, stop: &Self, weight: &Self, complement: &Self) -> Result<Self> {
        let operands = [self.term()?, stop.term()?, weight.term()?, complement.term()?];
        let dtype = [stop, weight].into_iter().map(Self::dtype).fold(self.dtype(), dtype::upcast);
        defer(&self.engine, apply(&self.engine, &LERP, dtype, operands)?)
    }

    /// Returns the matrix product.
    pub fn dot(&self, other: &Self) -> Result<Self> {
        matmul::dot_in_pieces(self, other, matmul::types_for(self, &other.into()))?.into_array()
    }

    /// Returns the array itself if it has the type `dtype`, and otherwise a converted copy.
    pub fn cast(&self, dtype: DType) -> Result<Self> {
        if self.dtype() == dtype { Ok(self.clone()) } else { elementwise::astype(self, dtype) }
    }

    /// Converts to the widest float type that the device has, or the widest complex type for a complex array.
    pub fn widened(&self) -> Result<Self> {
        self.cast(self.engine.widest(self.dtype()))
    }

    /// Returns the float type in which statistics of this array are computed. It is never `:half`.
    pub fn float_type(&self) -> DType {
        dtype::compute_type(self.engine.summary_type(self.dtype()))
    }

    /// Converts to [`Self::float_type`].
    pub fn as_floats(&self) -> Result<Self> {
        self.cast(self.float_type())
    }

    /// Converts a result that was computed in floats back to `:half` if `original` has that type, and otherwise returns
    /// it unchanged.
    pub fn cast_half_like(&self, original: &Self) -> Result<Self> {
        if original.dtype() == DType::Half { self.cast(DType::Half) } else { Ok(self.clone()) }
    }

    /// Enqueues the array's pending work, and returns the array. Later operations then read it from its buffer instead
    /// of fusing that work.
    pub fn materialized(self) -> Result<Self> {
        self.compute().map(|()| self)
    }
}
