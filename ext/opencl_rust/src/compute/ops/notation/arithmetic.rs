//! Operators, functions and conversions.

use crate::compute::arrays::{Array, apply, defer};
use crate::compute::error::Result;
use crate::compute::model::methods::*;
use crate::compute::model::{DType, Operation, dtype};
use crate::compute::ops::elementwise::{self, Side, binary, choose, compare, unary};
use crate::compute::ops::matmul;
use crate::compute::ops::operand::Operand;

/// So far from `$a` towards `$b`: the share `$2`, with the share `$3` to go. At a share of 0 it is `$a`, whatever `$b` is.
static BETWEEN: Operation =
    Operation::new("between", "$2 == 0 || ($a == $b && $2 == $2) ? $a : $a * ($P)$3 + $b * ($P)$2")
        .complex("$2 == 0 || (all($a == $b) && $2 == $2) ? $a : $a * ($P)$3 + $b * ($P)$2");

macro_rules! binary_methods {
    ($($name:ident: $method:ident),+) => {$(
        pub fn $name(&self, other: impl Into<Operand>) -> Result<Self> {
            binary(&$method, self.clone(), Side::Left, &other.into())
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

    /// `number - self`
    pub fn taken_from(&self, number: impl Into<Operand>) -> Result<Self> {
        binary(&SUBTRACT, self.clone(), Side::Right, &number.into())
    }

    /// Of integers, by a `divisor` of their type that is known to have no 0. It spares the wait for that check.
    pub fn remainder_of_nonzero(&self, divisor: &Self) -> Result<Self> {
        defer(
            &self.engine,
            apply(&self.engine, &MODULO.operation, self.dtype(), [self.term()?, divisor.term()?])?,
        )
    }

    pub fn reciprocal(&self) -> Result<Self> {
        binary(&DIVIDE, self.clone(), Side::Right, &1.into())
    }

    /// The squares of the absolute values.
    pub fn abs_squared(&self) -> Result<Self> {
        if self.dtype().is_complex() { self.abs()?.power(2) } else { self.power(2) }
    }

    /// A real array is its own conjugate.
    pub fn conj(&self) -> Result<Self> {
        if self.dtype().is_complex() { unary(&CONJ, self) } else { Ok(self.clone()) }
    }

    /// `chosen` where this mask is set, and `other` elsewhere.
    pub fn choose(&self, chosen: impl Into<Operand>, other: impl Into<Operand>) -> Result<Self> {
        choose::choose(self, &chosen.into(), &other.into())
    }

    pub fn clamp(&self, least: impl Into<Operand>, most: impl Into<Operand>) -> Result<Self> {
        choose::clamp(self, Some(least.into()), Some(most.into()))
    }

    /// The points at this `share` of the way to `stop`, with the `rest` of it to go. All are floats.
    pub fn towards(&self, stop: &Self, share: &Self, rest: &Self) -> Result<Self> {
        let operands = [self.term()?, stop.term()?, share.term()?, rest.term()?];
        let dtype = [stop, share].into_iter().map(Self::dtype).fold(self.dtype(), dtype::upcast);
        defer(&self.engine, apply(&self.engine, &BETWEEN, dtype, operands)?)
    }

    /// The product of matrices.
    pub fn dot(&self, other: &Self) -> Result<Self> {
        matmul::dot_in_pieces(self, other, matmul::types_for(self, &other.into()))?.into_array()
    }

    /// Itself if it has that type, and else a copy.
    pub fn cast(&self, dtype: DType) -> Result<Self> {
        if self.dtype() == dtype { Ok(self.clone()) } else { elementwise::astype(self, dtype) }
    }

    /// In the most exact floats that the device has.
    pub fn widened(&self) -> Result<Self> {
        self.cast(self.engine.widest(self.dtype()))
    }

    /// The type of floats that hold its elements well, and that can be computed in.
    pub fn float_type(&self) -> DType {
        dtype::computed(self.engine.summary_type(self.dtype()))
    }

    pub fn as_floats(&self) -> Result<Self> {
        self.cast(self.float_type())
    }

    /// A result that has been worked out in floats, as halves if `original` has those.
    pub fn as_precise_as(&self, original: &Self) -> Result<Self> {
        if original.dtype() == DType::Half { self.cast(DType::Half) } else { Ok(self.clone()) }
    }

    /// Itself, once its pending work has been enqueued.
    pub fn stored(self) -> Result<Self> {
        self.compute().map(|()| self)
    }
}
