//! The element types of arrays, and which type an operation on two gives.

use crate::cl::scalar::Scalar::{
    Char, Complex, Double, DoubleComplex, Float, Half, Int, Long, Short, UChar, UInt, ULong, UShort,
};
use crate::cl::scalar::{Number, Scalar};
use crate::compute::model::fault::{Checked, fault};

pub fn all() -> impl Iterator<Item = Scalar> {
    Scalar::ALL.iter().copied().chain([Complex, DoubleComplex])
}

/// The type that holds a value in OpenCL C. `kernels/complex.cl` defines the complex ones.
pub fn in_c(scalar: Scalar) -> &'static str {
    match scalar {
        Half => "float",
        Complex => "opencl_rust_complex",
        DoubleComplex => "opencl_rust_double_complex",
        _ => scalar.name(),
    }
}

/// The type that pointers to elements have in OpenCL C.
pub fn stored_in_c(scalar: Scalar) -> &'static str {
    if scalar == Half { "half" } else { in_c(scalar) }
}

/// A type of OpenCL C that moves an element without looking at it.
pub fn bits_in_c(scalar: Scalar) -> &'static str {
    if scalar == DoubleComplex { "ulong2" } else { unsigned(scalar.size()).name() }
}

/// Refuses complex numbers for `method`, which needs an order.
pub fn must_be_real(method: &str, scalar: Scalar) -> Checked<()> {
    if scalar.is_complex() {
        fault!(Type, "{method} takes real numbers, not :{}; use abs, real or imag", scalar.name());
    }
    Ok(())
}

/// The type that a half is computed in. Any other is its own.
pub fn computed(scalar: Scalar) -> Scalar {
    if scalar == Half { Float } else { scalar }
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

/// As in Numo: the later type wins, but a signed type keeps its sign. A half holds only bytes.
pub fn upcast(one: Scalar, other: Scalar) -> Scalar {
    match (one.min(other), one.max(other)) {
        (Char, UChar) => Char,
        (Char, UShort) | (Short | Int, UInt) => Int,
        (Short, UShort) => Short,
        (Char, UInt) | (Char | Short | Int | Long, ULong) => Long,
        (Short | UShort | Int | UInt | Long | ULong, Half) => Float,
        (Double, Complex) => DoubleComplex,
        (_, later) => later,
    }
}

/// The type that an array takes on beside a Ruby number.
pub fn beside(scalar: Scalar, number: Number) -> Scalar {
    match number {
        Number::Int(_) => scalar,
        Number::Float(_) => floating(scalar),
        Number::Complex(..) => upcast(scalar, Complex),
    }
}

pub fn floating(scalar: Scalar) -> Scalar {
    if scalar.is_float() { scalar } else { Float }
}

/// The type of a sum.
pub fn total(scalar: Scalar) -> Scalar {
    match scalar {
        _ if scalar.is_float() => scalar,
        _ if is_signed(scalar) => Long,
        _ => ULong,
    }
}

/// The type that a Ruby number has on its own.
pub fn natural(number: Number) -> Scalar {
    match number {
        Number::Float(_) => Float,
        Number::Complex(..) => Complex,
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
    if scalar.is_complex() || matches!(number, Number::Complex(..)) {
        return encode_parts(scalar, number, into);
    }
    let overflowed = || Number::Float(f64::INFINITY.copysign(number.to_f64()));
    if scalar.encode(number, into).or_else(|| scalar.encode(overflowed(), into)).is_none() {
        fault!(Range, "{} does not fit in :{}", show(number), scalar.name());
    }
    Ok(())
}

#[inline(never)]
fn encode_parts(scalar: Scalar, number: Number, into: &mut [u8]) -> Checked<()> {
    let [real, imaginary] = number.parts();
    let part = scalar.part();
    if scalar.is_complex() {
        encode(part, Number::Float(imaginary), into.get_mut(part.size()..).unwrap_or_default())?;
    } else if imaginary != 0.0 {
        fault!(Range, "{} does not fit in :{}", show(number), scalar.name());
    }
    encode(part, Number::Float(real), into)
}

/// The number with the fewest digits that is stored as the same element: 0.1 for 0.10000000149011612.
pub fn shortest(scalar: Scalar, number: Number) -> Number {
    let part = scalar.part();
    let shorten = |exact: f64| {
        let stored = |float: f64| {
            let mut bytes = [0; 8];
            part.encode(Number::Float(float), &mut bytes).map(|()| bytes)
        };
        let mut candidates = (0..17).filter_map(|digits| format!("{exact:.digits$e}").parse().ok());
        candidates.find(|candidate| stored(*candidate) == stored(exact)).unwrap_or(exact)
    };
    match number {
        Number::Int(_) => number,
        Number::Float(float) => Number::Float(shorten(float)),
        Number::Complex(real, imaginary) => Number::Complex(shorten(real), shorten(imaginary)),
    }
}

fn show(number: Number) -> String {
    match number {
        Number::Int(whole) => whole.to_string(),
        Number::Float(float) => format!("{float:?}").replace("inf", "Infinity"),
        Number::Complex(real, imaginary) => format!("({real:?}{imaginary:+?}i)"),
    }
}
