//! The native half of the methods that rearrange an array, or put several together.

use crate::compute::arrays::{Array, Engine};
use crate::compute::ops::shapes::{
    join,
    pad::{self, PADDINGS},
};
use crate::compute::ops::{notation, shapes};
use crate::compute::programs::launcher::lost;
use crate::compute::ruby::writable::view_of;
use crate::compute::ruby::{read, upload};
use crate::vm::base::raise;
use crate::vm::{self, Local, Result, methods, natives, values};
use magnus::prelude::*;
use magnus::{RArray, Value};

const NOT_AN_ARRAY: &str = "expected an array, not a number";

pub fn init() -> Result<()> {
    methods!(vm::class("DeviceArray")?; "flatten" => flatten / 0);
    natives!(
        "broadcast_to" => broadcast_to / 2,
        "stretch" => stretch / 2,
        "diagonal" => diagonal / 2,
        "triangle" => triangle / 3,
        "pad" => pad / 3,
        "concatenate" => concatenate / 3,
        "roll" => roll / 3,
        "stack" => stack / 3,
        "arange" => arange / 2,
        "axis" => axis / 2,
        "axes" => axes / 2,
        "own" => own / 2,
        "own_together" => own_together / 2,
    );
    Ok(())
}

fn flatten(array: Array) -> Result<Array> {
    Ok(shapes::flatten(&array).map(Array::refusing_writes)?)
}

fn broadcast_to(array: Array, shape: Value) -> Result<Array> {
    stretch(array, shape).map(Array::refusing_writes)
}

/// `broadcast_to` for a result that every library gives as a copy, such as that of `tile`.
fn stretch(array: Array, shape: Value) -> Result<Array> {
    Ok(shapes::broadcast(&array, &read::shape(shape)?)?)
}

fn read_offset(offset: Value) -> Result<i64> {
    Ok(i64::try_from(values::integer(offset, "the diagonal's offset")?).unwrap_or(i64::MAX))
}

fn diagonal(this: Value, offset: Value) -> Result<Value> {
    view_of(this, shapes::diagonal(&Array::try_convert(this)?, read_offset(offset)?)?)
}

/// `tril(offset)` and `triu(offset)`
fn triangle(array: Array, offset: Value, is_lower: bool) -> Result<Array> {
    Ok(shapes::triangle(&array, read_offset(offset)?, is_lower)?)
}

/// `pad(widths, mode:)`. The widths are one for all sides, a pair for all axes, or a pair for each.
fn pad(array: Array, widths: Value, mode: Value) -> Result<Array> {
    let name = values::name(mode, "mode:")?;
    let Some(padding) = PADDINGS.iter().find(|padding| padding.name.as_bytes() == name) else {
        let known: Vec<_> = PADDINGS.iter().map(|padding| format!(":{}", padding.name)).collect();
        raise!(
            exception_arg_error,
            "unknown mode {}; the modes are {}",
            mode.inspect(),
            known.join(", ")
        );
    };
    let rank = array.shape().len();
    let numbers = values::leaves(widths, |width| read::count(width, "a width"))?;
    let is_pair = |item: Value| RArray::from_value(item).is_some_and(|pair| pair.len() == 2);
    let has_pairs = RArray::from_value(widths).is_some_and(|list| list.into_iter().all(is_pair));
    let pairs = match numbers[..] {
        [width] => vec![[width, width]; rank],
        [before, after] => vec![[before, after]; rank],
        _ if has_pairs && numbers.len() == 2 * rank => numbers.as_chunks().0.to_vec(),
        _ => raise!(
            exception_arg_error,
            "pad takes one width, one pair of them, or a pair for each axis of the shape {:?}",
            array.shape()
        ),
    };
    Ok(pad::pad(&array, &pairs, padding)?)
}

/// `gpu.concatenate(arrays, axis:)`, for at least one.
fn concatenate(engine: Local<Engine>, given: RArray, axis: Value) -> Result<Array> {
    let arrays = together(engine, given)?;
    let Some((first, others)) = arrays.split_first() else { return Ok(lost()?) };
    Ok(join::concatenate(first, others, read::axis(axis, first.shape())?)?)
}

/// The indices of one axis from `cut` on, and then those before.
fn roll(array: Array, cut: usize, axis: Value) -> Result<Array> {
    let axis = read::axis(axis, array.shape())? as isize;
    let [before, after] = array.split(axis, cut.min(array.length(axis)));
    Ok(after.followed_by(&before, axis)?)
}

/// `gpu.stack(arrays, axis:)`, for at least one.
fn stack(engine: Local<Engine>, given: RArray, axis: Value) -> Result<Array> {
    let arrays = together(engine, given)?;
    let shape = arrays.first().map_or(&[][..], Array::shape);
    let (axis, places) = (read::integer(axis, "the axis")?, shape.len() as i128 + 1);
    if !(-places..places).contains(&axis) {
        raise!(
            exception_arg_error,
            "axis {axis} is out of range for a new axis of the shape {shape:?}"
        );
    }
    Ok(join::stack(&arrays, axis.rem_euclid(places) as usize)?)
}

/// `gpu.arange(count)` on the Compute of `neighbour`.
fn arange(neighbour: Array, count: usize) -> Result<Array> {
    Ok(notation::arange(&neighbour.engine, count)?)
}

/// One axis, counted from the first.
fn axis(array: Array, axis: Value) -> Result<usize> {
    read::axis(axis, array.shape())
}

/// The axes that `axis:` names, each once and in order.
fn axes(array: Array, axis: Value) -> Result<Vec<usize>> {
    Ok(read::axes(axis, vm::base::nil(), array.shape())?.of(array.shape().len()))
}

/// An array of this Compute, which is uploaded if it is the host's.
fn own(Local(engine): Local<Engine>, given: Value) -> Result<Array> {
    upload::array_operand(&engine, given, NOT_AN_ARRAY)
}

/// [`own`] for arrays that are to be joined.
fn together(Local(engine): Local<Engine>, given: RArray) -> Result<Vec<Array>> {
    let operands = upload::partners(&engine, given)?;
    operands.iter().map(|operand| upload::must_be_array(operand, NOT_AN_ARRAY).cloned()).collect()
}

fn own_together(engine: Local<Engine>, given: RArray) -> Result<Value> {
    values::array(together(engine, given)?, Ok)
}
