//! Arguments that many methods share. A name is what the caller knows the value by.

use super::prelude::*;
use crate::cl::geometry::Triple;
use crate::tables::errors;
use std::ffi::CString;

/// A whole number that fits `T`, or else the error `code`.
#[inline(always)]
pub fn number_or<T: TryFrom<i128>>(code: i32, value: Value, name: &str) -> Result<T> {
    let number = values::integer(value, name)?;
    T::try_from(number).map_err(|_| out_of_range(code, number, name))
}

#[cold]
fn out_of_range(code: i32, number: i128, name: &str) -> magnus::Error {
    let fault = if number < 0 { "is negative" } else { "is too large" };
    cl::Error::new(code, format!("{name} {fault}: {number}")).into()
}

#[inline]
pub fn number<T: TryFrom<i128>>(value: Value, name: &str) -> Result<T> {
    number_or(errors::INVALID_VALUE, value, name)
}

#[inline]
pub fn maybe<T: TryFrom<i128>>(value: Value, name: &str) -> Result<Option<T>> {
    optional(value, |value| number(value, name))
}

#[inline]
pub fn or_zero<T: TryFrom<i128> + Default>(value: Value, name: &str) -> Result<T> {
    maybe(value, name).map(Option::unwrap_or_default)
}

/// true, false, or a `cl_bool`.
pub fn boolean(value: Value, name: &str) -> Result<u32> {
    match value.is_kind_of(ruby().class_true_class()) {
        true => Ok(TRUE),
        false => Ok(u32::from(or_zero::<i64>(value, name)? != 0)),
    }
}

/// An Integer, a Bitfield, or a list of them, OR-ed.
#[inline(always)]
pub fn flags(value: Value, name: &str) -> Result<u64> {
    let Some(mut value) = given(value) else { return Ok(0) };
    if !value.is_kind_of(ruby().class_integer()) && value.respond_to(id!("each"), false)? {
        value = value.funcall(id!("to_a"), ())?;
    }
    let mut all = 0;
    values::each_leaf(value, &mut |flag| number::<u64>(flag, name).map(|flag| all |= flag))?;
    Ok(all)
}

/// One to three sizes, padded with `pad`, and how many were given. A lone Integer counts as one.
#[inline(always)]
pub fn sizes(code: i32, value: Value, pad: usize, name: &str) -> Result<(Triple, usize)> {
    let mut sizes = [pad; 3];
    let Some(items) = RArray::from_value(value) else {
        if !value.is_kind_of(ruby().class_integer()) {
            raise!(
                exception_type_error,
                "{name} must be an Array of 1 to 3 Integers, not {}",
                values::describe(value)
            );
        }
        sizes[0] = number_or(code, value, name)?;
        return Ok((sizes, 1));
    };
    let rank = items.len();
    if rank > 3 {
        let code =
            if code == errors::INVALID_VALUE { code } else { errors::INVALID_WORK_DIMENSION };
        return Err(cl::Error::new(
            code,
            format!("{name} has {rank} dimensions, and the most is 3"),
        )
        .into());
    }
    for (axis, size) in sizes.iter_mut().enumerate().take(rank) {
        *size = number_or(code, values::element(items, axis), name)?;
    }
    Ok((sizes, rank))
}

pub fn origin(value: Value, name: &str) -> Result<Triple> {
    given(value).map_or(Ok([0; 3]), |value| Ok(sizes(errors::INVALID_VALUE, value, 0, name)?.0))
}

pub fn region(value: Value) -> Result<Triple> {
    Ok(sizes(errors::INVALID_VALUE, value, 1, "region")?.0)
}

/// An Integer, an enum, or the address of a handle or pointer.
pub fn word(value: Value, name: &str) -> Result<isize> {
    if !value.is_kind_of(ruby().class_integer()) && value.respond_to(id!("to_ptr"), false)? {
        return Ok(ffi::address(value.funcall(id!("to_ptr"), ())?)? as isize);
    }
    if !value.to_bool() || value.is_kind_of(ruby().class_true_class()) {
        return boolean(value, name).map(|flag| flag as isize);
    }
    values::integer(value, name).map(|number| number as isize)
}

/// A property list, closed so that a driver stops at its end even after a key with no value.
/// It is empty if none was given.
pub fn properties(value: Value) -> Result<Vec<isize>> {
    let mut words =
        optional(value, |items| values::leaves(items, |item| word(item, "a property")))?
            .unwrap_or_default();
    if !words.is_empty() {
        words.extend([0, 0]);
    }
    Ok(words)
}

/// The same, for lists of 64-bit properties.
#[inline]
pub fn wide_properties(value: Value) -> Result<Vec<u64>> {
    given(value).map_or(Ok(Vec::new()), |value| {
        Ok(properties(value)?.into_iter().map(|word| word as u64).collect())
    })
}

pub fn c_string(value: Value, name: &str) -> Result<CString> {
    match CString::new(values::name(value, name)?) {
        Ok(text) => Ok(text),
        Err(_) => raise!(exception_arg_error, "{name} must not contain a NUL character"),
    }
}

/// Devices that must all belong to `context`. PoCL lists a sub-device's parent in its place.
pub fn devices_of(context: &Context, value: Value) -> Result<Vec<Arc<Device>>> {
    let devices: Vec<Arc<Device>> = optional(value, objects::all)?.unwrap_or_default();
    match devices.iter().find(|device| context.devices.iter().all(|own| !device.is_part_of(own))) {
        Some(stranger) => {
            refuse!(INVALID_DEVICE, "{} is not a device of this context", stranger.name)
        }
        None => Ok(devices),
    }
}

pub fn raws<T: cl::Object>(objects: &[Arc<T>]) -> Vec<Raw> {
    objects.iter().map(|object| object.raw()).collect()
}

/// The block of a method that is nothing without one.
pub fn required_block() -> Result<Value> {
    match values::block()? {
        Some(block) => Ok(block),
        None => refuse!(INVALID_VALUE, "a block is needed"),
    }
}

/// The arguments for a block, or a pair for a result.
pub fn tuple<const N: usize>(items: [Value; N]) -> RArray {
    ruby().ary_new_from_values(&items)
}

#[inline]
pub fn value(item: impl IntoValue) -> Value {
    item.into_value_with(&ruby())
}

/// The arguments of a method that takes from `least` to `N`, with nil for those left out.
#[inline(always)]
pub fn arguments<const N: usize>(args: &[Value], least: usize) -> Result<[Value; N]> {
    if !(least..=N).contains(&args.len()) {
        raise!(
            exception_arg_error,
            "wrong number of arguments (given {}, expected {least}..{N})",
            args.len()
        );
    }
    Ok(std::array::from_fn(|index| args.get(index).copied().unwrap_or_else(nil)))
}
