//! The native half of the methods that rearrange an array, or put several together.

use crate::cl::base::Number;
use crate::compute::arrays::{Array, Engine};
use crate::compute::gradients::{Argument, Variable};
use crate::compute::ops::shapes::pad::PADDINGS;
use crate::compute::ops::{notation, shapes};
use crate::compute::ruby::wrapper::{Constant, without_track};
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
        "pad" => pad / 4,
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

fn flatten(own: Variable) -> Result<Variable> {
    Ok(own.reshaped_as(shapes::flatten(&own.array)?.refusing_writes())?)
}

fn broadcast_to(own: Variable, shape: Value) -> Result<Variable> {
    Ok(own.valued(shapes::broadcast(&own.array, &read::shape(shape)?)?.refusing_writes())?)
}

/// `broadcast_to` for a result that every library gives as a copy, such as that of `tile`.
fn stretch(own: Variable, shape: Value) -> Result<Variable> {
    Ok(own.broadcast(&read::shape(shape)?)?)
}

fn read_offset(offset: Value) -> Result<i64> {
    Ok(i64::try_from(values::integer(offset, "the diagonal's offset")?).unwrap_or(i64::MAX))
}

fn diagonal(this: Value, offset: Value) -> Result<Value> {
    let (own, offset) = (Variable::try_convert(this)?, read_offset(offset)?);
    view_of(
        this,
        if own.is_tracked() {
            own.diagonal(offset)?
        } else {
            shapes::diagonal(&own.array, offset)?.into()
        },
    )
}

/// `tril(offset)` and `triu(offset)`
fn triangle(own: Variable, offset: Value, is_lower: bool) -> Result<Variable> {
    Ok(own.triangle(read_offset(offset)?, is_lower)?)
}

/// `pad(widths, mode:, value:)`. The widths are one for all sides, a pair for all axes, or a pair for each.
fn pad(own: Variable, widths: Value, mode: Value, value: Value) -> Result<Variable> {
    let array = &own.array;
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
    if padding.repeats_elements() && !value.is_nil() {
        raise!(
            exception_arg_error,
            "mode: :{} repeats elements, so it takes no value:",
            padding.name
        );
    }
    let value = match read::truth(value).filter(|_| array.is_mask()) {
        Some(truth) => Number::Int(truth.into()),
        None => values::optional(value, |value| read::number(value, "value:"))?
            .unwrap_or(Number::Int(0)),
    };
    Ok(own.pad(pairs, padding, value)?)
}

/// `gpu.concatenate(arrays, axis:)`, for at least one.
fn concatenate(engine: Local<Engine>, given: RArray, axis: Value) -> Result<Variable> {
    let pieces = together(engine, given)?;
    Ok(Variable::concatenate(
        &pieces,
        read::axis(axis, pieces.first().map_or(&[], Variable::shape))?,
    )?)
}

/// The indices of one axis from `cut` on, and then those before.
fn roll(own: Variable, cut: usize, axis: Value) -> Result<Variable> {
    let axis = read::axis(axis, own.shape())? as isize;
    Ok(own.roll(cut.min(own.array.length(axis)), axis)?)
}

/// `gpu.stack(arrays, axis:)`, for at least one.
fn stack(engine: Local<Engine>, given: RArray, axis: Value) -> Result<Variable> {
    let arrays = together(engine, given)?;
    let shape = arrays.first().map_or(&[][..], Variable::shape);
    let (axis, places) = (read::integer(axis, "the axis")?, shape.len() as i128 + 1);
    if !(-places..places).contains(&axis) {
        raise!(
            exception_arg_error,
            "axis {axis} is out of range for a new axis of the shape {shape:?}"
        );
    }
    Ok(Variable::stack(&arrays, axis.rem_euclid(places) as usize)?)
}

/// `gpu.arange(count)` on the Compute of `neighbour`.
fn arange(Constant(neighbour): Constant, count: usize) -> Result<Array> {
    Ok(notation::arange(&neighbour.engine, count)?)
}

/// One axis, counted from the first.
fn axis(Constant(array): Constant, axis: Value) -> Result<usize> {
    read::axis(axis, array.shape())
}

/// The axes that `axis:` names, each once and in order.
fn axes(Constant(array): Constant, axis: Value) -> Result<Vec<usize>> {
    Ok(read::axes(axis, vm::base::nil(), array.shape())?.of(array.shape().len()))
}

/// An array of this Compute, which is uploaded if it is the host's. It is for a mask, a shape or a type, and so is plain.
fn own(Local(engine): Local<Engine>, given: Value) -> Result<Array> {
    upload::array_operand(&engine, without_track(given)?.0, NOT_AN_ARRAY)
}

/// The arrays that are to be joined.
fn together(Local(engine): Local<Engine>, given: RArray) -> Result<Vec<Variable>> {
    let variable = |each: Argument| {
        upload::must_be_array(&each.operand, NOT_AN_ARRAY)
            .map(|array| Variable { array: array.clone(), track: each.track })
    };
    upload::arguments(&engine, given)?.into_iter().map(variable).collect()
}

fn own_together(engine: Local<Engine>, given: RArray) -> Result<Value> {
    values::array(together(engine, given)?, Ok)
}
