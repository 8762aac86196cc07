//! Converts the kinds of Ruby arguments that many methods share. A parameter `name` is what an error calls the value.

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

/// Reads an integer that fits `T`. If it does not fit, raises the OpenCL error `code`.
#[inline]
pub fn number_or_error<T: TryFrom<i128>>(code: i32, value: Value, name: &str) -> Result<T> {
    let number = values::integer(value, name)?;
    T::try_from(number).map_err(|_| out_of_range(code, number, name))
}

#[cold]
fn out_of_range(code: i32, number: i128, name: &str) -> magnus::Error {
    let fault = if number < 0 { "is negative" } else { "is too large" };
    cl::Error::new(code, format!("{name} {fault}: {number}")).into()
}

/// Reads an integer that fits `T`, or raises `INVALID_VALUE`.
#[inline]
pub fn number<T: TryFrom<i128>>(value: Value, name: &str) -> Result<T> {
    number_or_error(CL_INVALID_VALUE, value, name)
}

/// [`number`] for an optional argument.
#[inline]
pub fn optional_number<T: TryFrom<i128>>(value: Value, name: &str) -> Result<Option<T>> {
    optional(value, |value| number(value, name))
}

/// [`number`] for an optional argument whose default is 0.
#[inline]
pub fn number_or_zero<T: TryFrom<i128> + Default>(value: Value, name: &str) -> Result<T> {
    optional_number(value, name).map(Option::unwrap_or_default)
}

/// Reads true, false, nil or a `cl_bool`.
pub fn boolean(value: Value, name: &str) -> Result<bool> {
    Ok(values::is_true(value) || number_or_zero::<i64>(value, name)? != 0)
}

/// Reads flags: an Integer, a Bitfield, or a list of those, which are combined by OR. Nil is 0.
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

/// One size for each of up to three dimensions.
#[derive(Clone, Copy, Default)]
pub struct Sizes {
    /// The sizes, with a default for each dimension that was not given.
    pub padded: Triple,
    /// How many dimensions were given.
    pub rank: usize,
}

/// Reads an Array of sizes or a single Integer, and fills the missing dimensions with `pad`. A size that is out of
/// range raises the OpenCL error `code`.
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
        padded[0] = number_or_error(code, value, name)?;
        return Ok(Sizes { padded, rank: 1 });
    };
    let rank = items.len();
    if rank > 3 {
        let code = if code == CL_INVALID_VALUE { code } else { CL_INVALID_WORK_DIMENSION };
        refuse!(code, "{name} has {rank} dimensions, and the most is 3");
    }
    for (axis, size) in padded.iter_mut().enumerate().take(rank) {
        *size = number_or_error(code, values::element(items, axis), name)?;
    }
    Ok(Sizes { padded, rank })
}

/// Reads the origin of a rectangular region, which is all zeros by default.
pub fn origin(value: Value, name: &str) -> Result<Triple> {
    match given(value) {
        Some(value) => Ok(sizes(CL_INVALID_VALUE, value, 0, name)?.padded),
        None => Ok([0; 3]),
    }
}

/// Reads the size of a rectangular region. A missing dimension is 1.
pub fn region(value: Value) -> Result<Triple> {
    Ok(sizes(CL_INVALID_VALUE, value, 1, "region")?.padded)
}

/// Reads one pointer-sized word of a property list: an Integer, an Enum, true or false, or the address of a handle or a
/// pointer.
pub fn word(value: Value, name: &str) -> Result<isize> {
    if !values::is_integer(value) && value.respond_to(id!("to_ptr"), false)? {
        return Ok(ffi::address(value.funcall(id!("to_ptr"), ())?)? as isize);
    }
    if !value.to_bool() || values::is_true(value) {
        return Ok(value.to_bool().into());
    }
    Ok(values::integer(value, name)? as isize)
}

/// Reads the words of a property list. Nil is an empty list.
pub fn property_words(value: Value) -> Result<Vec<isize>> {
    values::optional_leaves(value, |item| word(item, "a property"))
}

/// Reads a list of 64-bit properties.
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

/// Reads a list of devices, which must all belong to `context`. A sub-device of one of the context's devices counts
/// too, since PoCL lists the parent in place of a sub-device.
pub fn devices_of(context: &Context, value: Value) -> Result<Vec<Arc<Device>>> {
    let devices = values::optional_leaves(value, get::<Device>)?;
    for device in &devices {
        if !context.devices.iter().any(|listed| device.is_part_of(listed)) {
            refuse!(CL_INVALID_DEVICE, "{} is not a device of this context", device.name);
        }
    }
    Ok(devices)
}

/// The block of the current Ruby method, which must have been given one.
pub fn required_block() -> Result<Proc> {
    match values::block()? {
        Some(block) => Ok(block),
        None => refuse!(CL_INVALID_VALUE, "a block is needed"),
    }
}

/// Checks that a variadic method got from `min` to `N` arguments, and returns them with nil for each that was left out.
#[inline]
pub fn arguments<const N: usize>(args: &[Value], min: usize) -> Result<[Value; N]> {
    if !(min..=N).contains(&args.len()) {
        raise!(
            exception_arg_error,
            "wrong number of arguments (given {}, expected {min}..{N})",
            args.len()
        );
    }
    Ok(std::array::from_fn(|index| args.get(index).copied().unwrap_or(nil())))
}

/// An instance of the Enum or Bitfield class at `path`. `number` comes from the driver, and need not be a value that
/// the class lists.
pub fn enum_instance(path: &str, number: i128) -> Result<Value> {
    vm::constant("Numbered")?.funcall(id!("reported"), (vm::constant(path)?, number))
}
