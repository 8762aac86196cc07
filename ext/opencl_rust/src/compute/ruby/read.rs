//! Converts Ruby arguments to element types, shapes, axes and numbers, and converts numbers back to Ruby values.

use crate::api::argument::numbers::{immediate, plain_number};
use crate::api::convert::arguments;
use crate::cl::base::Number;
use crate::compute::model::{DType, Shape, dtype, shape};
use crate::compute::ops::reduce::{Axes, Reduced};
use crate::vm::base::raise;
use crate::vm::{Result, values};
use magnus::prelude::*;
use magnus::{IntoValue, RComplex, RHash, Ruby, Symbol, Value};

/// Reads the name of an element type, such as `:float`.
pub fn element_type(name: Value) -> Result<DType> {
    let text = values::name(name, "the type")?;
    match dtype::all().find(|dtype| dtype.name().as_bytes() == text) {
        Some(dtype) => Ok(dtype),
        None => {
            let known: Vec<_> = dtype::all().map(|dtype| format!(":{}", dtype.name())).collect();
            raise!(
                exception_arg_error,
                "unknown type {}; the types are {}",
                name.inspect(),
                known.join(", ")
            )
        }
    }
}

/// Reads `N - 1` required arguments and an optional element type after them. A Hash in the last place can only be
/// keywords, and is refused.
pub fn arguments_and_type<const N: usize>(args: &[Value]) -> Result<([Value; N], Option<DType>)> {
    if let Some(keywords) = args.last().and_then(|last| RHash::from_value(*last)) {
        raise!(
            exception_arg_error,
            "unknown keywords {}; the type is the last argument, as in :float",
            keywords.inspect()
        );
    }
    let given = arguments::<N>(args, N - 1)?;
    Ok((given, values::optional(given[N - 1], element_type)?))
}

/// Reads an Integer, and refuses objects that merely convert to one. `name` names the argument in an error.
pub fn integer(given: Value, name: &str) -> Result<i128> {
    if !values::is_integer(given) {
        raise!(exception_type_error, "{name} must be an Integer, not {}", given.inspect());
    }
    values::integer(given, name)
}

/// Reads an option that takes one of the `known` Symbols, and returns the value that is paired with that Symbol.
pub fn choice<T: Copy>(given: Value, option: &str, known: &[(&str, T)]) -> Result<T> {
    let name = Symbol::from_value(given).map(Symbol::name).transpose()?;
    if let Some((_, meaning)) =
        known.iter().find(|(known_name, _)| Some(*known_name) == name.as_deref())
    {
        return Ok(*meaning);
    }
    let mut names = Vec::from_iter(known.iter().map(|(name, _)| format!(":{name}")));
    let last = names.pop().unwrap_or_default();
    raise!(
        exception_arg_error,
        "{option}: is {} or {last}, not {}",
        names.join(", "),
        given.inspect()
    )
}

/// Reads an Integer that is not negative. `name` names the argument in an error.
pub fn count(given: Value, name: &str) -> Result<usize> {
    if !values::is_integer(given) {
        raise!(exception_type_error, "{name} must be an Integer, not {}", values::describe(given));
    }
    match usize::try_from(values::integer(given, name)?) {
        Ok(count) => Ok(count),
        Err(_) => raise!(exception_arg_error, "{name} is negative: {}", given.inspect()),
    }
}

/// Reads a shape: one length, or an Array of lengths.
pub fn shape(given: Value) -> Result<Shape> {
    let lengths = values::leaves(given, |each| count(each, "a size in a shape"))?;
    shape::check(&lengths)?;
    Ok(lengths.into())
}

/// Reads one axis of `shape`, or an Array of axes. A negative axis counts from the end.
pub fn axis_list(given: Value, shape: &[usize]) -> Result<Vec<usize>> {
    values::leaves(given, |axis| Ok(shape::axis(values::integer(axis, "an axis")?, shape)?))
}

/// Reads the options `axis:` and `keepdims:` of a reduction.
pub fn axes(axis: Value, keepdims: Value, shape: &[usize]) -> Result<Axes> {
    let listed = values::optional(axis, |axis| axis_list(axis, shape))?;
    if listed.as_ref().is_some_and(Vec::is_empty) {
        raise!(exception_arg_error, "axis: [] names no axis; for all of them, leave it out");
    }
    Ok(Axes { listed: listed.unwrap_or_default(), are_kept: keepdims.to_bool() })
}

/// Reads one axis of `shape`. A negative axis counts from the end.
pub fn axis(given: Value, shape: &[usize]) -> Result<usize> {
    Ok(shape::axis(values::integer(given, "axis:")?, shape)?)
}

/// Reads one axis of `shape`, or nil.
pub fn optional_axis(given: Value, shape: &[usize]) -> Result<Option<usize>> {
    values::optional(given, |given| axis(given, shape))
}

/// Reads a real or complex number. Returns `None` for any other value.
#[inline]
pub fn try_number(given: Value) -> Result<Option<Number>> {
    if let Some(number) = immediate(given) {
        return Ok(Some(number));
    }
    let Some(complex) = RComplex::from_value(given) else { return plain_number(given) };
    let real = real_number(complex.real()?, "a real part")?;
    let imaginary = real_number(complex.imag()?, "an imaginary part")?;
    Ok(Some(Number::Complex(real.to_f64(), imaginary.to_f64())))
}

pub fn real_number(given: Value, name: &str) -> Result<Number> {
    if RComplex::from_value(given).is_some() {
        raise!(exception_type_error, "{name} must be a real number, not {given}");
    }
    number(given, name)
}

#[inline]
pub fn number(given: Value, name: &str) -> Result<Number> {
    match try_number(given)? {
        Some(number) => Ok(number),
        None => {
            raise!(exception_type_error, "{name} must be a number, not {}", values::describe(given))
        }
    }
}

/// Reads true or false. Returns `None` for any other value, nil included.
#[inline]
pub fn try_bool(given: Value) -> Option<bool> {
    if given.to_bool() {
        values::is_true(given).then_some(true)
    } else {
        (!given.is_nil()).then_some(false)
    }
}

impl IntoValue for Number {
    #[inline]
    fn into_value_with(self, ruby: &Ruby) -> Value {
        match self {
            Self::Complex(real, imaginary) => {
                RComplex::new(ruby.float_from_f64(real), ruby.float_from_f64(imaginary)).as_value()
            }
            Self::Int(whole) => {
                i64::try_from(whole).map_or_else(|_| values::to_ruby(whole), values::to_ruby)
            }
            Self::Float(float) => values::to_ruby(float),
        }
    }
}

impl IntoValue for Reduced {
    fn into_value_with(self, _: &Ruby) -> Value {
        match self {
            Self::Number(number) => values::to_ruby(number),
            Self::Array(array) => values::to_ruby(array),
        }
    }
}
