//! The element types of arrays, and which type an operation on two gives.

use crate::cl::scalar::Scalar::{
    Char, Double, Float, Half, Int, Long, Short, UChar, UInt, ULong, UShort,
};
use crate::cl::scalar::{Number, Scalar};
use crate::compute::model::fault::{Checked, fault};

pub fn all() -> impl Iterator<Item = Scalar> {
    Scalar::ALL.iter().copied().filter(|scalar| *scalar != Half)
}

pub fn is_signed(scalar: Scalar) -> bool {
    scalar.limits().is_none_or(|(least, _)| least < 0)
}

/// The unsigned type of `size` bytes.
pub fn unsigned(size: usize) -> Scalar {
    [UChar, UShort, UInt].into_iter().find(|scalar| scalar.size() == size).unwrap_or(ULong)
}

/// The type that integer arithmetic is done in, so that it wraps: overflow of a signed type is undefined.
pub fn wrapping(scalar: Scalar) -> Scalar {
    if scalar.is_float() { scalar } else { unsigned(scalar.size().max(4)) }
}

/// As in Numo: the later type wins, but a signed type keeps its sign.
pub fn upcast(one: Scalar, other: Scalar) -> Scalar {
    match (one.min(other), one.max(other)) {
        (Char, UChar) => Char,
        (Char, UShort) | (Short | Int, UInt) => Int,
        (Short, UShort) => Short,
        (Char, UInt) | (Char | Short | Int | Long, ULong) => Long,
        (_, later) => later,
    }
}

/// The type that an array takes on beside a Ruby number.
pub fn beside(scalar: Scalar, number: Number) -> Scalar {
    if matches!(number, Number::Float(_)) { floating(scalar) } else { scalar }
}

pub fn floating(scalar: Scalar) -> Scalar {
    scalar.max(Float)
}

/// The type of a sum.
pub fn total(scalar: Scalar) -> Scalar {
    match scalar {
        Float | Double => scalar,
        _ if is_signed(scalar) => Long,
        _ => ULong,
    }
}

/// The type that a Ruby number has on its own.
pub fn natural(number: Number) -> Scalar {
    match number {
        Number::Float(_) => Float,
        Number::Int(whole) if i32::try_from(whole).is_ok() => Int,
        Number::Int(whole) if whole <= i64::MAX.into() => Long,
        Number::Int(_) => ULong,
    }
}

/// The type of places in, and counts of, `size` elements.
pub fn index(size: usize) -> Scalar {
    natural(Number::Int(size as i128))
}

/// Writes a number as an element. One too large for a float type becomes an infinity.
#[inline]
pub fn encode(scalar: Scalar, number: Number, into: &mut [u8]) -> Checked<()> {
    let overflowed = || Number::Float(f64::INFINITY.copysign(number.to_f64()));
    if scalar.encode(number, into).or_else(|| scalar.encode(overflowed(), into)).is_none() {
        fault!(Range, "{} does not fit in :{}", show(number), scalar.name());
    }
    Ok(())
}

fn show(number: Number) -> String {
    match number {
        Number::Int(whole) => whole.to_string(),
        Number::Float(float) => format!("{float:?}").replace("inf", "Infinity"),
    }
}
