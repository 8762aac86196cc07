//! Arguments that many methods share. A `name` is what the caller knows the value by.

use crate::cl;
use crate::cl::base::refuse;
use crate::cl::memory::Triple;
use crate::cl::objects::{Context, Device, Properties};
use crate::runtime::objects::get;
use crate::tables::errors::{CL_INVALID_DEVICE, CL_INVALID_VALUE, CL_INVALID_WORK_DIMENSION};
use crate::vm::base::{id, raise};
use crate::vm::host_memory::ffi;
use crate::vm::values::{self, given, optional};
use crate::vm::{self, Result, nil};
use magnus::block::Proc;
use magnus::prelude::*;
use magnus::{RArray, Value};
use std::ffi::CString;
use std::sync::Arc;

/// A whole number that fits `T`, or else the error `code`.
#[inline]
pub fn number_or<T: TryFrom<i128>>(code: i32, value: Value, name: &str) -> Result<T> {
    let number = values::integer(value, name)?;
    T::try_from(number).map_err(|_| out_of_range(code, number, name))
}

#[cold]
fn out_of_range(code: i32, number: i128, name: &str) -> magnus::Error {
    let fault = if number < 0 { "is negative" } else { "is too large" };
    cl::Error::new(code, format!("{name} {fault}: {number}")).into()
}

/// A whole number that fits `T`.
#[inline]
pub fn number<T: TryFrom<i128>>(value: Value, name: &str) -> Result<T> {
    number_or(CL_INVALID_VALUE, value, name)
}

/// A whole number that fits `T`, if one was given.
#[inline]
pub fn maybe<T: TryFrom<i128>>(value: Value, name: &str) -> Result<Option<T>> {
    optional(value, |value| number(value, name))
}

/// A whole number that fits `T`, or 0 if none was given.
#[inline]
pub fn or_zero<T: TryFrom<i128> + Default>(value: Value, name: &str) -> Result<T> {
    maybe(value, name).map(Option::unwrap_or_default)
}

/// true, false, or a `cl_bool`.
pub fn boolean(value: Value, name: &str) -> Result<bool> {
    Ok(values::is_true(value) || or_zero::<i64>(value, name)? != 0)
}

/// An Integer, a Bitfield, or a list of them, OR-ed.
#[inline]
pub fn bit_flags(value: Value, name: &str) -> Result<u64> {
    let Some(mut value) = given(value) else { return Ok(0) };
    if !values::is_integer(value) && value.respond_to(id!("each"), false)? {
        value = value.funcall(id!("to_a"), ())?;
    }
    let mut all = 0;
    values::each_leaf(value, &mut |flag| number::<u64>(flag, name).map(|flag| all |= flag))?;
    Ok(all)
}

/// Up to three sizes.
#[derive(Clone, Copy, Default)]
pub struct Sizes {
    pub padded: Triple,
    /// How many were given.
    pub rank: usize,
}

/// Reads an Array of sizes, or a lone Integer, and pads it with `pad`. A bad one raises `code`.
#[inline]
pub fn sizes(code: i32, value: Value, pad: usize, name: &str) -> Result<Sizes> {
    let mut padded = [pad; 3];
    let Some(items) = RArray::from_value(value) else {
        if !values::is_integer(value) {
            raise!(
                exception_type_error,
                "{name} must be an Array of 1 to 3 Integers, not {}",
                values::describe(value)
            );
        }
        padded[0] = number_or(code, value, name)?;
        return Ok(Sizes { padded, rank: 1 });
    };
    let rank = items.len();
    if rank > 3 {
        let code = if code == CL_INVALID_VALUE { code } else { CL_INVALID_WORK_DIMENSION };
        refuse!(code, "{name} has {rank} dimensions, and the most is 3");
    }
    for (axis, size) in padded.iter_mut().enumerate().take(rank) {
        *size = number_or(code, values::element(items, axis), name)?;
    }
    Ok(Sizes { padded, rank })
}

/// The corner of a box. It is all zeros if none was given.
pub fn origin(value: Value, name: &str) -> Result<Triple> {
    match given(value) {
        Some(value) => Ok(sizes(CL_INVALID_VALUE, value, 0, name)?.padded),
        None => Ok([0; 3]),
    }
}

/// The size of a box.
pub fn region(value: Value) -> Result<Triple> {
    Ok(sizes(CL_INVALID_VALUE, value, 1, "region")?.padded)
}

/// An Integer, an enum, true or false, or the address of a handle or pointer.
pub fn word(value: Value, name: &str) -> Result<isize> {
    if !values::is_integer(value) && value.respond_to(id!("to_ptr"), false)? {
        return Ok(ffi::address(value.funcall(id!("to_ptr"), ())?)? as isize);
    }
    if !value.to_bool() || values::is_true(value) {
        return Ok(value.to_bool().into());
    }
    Ok(values::integer(value, name)? as isize)
}

/// The words of a property list. There are none if it was not given.
pub fn property_words(value: Value) -> Result<Vec<isize>> {
    values::optional_leaves(value, |item| word(item, "a property"))
}

/// A list of 64-bit properties.
#[inline]
pub fn properties(value: Value) -> Result<Properties> {
    match given(value) {
        Some(value) => {
            Ok(Properties::new(property_words(value)?.into_iter().map(|word| word as u64)))
        }
        None => Ok(Properties::default()),
    }
}

pub fn c_string(value: Value, name: &str) -> Result<CString> {
    match CString::new(values::name(value, name)?) {
        Ok(text) => Ok(text),
        Err(_) => raise!(exception_arg_error, "{name} must not contain a NUL character"),
    }
}

/// Devices that must all belong to `context`. PoCL lists a sub-device's parent in its place.
pub fn devices_of(context: &Context, value: Value) -> Result<Vec<Arc<Device>>> {
    let devices = values::optional_leaves(value, get::<Device>)?;
    for device in &devices {
        if !context.devices.iter().any(|own| device.is_part_of(own)) {
            refuse!(CL_INVALID_DEVICE, "{} is not a device of this context", device.name);
        }
    }
    Ok(devices)
}

/// The block of a method that is nothing without one.
pub fn required_block() -> Result<Proc> {
    match values::block()? {
        Some(block) => Ok(block),
        None => refuse!(CL_INVALID_VALUE, "a block is needed"),
    }
}

/// The arguments of a method that takes from `least` to `N`, with nil for those left out.
#[inline]
pub fn arguments<const N: usize>(args: &[Value], least: usize) -> Result<[Value; N]> {
    if !(least..=N).contains(&args.len()) {
        raise!(
            exception_arg_error,
            "wrong number of arguments (given {}, expected {least}..{N})",
            args.len()
        );
    }
    Ok(std::array::from_fn(|index| args.get(index).copied().unwrap_or(nil())))
}

/// An instance of the Enum or Bitfield class at `path`. The driver's value need not be one that it lists.
pub fn enumerated(path: &str, number: i128) -> Result<Value> {
    vm::constant("Numbered")?.funcall(id!("reported"), (vm::constant(path)?, number))
}
