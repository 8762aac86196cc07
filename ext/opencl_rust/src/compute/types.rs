//! The element types of arrays, and which type an operation on two gives.

use super::prelude::*;
use Scalar::*;

pub fn all() -> impl Iterator<Item = Scalar> {
    Scalar::ALL.iter().copied().filter(|scalar| *scalar != Half)
}

/// Reads `:float` and its kin.
pub fn named(name: Value) -> Result<Scalar> {
    let text = String::from_utf8_lossy(&values::name(name, "the type")?).into_owned();
    match all().find(|scalar| scalar.name() == text) {
        Some(scalar) => Ok(scalar),
        None => {
            let known: Vec<_> = all().map(|scalar| format!(":{}", scalar.name())).collect();
            raise!(
                exception_arg_error,
                "unknown type {}; the types are {}",
                name.inspect(),
                known.join(", ")
            )
        }
    }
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
pub fn encode(scalar: Scalar, number: Number, into: &mut [u8]) -> Result<()> {
    let overflowed = || Number::Float(f64::INFINITY.copysign(number.to_f64()));
    if scalar.encode(number, into).or_else(|| scalar.encode(overflowed(), into)).is_none() {
        raise!(
            exception_range_error,
            "{} does not fit in :{}",
            to_ruby(number).inspect(),
            scalar.name()
        );
    }
    Ok(())
}

pub fn argument(scalar: Scalar, number: Number) -> Result<Arg> {
    let mut bytes = smallvec::smallvec![0; scalar.size()];
    encode(scalar, number, &mut bytes).map(|()| Arg::Bytes(bytes))
}

pub fn required_number(given: Value, name: &str) -> Result<Number> {
    match plain_number(given)? {
        Some(number) => Ok(number),
        None => {
            raise!(exception_type_error, "{name} must be a number, not {}", values::describe(given))
        }
    }
}

#[inline]
pub fn to_ruby(number: Number) -> Value {
    match number {
        Number::Int(whole) => {
            i64::try_from(whole).map_or_else(|_| values::to_ruby(whole), values::to_ruby)
        }
        Number::Float(float) => values::to_ruby(float),
    }
}

/// OpenCL C that converts `text`, of type `from`. A float is cut towards 0 and saturates; NaN gives 0.
pub fn convert(text: &str, from: Scalar, to: Scalar) -> String {
    match from.is_float() && !to.is_float() {
        true => format!("(({text}) != ({text}) ? 0 : convert_{}_sat({text}))", to.name()),
        false => format!("({})({text})", to.name()),
    }
}
