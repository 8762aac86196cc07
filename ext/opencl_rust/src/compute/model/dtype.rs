//! The element types of arrays, and which type an operation on two gives.

use crate::cl::base::Number;
pub use crate::cl::base::scalar::Scalar as DType;
use crate::cl::base::scalar::Scalar::{
    Bool, Complex, DoubleComplex, Float, Half, Int, Long, UChar, UInt, ULong, UShort,
};
use crate::compute::model::Checked;
use crate::compute::model::fault::fault;

struct Row {
    dtype: DType,
    /// The type that holds a value in OpenCL C.
    in_c: &'static str,
    /// NumPy's code for it.
    npy: &'static str,
    /// The type of a sum.
    total: DType,
    /// The type of an operation with each of the types, in the order of the rows.
    with: [DType; COUNT],
}

const COUNT: usize = 14;

/// The types, in the order of [`DType`]. Two types give the smallest that holds both, with two limits: integers stop
/// at `:long`, and no integer widens a `:float`. `complex.cl` defines the complex types of C.
#[rustfmt::skip]
static TYPES: [Row; COUNT] = {
    use DType::{
        Bool as B, Char as I8, UChar as U8, Short as I16, UShort as U16, Int as I32, UInt as U32, Long as I64,
        ULong as U64, Half as F16, Float as F32, Double as F64, Complex as C32, DoubleComplex as C64,
    };
    const COMPLEX: &str = "opencl_rust_complex";
    const COMPLEX64: &str = "opencl_rust_double_complex";
    const fn row(dtype: DType, in_c: &'static str, npy: &'static str, total: DType, with: [DType; COUNT]) -> Row {
        Row { dtype, in_c, npy, total, with }
    }
    [
        //       in C       npy    sum   B    I8   U8   I16  U16  I32  U32  I64  U64  F16  F32  F64  C32  C64
        row(B,   "uchar",   "b1",  I64, [B,   I8,  U8,  I16, U16, I32, U32, I64, U64, F16, F32, F64, C32, C64]),
        row(I8,  "char",    "i1",  I64, [I8,  I8,  I16, I16, I32, I32, I64, I64, I64, F16, F32, F64, C32, C64]),
        row(U8,  "uchar",   "u1",  U64, [U8,  I16, U8,  I16, U16, I32, U32, I64, U64, F16, F32, F64, C32, C64]),
        row(I16, "short",   "i2",  I64, [I16, I16, I16, I16, I32, I32, I64, I64, I64, F32, F32, F64, C32, C64]),
        row(U16, "ushort",  "u2",  U64, [U16, I32, U16, I32, U16, I32, U32, I64, U64, F32, F32, F64, C32, C64]),
        row(I32, "int",     "i4",  I64, [I32, I32, I32, I32, I32, I32, I64, I64, I64, F32, F32, F64, C32, C64]),
        row(U32, "uint",    "u4",  U64, [U32, I64, U32, I64, U32, I64, U32, I64, U64, F32, F32, F64, C32, C64]),
        row(I64, "long",    "i8",  I64, [I64, I64, I64, I64, I64, I64, I64, I64, I64, F32, F32, F64, C32, C64]),
        row(U64, "ulong",   "u8",  U64, [U64, I64, U64, I64, U64, I64, U64, I64, U64, F32, F32, F64, C32, C64]),
        row(F16, "float",   "f2",  F16, [F16, F16, F16, F32, F32, F32, F32, F32, F32, F16, F32, F64, C32, C64]),
        row(F32, "float",   "f4",  F32, [F32, F32, F32, F32, F32, F32, F32, F32, F32, F32, F32, F64, C32, C64]),
        row(F64, "double",  "f8",  F64, [F64, F64, F64, F64, F64, F64, F64, F64, F64, F64, F64, F64, C64, C64]),
        row(C32, COMPLEX,   "c8",  C32, [C32, C32, C32, C32, C32, C32, C32, C32, C32, C32, C32, C64, C32, C64]),
        row(C64, COMPLEX64, "c16", C64, [C64, C64, C64, C64, C64, C64, C64, C64, C64, C64, C64, C64, C64, C64]),
    ]
};

fn row(dtype: DType) -> &'static Row {
    &TYPES[dtype as usize]
}

pub fn all() -> impl Iterator<Item = DType> {
    TYPES.iter().map(|row| row.dtype)
}

/// The type that holds a value in OpenCL C.
pub fn in_c(dtype: DType) -> &'static str {
    row(dtype).in_c
}

/// NumPy's code for a type, such as `f4`.
pub fn in_npy(dtype: DType) -> &'static str {
    row(dtype).npy
}

/// The type that pointers to elements have in OpenCL C.
pub fn stored_in_c(dtype: DType) -> &'static str {
    if dtype == Half { "half" } else { in_c(dtype) }
}

/// A type of OpenCL C that moves an element without looking at it.
pub fn bits_in_c(dtype: DType) -> &'static str {
    if dtype == DoubleComplex { "ulong2" } else { unsigned(dtype.size()).name() }
}

/// Refuses complex numbers for `method`, which needs an order.
pub fn must_be_real(method: &str, dtype: DType) -> Checked<()> {
    if dtype.is_complex() {
        fault!(Type, "{method} takes real numbers, not :{}; use abs, real or imag", dtype.name());
    }
    Ok(())
}

/// The type that a half is computed in. Any other is its own.
pub fn computed(dtype: DType) -> DType {
    if dtype == Half { Float } else { dtype }
}

pub fn is_signed(dtype: DType) -> bool {
    dtype.limits().is_none_or(|(least, _)| least < 0)
}

/// The unsigned type of `size` bytes.
pub fn unsigned(size: usize) -> DType {
    [UChar, UShort, UInt].into_iter().find(|dtype| dtype.size() == size).unwrap_or(ULong)
}

/// The type that integer arithmetic is done in, so that it wraps: overflow of a signed type is undefined.
pub fn wrapping(dtype: DType) -> DType {
    if dtype.is_float() { dtype } else { unsigned(dtype.size().max(4)) }
}

/// The type of an operation on two arrays.
pub fn upcast(one: DType, other: DType) -> DType {
    row(one).with[other as usize]
}

/// The type that an array takes on beside a Ruby number.
pub fn beside(dtype: DType, number: Number) -> DType {
    match number {
        Number::Int(_) if dtype == Bool => natural(number),
        Number::Int(_) => dtype,
        Number::Float(_) => floating(dtype),
        Number::Complex(..) => upcast(dtype, Complex),
    }
}

/// The type of arithmetic on `dtype`, in which masks count as integers.
pub fn numeric(dtype: DType) -> DType {
    if dtype == Bool { Int } else { dtype }
}

pub fn floating(dtype: DType) -> DType {
    if dtype.is_float() { dtype } else { Float }
}

/// Whether it is an integer type that has more digits than a `:float`.
pub fn is_wide_integer(dtype: DType) -> bool {
    matches!(dtype, Int | UInt | Long | ULong)
}

/// Whether every value of `other` is one of `dtype`.
pub fn holds(dtype: DType, other: DType) -> bool {
    match (dtype.limits(), other.limits()) {
        (Some((least, most)), Some((lowest, highest))) => least <= lowest && highest <= most,
        (Some(_), None) => false,
        // A float has more digits than the integers of half its size.
        (None, Some(_)) => other.size() < dtype.part().size(),
        (None, None) => upcast(dtype, other) == dtype,
    }
}

/// Whether converting to `to` cuts floats to integers, which C leaves undefined past their limits.
pub fn saturates(from: DType, to: DType) -> bool {
    from.is_float() && !to.is_float() && to != Bool
}

/// Whether a `:float` stands for the number: an Integer exactly, and a Float with all the digits that it has.
#[inline]
pub fn suits_a_float(number: Number) -> bool {
    let keeps_digits = |part: f64| part == 0.0 || !part.is_finite() || (part as f32).is_normal();
    match number {
        Number::Int(whole) => {
            whole.unsigned_abs() <= 1 << f32::MANTISSA_DIGITS || whole as f32 as i128 == whole
        }
        _ => number.parts().into_iter().all(keeps_digits),
    }
}

/// The largest finite number of a type that is made of floats.
pub fn largest(dtype: DType) -> f64 {
    match dtype.part() {
        Half => half::f16::MAX.into(),
        Float => f32::MAX.into(),
        _ => f64::MAX,
    }
}

/// The distance from 1 to the next number, in a type that is made of floats.
pub fn epsilon(dtype: DType) -> f64 {
    match dtype.part() {
        Half => half::f16::EPSILON.into(),
        Float => f32::EPSILON.into(),
        _ => f64::EPSILON,
    }
}

/// The element that a real number is stored as, if it fits.
pub fn nearest(dtype: DType, number: Number) -> Option<Number> {
    let mut bytes = [0; 8];
    dtype.encode(number, &mut bytes)?;
    dtype.decode(&bytes)
}

/// Writes what `astype` makes of a number that is made of floats.
pub fn cast(dtype: DType, number: Number, into: &mut [u8]) -> Checked<()> {
    let held = |part: f64| match nearest(dtype.part(), Number::Float(part)) {
        Some(_) => part,
        None => f64::INFINITY.copysign(part),
    };
    let converted = match (dtype.limits(), number.parts()) {
        (_, parts) if dtype == Bool => Number::Int((parts != [0.0; 2]).into()),
        (Some((least, most)), [real, _]) => Number::Int((real as i128).clamp(least, most)),
        (None, [real, imaginary]) => Number::Complex(held(real), held(imaginary)),
    };
    encode(dtype, converted, into)
}

/// The type of a sum.
pub fn total(dtype: DType) -> DType {
    row(dtype).total
}

/// The type that a Ruby number has on its own.
pub fn natural(number: Number) -> DType {
    match number {
        Number::Float(_) => Float,
        Number::Complex(..) => Complex,
        Number::Int(whole) if i32::try_from(whole).is_ok() => Int,
        Number::Int(whole) if whole <= i64::MAX.into() => Long,
        Number::Int(_) => ULong,
    }
}

/// The type of indices in `size` elements.
pub fn index(size: usize) -> DType {
    natural(Number::Int(size as i128))
}

/// Writes a number as an element, unless it does not fit. Floats may round.
#[inline]
pub fn encode(dtype: DType, number: Number, into: &mut [u8]) -> Checked<()> {
    if dtype.is_complex() || matches!(number, Number::Complex(..)) {
        return encode_parts(dtype, number, into);
    }
    if dtype.encode(number, into).is_none() {
        fault!(Range, "{} does not fit in :{}", show(number), dtype.name());
    }
    Ok(())
}

#[inline(never)]
fn encode_parts(dtype: DType, number: Number, into: &mut [u8]) -> Checked<()> {
    let [real, imaginary] = number.parts();
    let part = dtype.part();
    if dtype.is_complex() {
        encode(part, Number::Float(imaginary), into.get_mut(part.size()..).unwrap_or_default())?;
    } else if imaginary != 0.0 {
        fault!(Range, "{} does not fit in :{}", show(number), dtype.name());
    }
    encode(part, Number::Float(real), into)
}

/// The number with the fewest digits that is stored as the same element: 0.1 for 0.10000000149011612.
pub fn shortest(dtype: DType, number: Number) -> Number {
    let part = dtype.part();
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_has_the_order_of_the_types_and_is_symmetric() {
        for (place, one) in all().enumerate() {
            assert_eq!(one as usize, place);
            all().for_each(|other| assert_eq!(upcast(one, other), upcast(other, one)));
        }
    }

    #[test]
    fn two_integer_types_give_the_smallest_that_holds_both_or_else_long() {
        let integers = || all().filter_map(|dtype| Some((dtype, dtype.limits()?)));
        for (one, (least, most)) in integers() {
            for (other, (lowest, highest)) in integers() {
                let holding = integers()
                    .find(|(_, (from, to))| *from <= least.min(lowest) && most.max(highest) <= *to);
                assert_eq!(upcast(one, other), holding.map_or(Long, |(dtype, _)| dtype));
            }
        }
    }
}
