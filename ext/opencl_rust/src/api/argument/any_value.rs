//! Converts any Ruby value to a kernel argument, by finding out which kind of argument it is.
//!
//! ```text
//! Buffer, Image, Sampler, DeviceArray, SVMPointer    by_reference
//! nil, [nil, 1024]                                   by_reference: a NULL pointer, or local memory
//! 2.5, [1, 2, 3, 4], Float4, FFI::Struct, String     by_value
//! ```

use crate::api::argument::site::{POINTER_SIZE, ParamSite};
use crate::api::argument::{by_reference, by_value, numbers};
use crate::cl::memory::Mem;
use crate::cl::program::{Arg, ParamKind, Type, arg};
use crate::runtime::{Vector, objects};
use crate::vm::host_memory::ffi;
use crate::vm::{Result, values};
use magnus::prelude::*;
use magnus::{RArray, Value};

/// Converts an argument for which no size was given, and writes it straight into `slot`. Returning the `Arg` would move
/// it just after it was written, which stalls the processor for a good part of a launch's cost.
#[inline(always)]
pub fn convert_into(site: &ParamSite, value: Value, slot: &mut Arg) -> Result<()> {
    if let Some(mem) = objects::try_get::<Mem>(value)? {
        by_reference::must_take_mem(site, value, &mem)?;
        *slot = Arg::Mem(mem);
    } else if !convert_exact_number(site, value, slot)? {
        *slot = convert(site, value, None)?;
    }
    Ok(())
}

/// The fast path for a number or a vector that fits its parameter's type as it is. Returns whether `value` was
/// converted.
#[inline(always)]
fn convert_exact_number(site: &ParamSite, value: Value, slot: &mut Arg) -> Result<bool> {
    let (ParamKind::Value, Some(&Type::Numeric(declared))) =
        (site.param.kind, site.param.resolved.get())
    else {
        return Ok(false);
    };
    *slot = Arg::Bytes(arg::zeroed_bytes(declared.size()));
    let Arg::Bytes(bytes) = slot else { return Ok(false) };
    if let Some(number) = numbers::immediate(value) {
        return Ok(declared.width == 1 && declared.scalar.encode(number, bytes).is_some());
    }
    match Vector::exactly(value) {
        Some(vector) if vector.numeric() == declared => vector.read(bytes),
        _ => Ok(false),
    }
}

/// The general path: converts any argument, with the size that the caller may have given for it.
#[inline(never)]
pub fn convert(site: &ParamSite, value: Value, size: Option<usize>) -> Result<Arg> {
    if value.is_nil() {
        return by_reference::convert_nil(site, size);
    }
    if let Some(items) = RArray::from_value(value) {
        return convert_array(site, items, size);
    }
    if let Some(arg) = by_reference::convert(site, value)? {
        if let Some(size) = size.filter(|_| !matches!(arg, Arg::Shared { .. })) {
            site.must_have_size(value, size, POINTER_SIZE)?;
        }
        return Ok(arg);
    }
    if ffi::is_struct(value)? {
        return match Vector::by_ancestry(value) {
            Some(vector) if size.is_none_or(|size| size == vector.numeric().size()) => {
                by_value::vector(site, value, vector)
            }
            _ => by_value::raw_bytes(site, value, size),
        };
    }
    if numbers::plain_number(value)?.is_none() {
        return by_value::raw_bytes(site, value, size);
    }
    let bytes = by_value::plain_numbers(site, value, 1, |_| value)?;
    site.must_have_size(value, size.unwrap_or(bytes.len()), bytes.len())?;
    Ok(Arg::Bytes(bytes))
}

/// Converts a Ruby Array, which holds either the components of a vector or `[value, size]`.
fn convert_array(site: &ParamSite, items: RArray, size: Option<usize>) -> Result<Arg> {
    let first = values::element(items, 0);
    let is_value_and_size = size.is_none()
        && (1..=2).contains(&items.len())
        && RArray::from_value(first).is_none()
        && numbers::plain_number(first)?.is_none();
    if is_value_and_size {
        return convert(site, first, site.read_size(values::element(items, 1))?);
    }
    by_value::plain_numbers(site, items.as_value(), items.len(), |component| {
        values::element(items, component)
    })
    .map(Arg::Bytes)
}
