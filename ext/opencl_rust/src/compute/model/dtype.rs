//! The element types of arrays: their names in OpenCL C and NumPy, their promotion rules, and the encoding of Ruby
//! numbers as elements. A mask is an array of `Bool`.

use crate::cl::base::Number;
pub use crate::cl::base::scalar::Scalar as DType;
use crate::cl::base::scalar::Scalar::{
    Bool, Complex, DoubleComplex, Float, Half, Int, Long, UChar, UInt, ULong, UShort,
};
use crate::compute::model::Checked;
use crate::compute::model::fault::fault;

/// One row of the table of types.
struct TypeInfo {
    dtype: DType,
    /// The type that holds a value in OpenCL C.
    c_type: &'static str,
    /// NumPy's type code, such as `f4`.
    npy: &'static str,
    /// The result type of a sum over this type.
    sum_type: DType,
    /// The promoted type of an operation between this type and each other, in the order of the rows.
    promoted: [DType; TYPE_COUNT],
}

const TYPE_COUNT: usize = 14;

/// The table of types, in the order of [`DType`]. Two types promote to the smallest that holds both, with two limits:
/// integers stop at `:long`, and no integer widens a `:float`. `codegen/complex.cl` defines the complex types in C.
#[rustfmt::skip]
static TYPES: [TypeInfo; TYPE_COUNT] = {
    use DType::{
        Bool as B, Char as I8, UChar as U8, Short as I16, UShort as U16, Int as I32, UInt as U32, Long as I64,
        ULong as U64, Half as F16, Float as F32, Double as F64, Complex as C32, DoubleComplex as C64,
    };
    const COMPLEX: &str = "opencl_rust_complex";
    const COMPLEX64: &str = "opencl_rust_double_complex";
    const fn row(dtype: DType, c_type: &'static str, npy: &'static str, sum_type: DType, promoted: [DType; TYPE_COUNT]) -> TypeInfo {
        TypeInfo { dtype, c_type, npy, sum_type, promoted }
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

fn info(dtype: DType) -> &'static TypeInfo {
    &TYPES[dtype as usize]
}

pub fn all() -> impl Iterator<Item = DType> {
    TYPES.iter().map(|info| info.dtype)
}

/// The OpenCL C type of a variable that holds a value of `dtype`. For a half that is `float`.
pub fn c_type(dtype: DType) -> &'static str {
    info(dtype).c_type
}

/// NumPy's code for a type, such as `f4`.
pub fn npy_code(dtype: DType) -> &'static str {
    info(dtype).npy
}

/// The OpenCL C type of an element in memory, for declaring pointers.
pub fn c_storage_type(dtype: DType) -> &'static str {
    if dtype == Half { "half" } else { c_type(dtype) }
}

/// An unsigned OpenCL C type of the same size as `dtype`, for copying an element's bits unchanged.
pub fn c_bits_type(dtype: DType) -> &'static str {
    if dtype == DoubleComplex { "ulong2" } else { unsigned(dtype.size()).name() }
}

/// Fails if `dtype` is complex, since `method` needs ordered numbers.
pub fn must_be_real(method: &str, dtype: DType) -> Checked<()> {
    if dtype.is_complex() {
        fault!(Type, "{method} takes real numbers, not :{}; use abs, real or imag", dtype.name());
    }
    Ok(())
}

/// The type that arithmetic on `dtype` is done in: `Float` for `Half`, and otherwise `dtype` itself.
pub fn compute_type(dtype: DType) -> DType {
    if dtype == Half { Float } else { dtype }
}

/// Whether `dtype` has negative values, as all floating-point types do.
pub fn is_signed(dtype: DType) -> bool {
    dtype.limits().is_none_or(|(min, _)| min < 0)
}

/// The unsigned type of `size` bytes.
pub fn unsigned(size: usize) -> DType {
    [UChar, UShort, UInt].into_iter().find(|dtype| dtype.size() == size).unwrap_or(ULong)
}

/// The type that integer arithmetic is done in so that it wraps: unsigned, and of at least 32 bits, since overflow of a
/// signed type is undefined in C. Floating-point types are returned unchanged.
pub fn wrapping_type(dtype: DType) -> DType {
    if dtype.is_float() { dtype } else { unsigned(dtype.size().max(4)) }
}

/// The promoted type of an operation on two arrays, as NumPy's `promote_types`.
pub fn upcast(one: DType, other: DType) -> DType {
    info(one).promoted[other as usize]
}

/// The promoted type of an operation between an array of `dtype` and a Ruby number. Only the number's kind (integer,
/// float or complex) counts, unless the array is a mask.
pub fn upcast_with_number(dtype: DType, number: Number) -> DType {
    match number {
        Number::Int(_) if dtype == Bool => of_number(number),
        Number::Int(_) => dtype,
        Number::Float(_) => floating(dtype),
        Number::Complex(..) => upcast(dtype, Complex),
    }
}

/// The type of arithmetic on `dtype`, in which masks count as integers.
pub fn numeric(dtype: DType) -> DType {
    if dtype == Bool { Int } else { dtype }
}

/// `dtype` if it is a floating-point type, real or complex, and otherwise `Float`.
pub fn floating(dtype: DType) -> DType {
    if dtype.is_float() { dtype } else { Float }
}

/// Whether `dtype` is an integer type with more digits than a `:float` has.
pub fn is_wide_integer(dtype: DType) -> bool {
    matches!(dtype, Int | UInt | Long | ULong)
}

/// Whether `dtype` represents every value of `other` exactly, as NumPy's safe `can_cast`.
pub fn can_hold(dtype: DType, other: DType) -> bool {
    match (dtype.limits(), other.limits()) {
        (Some((min, max)), Some((other_min, other_max))) => min <= other_min && other_max <= max,
        (Some(_), None) => false,
        // A floating-point type has more digits than an integer of half its size.
        (None, Some(_)) => other.size() < dtype.part().size(),
        (None, None) => upcast(dtype, other) == dtype,
    }
}

/// Whether a conversion must saturate: it truncates floats to integers, which C leaves undefined out of range.
pub fn saturates(from: DType, to: DType) -> bool {
    from.is_float() && !to.is_float() && to != Bool
}

/// Whether a `:float` can stand for `number`: an Integer must be exact, and a Float must neither overflow nor
/// underflow.
#[inline]
pub fn fits_a_float(number: Number) -> bool {
    let keeps_digits = |part: f64| part == 0.0 || !part.is_finite() || (part as f32).is_normal();
    match number {
        Number::Int(whole) => {
            whole.unsigned_abs() <= 1 << f32::MANTISSA_DIGITS || whole as f32 as i128 == whole
        }
        _ => number.parts().into_iter().all(keeps_digits),
    }
}

/// The largest finite value of a floating-point type, or of each part of a complex type.
pub fn max_finite(dtype: DType) -> f64 {
    match dtype.part() {
        Half => half::f16::MAX.into(),
        Float => f32::MAX.into(),
        _ => f64::MAX,
    }
}

/// The machine epsilon of a floating-point type, real or complex: the distance from 1 to the next number.
pub fn epsilon(dtype: DType) -> f64 {
    match dtype.part() {
        Half => half::f16::EPSILON.into(),
        Float => f32::EPSILON.into(),
        _ => f64::EPSILON,
    }
}

/// A real `number` rounded as `dtype` stores it. `None` if it does not fit.
pub fn nearest(dtype: DType, number: Number) -> Option<Number> {
    let mut bytes = [0; 8];
    dtype.encode(number, &mut bytes)?;
    dtype.decode(&bytes)
}

/// Encodes a float or complex `number` as `astype` converts it: integers saturate, and floats overflow to infinity.
pub fn cast(dtype: DType, number: Number, into: &mut [u8]) -> Checked<()> {
    let or_infinity = |part: f64| match nearest(dtype.part(), Number::Float(part)) {
        Some(_) => part,
        None => f64::INFINITY.copysign(part),
    };
    let converted = match (dtype.limits(), number.parts()) {
        (_, parts) if dtype == Bool => Number::Int((parts != [0.0; 2]).into()),
        (Some((min, max)), [real, _]) => Number::Int((real as i128).clamp(min, max)),
        (None, [real, imaginary]) => Number::Complex(or_infinity(real), or_infinity(imaginary)),
    };
    encode(dtype, converted, into)
}

/// The result type of a sum over `dtype`.
pub fn sum_type(dtype: DType) -> DType {
    info(dtype).sum_type
}

/// The type of a Ruby number when no array gives it one: the first of `Int`, `Long` and `ULong` that holds an Integer,
/// and single precision for other numbers.
pub fn of_number(number: Number) -> DType {
    match number {
        Number::Float(_) => Float,
        Number::Complex(..) => Complex,
        Number::Int(whole) if i32::try_from(whole).is_ok() => Int,
        Number::Int(whole) if whole <= i64::MAX.into() => Long,
        Number::Int(_) => ULong,
    }
}

/// The integer type for indices into `size` elements.
pub fn index_type(size: usize) -> DType {
    of_number(Number::Int(size as i128))
}

/// Writes `number` as the bytes of one element, or fails with a RangeError if it does not fit. Floats may round.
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

/// [`encode`] where the type or the number is complex.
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

/// Formats a number for an error message.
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
        for (index, one) in all().enumerate() {
            assert_eq!(one as usize, index);
            all().for_each(|other| assert_eq!(upcast(one, other), upcast(other, one)));
        }
    }

    #[test]
    fn two_integer_types_give_the_smallest_that_holds_both_or_else_long() {
        let integers = || all().filter_map(|dtype| Some((dtype, dtype.limits()?)));
        for (one, (min, max)) in integers() {
            for (other, (other_min, other_max)) in integers() {
                let holding = integers().find(|(_, (from, to))| {
                    *from <= min.min(other_min) && max.max(other_max) <= *to
                });
                assert_eq!(upcast(one, other), holding.map_or(Long, |(dtype, _)| dtype));
            }
        }
    }
}
