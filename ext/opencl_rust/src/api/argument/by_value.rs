//! Arguments whose bytes are copied to the kernel: numbers, vectors and structs.

use crate::api::argument::numbers;
use crate::api::argument::site::{Site, WORD};
use crate::cl::base::scalar::Scalar;
use crate::cl::base::{Number, Numeric, refuse};
use crate::cl::program::{Arg, Bytes, Takes, Type, arg};
use crate::runtime::{Vector, host};
use crate::tables::errors::CL_INVALID_ARG_VALUE;
use crate::vm::base::{id, raise};
use crate::vm::host_memory::ffi;
use crate::vm::{Result, values};
use magnus::prelude::*;
use magnus::{Float, RString, Value};

/// No device takes more than this by value.
const LARGEST_VALUE: usize = 1 << 16;

/// The bytes of `count` Ruby numbers, for a scalar or a vector. `lane` gives each of them.
pub fn plain_numbers(
    site: &Site,
    value: Value,
    count: usize,
    lane: impl Fn(usize) -> Value,
) -> Result<Bytes> {
    site.must_take(Takes::Value, value)?;
    match site.declared()? {
        Type::Numeric(declared) if declared.width == count => {
            encode(site, value, declared, |index| numbers::plain_number(lane(index)))
        }
        Type::Unknown => {
            let kind = if Float::from_value(lane(0)).is_some() { "Float" } else { "Int" };
            raise!(
                exception_type_error,
                "{}: the driver does not tell this parameter's type, so {} cannot be converted. Wrap it in \
                 the class of the right type, such as OpenCL::{kind}{count}.new(...)",
                site.place(),
                values::describe(value)
            )
        }
        _ => site.wrong_kind(value),
    }
}

/// The numbers of `value`, which `lane` gives one by one, as the type `declared`.
fn encode(
    site: &Site,
    value: Value,
    declared: Numeric,
    lane: impl Fn(usize) -> Result<Option<Number>>,
) -> Result<Bytes> {
    let mut bytes = arg::zeroed_bytes(declared.size());
    for (index, into) in
        bytes.chunks_exact_mut(declared.scalar.size()).take(declared.width).enumerate()
    {
        let Some(number) = lane(index)? else { return site.wrong_kind(value) };
        if declared.scalar.encode(number, into).is_some() {
            continue;
        }
        let shown = if ffi::is_struct(value)? { value.inspect() } else { values::describe(value) };
        let fault = if number.whole().is_none() && !declared.scalar.is_float() {
            "is not a whole number, so it cannot be passed as"
        } else {
            "is outside the range of"
        };
        raise!(exception_range_error, "{}: {shown} {fault} {declared}", site.place());
    }
    Ok(bytes)
}

/// An instance of a vector class. Its bits pass as they are, unless they would be read as another kind
/// of number.
pub fn vector(site: &Site, value: Value, vector: Vector) -> Result<Arg> {
    site.must_take(Takes::Value, value)?;
    let declared = site.declared()?;
    let given = vector.numeric();
    let mut bytes = arg::zeroed_bytes(given.size());
    if !vector.read(&mut bytes)? {
        refuse!(
            CL_INVALID_ARG_VALUE,
            "{}: this {} views memory that is NULL or freed",
            site.place(),
            value.class()
        );
    }
    if let Some(size) = declared_size(site, value)? {
        site.must_have_size(value, given.size(), size)?;
    }
    // Old programs pass integers of any width for each other, and for the bits of a half.
    let is_plain_bits = |scalar: Scalar| !scalar.is_float() || scalar == Scalar::Half;
    let Type::Numeric(declared) = declared else { return Ok(Arg::Bytes(bytes)) };
    if declared.scalar == given.scalar
        || (is_plain_bits(declared.scalar) && is_plain_bits(given.scalar))
    {
        return Ok(Arg::Bytes(bytes));
    }
    if declared.scalar.size() != given.scalar.size() {
        return site.wrong_kind(value);
    }
    encode(site, value, declared, |lane| {
        Ok(given.scalar.decode(&bytes[lane * given.scalar.size()..]))
    })
    .map(Arg::Bytes)
}

/// A struct, a String, or what a pointer points to.
pub fn raw_bytes(site: &Site, value: Value, mut size: Option<usize>) -> Result<Arg> {
    let is_string = RString::from_value(value).is_some();
    let is_memory = is_string || value.respond_to(id!("to_ptr"), false)? || size.is_some();
    let is_handle = value.respond_to("_expose", true)?;
    if !site.may_take(Takes::Value) || !is_memory || is_handle {
        return site.wrong_kind(value);
    }
    let wanted = declared_size(site, value)?;
    if size.is_none() && ffi::is_pointer(value)? {
        // A bare pointer has always stood for as many bytes as a pointer has.
        size = Some(wanted.unwrap_or(WORD));
    }
    // A String for a number is a mistake, unless its size says that its bytes are meant.
    if size.is_none() && is_string && matches!(site.declared()?, Type::Numeric(_)) {
        return site.wrong_kind(value);
    }
    let bytes = host::small_value(value, size, LARGEST_VALUE, &site.place())?;
    site.must_have_size(value, bytes.len(), wanted.unwrap_or(bytes.len()))?;
    Ok(Arg::Bytes(bytes))
}

/// The size of the parameter's type, if that is known. `value` is refused for one that takes no bytes.
fn declared_size(site: &Site, value: Value) -> Result<Option<usize>> {
    match site.declared()? {
        Type::Numeric(numeric) => Ok(Some(numeric.size())),
        Type::Record { size, .. } => Ok(Some(size)),
        Type::Sampler => site.wrong_kind(value),
        Type::Unknown => Ok(None),
    }
}
