//! Kernel arguments whose bytes are copied to the kernel: numbers, vectors and structs.

use crate::api::argument::numbers;
use crate::api::argument::site::{POINTER_SIZE, ParamSite};
use crate::cl::base::scalar::Scalar;
use crate::cl::base::{Number, Numeric, refuse};
use crate::cl::program::{Arg, Bytes, ParamKind, Type, arg};
use crate::runtime::{Vector, host};
use crate::tables::errors::CL_INVALID_ARG_VALUE;
use crate::vm::base::{id, raise};
use crate::vm::host_memory::ffi;
use crate::vm::{Result, values};
use magnus::prelude::*;
use magnus::{Float, RString, Value};

/// No device accepts a larger argument by value.
const MAX_VALUE_BYTES: usize = 1 << 16;

/// Encodes `count` Ruby numbers as the parameter's scalar or vector type. `component` returns the number at an index.
pub fn plain_numbers(
    site: &ParamSite,
    value: Value,
    count: usize,
    component: impl Fn(usize) -> Value,
) -> Result<Bytes> {
    site.must_take(ParamKind::Value, value)?;
    match site.declared()? {
        Type::Numeric(declared) if declared.width == count => {
            encode(site, value, declared, |index| numbers::plain_number(component(index)))
        }
        Type::Unknown => {
            let kind = if Float::from_value(component(0)).is_some() { "Float" } else { "Int" };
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

/// Encodes the numbers of `value` as the type `declared`, and raises if one does not fit. `component` returns the
/// number at an index.
fn encode(
    site: &ParamSite,
    value: Value,
    declared: Numeric,
    component: impl Fn(usize) -> Result<Option<Number>>,
) -> Result<Bytes> {
    let mut bytes = arg::zeroed_bytes(declared.size());
    for (index, into) in
        bytes.chunks_exact_mut(declared.scalar.size()).take(declared.width).enumerate()
    {
        let Some(number) = component(index)? else { return site.wrong_kind(value) };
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

/// Converts an instance of a vector class, such as `OpenCL::Float4`. Its bits are passed unchanged, unless the kernel
/// would read them as another kind of number. Then each component is converted.
pub fn vector(site: &ParamSite, value: Value, vector: Vector) -> Result<Arg> {
    site.must_take(ParamKind::Value, value)?;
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
    // Programs for opencl_ruby_ffi pass integer vectors of any element size for each other, and integers for the bits
    // of halves.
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
    encode(site, value, declared, |component| {
        Ok(given.scalar.decode(&bytes[component * given.scalar.size()..]))
    })
    .map(Arg::Bytes)
}

/// Passes the bytes of a struct or a String, or the bytes that a pointer points to.
pub fn raw_bytes(site: &ParamSite, value: Value, mut size: Option<usize>) -> Result<Arg> {
    let is_string = RString::from_value(value).is_some();
    let is_memory = is_string || value.respond_to(id!("to_ptr"), false)? || size.is_some();
    let is_handle = value.respond_to("_expose", true)?;
    if !site.may_take(ParamKind::Value) || !is_memory || is_handle {
        return site.wrong_kind(value);
    }
    let wanted = declared_size(site, value)?;
    if size.is_none() && ffi::is_pointer(value)? {
        // A pointer with no size stands for as many bytes as the parameter has. If that is unknown, the size of a
        // pointer is assumed, as in opencl_ruby_ffi.
        size = Some(wanted.unwrap_or(POINTER_SIZE));
    }
    // A String for a numeric parameter is a mistake, unless an explicit size says that its bytes are meant.
    if size.is_none() && is_string && matches!(site.declared()?, Type::Numeric(_)) {
        return site.wrong_kind(value);
    }
    let bytes = host::small_value(value, size, MAX_VALUE_BYTES, &site.place())?;
    site.must_have_size(value, bytes.len(), wanted.unwrap_or(bytes.len()))?;
    Ok(Arg::Bytes(bytes))
}

/// The size of the parameter's type, if that is known. Refuses `value` if the parameter is a sampler, which takes no
/// bytes.
fn declared_size(site: &ParamSite, value: Value) -> Result<Option<usize>> {
    match site.declared()? {
        Type::Numeric(numeric) => Ok(Some(numeric.size())),
        Type::Record { size, .. } => Ok(Some(size)),
        Type::Sampler => site.wrong_kind(value),
        Type::Unknown => Ok(None),
    }
}
