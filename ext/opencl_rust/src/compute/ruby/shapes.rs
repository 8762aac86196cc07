//! The native part of the methods that rearrange an array, or join several.

use crate::cl::base::Number;
use crate::compute::arrays::{Array, Engine};
use crate::compute::gradients::{TrackedOperand, Variable};
use crate::compute::ops::shapes::pad::PADDINGS;
use crate::compute::ops::{notation, shapes};
use crate::compute::ruby::wrapper::{NoGrad, without_track};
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
        "broadcast_writable" => broadcast_writable / 2,
        "diagonal" => diagonal / 2,
        "triangle" => triangle / 3,
        "pad" => pad / 4,
        "concatenate" => concatenate / 3,
        "roll" => roll / 3,
        "stack" => stack / 3,
        "arange" => arange / 2,
        "axis" => axis / 2,
        "axes" => axes / 2,
        "as_device_array" => as_device_array / 2,
        "as_device_arrays" => as_device_arrays / 2,
    );
    Ok(())
}

/// `flatten`. The result refuses writes, since they would not reach the original.
fn flatten(receiver: Variable) -> Result<Variable> {
    Ok(receiver.record_reshape(shapes::flatten(&receiver.array)?.refusing_writes())?)
}

/// `broadcast_to(*shape)`. The result refuses writes, since they would not reach the original.
fn broadcast_to(receiver: Variable, shape: Value) -> Result<Variable> {
    Ok(receiver.straight_through(
        shapes::broadcast(&receiver.array, &read::shape(shape)?)?.refusing_writes(),
    )?)
}

/// `broadcast_to` with a result that may be written. It serves `tile` and `repeat`, which give a copy in every library.
fn broadcast_writable(receiver: Variable, shape: Value) -> Result<Variable> {
    Ok(receiver.broadcast(&read::shape(shape)?)?)
}

fn read_offset(offset: Value) -> Result<i64> {
    Ok(i64::try_from(values::integer(offset, "the diagonal's offset")?).unwrap_or(i64::MAX))
}

fn diagonal(this: Value, offset: Value) -> Result<Value> {
    let (receiver, offset) = (Variable::try_convert(this)?, read_offset(offset)?);
    view_of(
        this,
        if receiver.is_tracked() {
            receiver.diagonal(offset)?
        } else {
            shapes::diagonal(&receiver.array, offset)?.into()
        },
    )
}

/// `tril(offset)` and `triu(offset)`
fn triangle(receiver: Variable, offset: Value, is_lower: bool) -> Result<Variable> {
    Ok(receiver.triangle(read_offset(offset)?, is_lower)?)
}

/// `pad(widths, mode:, value:)`. `widths` is one number for all sides, one pair for all axes, or a pair for each axis.
fn pad(receiver: Variable, widths: Value, mode: Value, value: Value) -> Result<Variable> {
    let array = &receiver.array;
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
    let value = match read::try_bool(value).filter(|_| array.is_mask()) {
        Some(truth) => Number::Int(truth.into()),
        None => values::optional(value, |value| read::number(value, "value:"))?
            .unwrap_or(Number::Int(0)),
    };
    Ok(receiver.pad(pairs, padding, value)?)
}

/// `gpu.concatenate(arrays, axis:)`. The Ruby layer has checked that there is at least one array.
fn concatenate(engine: Local<Engine>, given: RArray, axis: Value) -> Result<Variable> {
    let pieces = read_pieces(engine, given)?;
    Ok(Variable::concatenate(
        &pieces,
        read::axis(axis, pieces.first().map_or(&[], Variable::shape))?,
    )?)
}

/// Rotates one axis, so that it begins with the index `cut` and ends with the indices before `cut`.
fn roll(receiver: Variable, cut: usize, axis: Value) -> Result<Variable> {
    let axis = read::axis(axis, receiver.shape())? as isize;
    Ok(receiver.roll(cut.min(receiver.array.length(axis)), axis)?)
}

/// `gpu.stack(arrays, axis:)`. The Ruby layer has checked that there is at least one array.
fn stack(engine: Local<Engine>, given: RArray, axis: Value) -> Result<Variable> {
    let arrays = read_pieces(engine, given)?;
    let shape = arrays.first().map_or(&[][..], Variable::shape);
    let (axis, positions) = (read::integer(axis, "the axis")?, shape.len() as i128 + 1);
    if !(-positions..positions).contains(&axis) {
        raise!(
            exception_arg_error,
            "axis {axis} is out of range for a new axis of the shape {shape:?}"
        );
    }
    Ok(Variable::stack(&arrays, axis.rem_euclid(positions) as usize)?)
}

/// `gpu.arange(count)`, on the Compute that `neighbour` belongs to.
fn arange(NoGrad(neighbour): NoGrad, count: usize) -> Result<Array> {
    Ok(notation::arange(&neighbour.engine, count)?)
}

/// Checks one axis of the array, and returns it as counted from the first axis.
fn axis(NoGrad(array): NoGrad, axis: Value) -> Result<usize> {
    read::axis(axis, array.shape())
}

/// The axes that the option `axis:` names, each once and in order. Nil names all axes.
fn axes(NoGrad(array): NoGrad, axis: Value) -> Result<Vec<usize>> {
    Ok(read::axes(axis, vm::base::nil(), array.shape())?.resolve(array.shape().len()))
}

/// Returns `given` as an array of this Compute, and uploads it if it is on the host. The result is never tracked:
/// callers need only its values, as of a mask, or its shape or type.
fn as_device_array(Local(engine): Local<Engine>, given: Value) -> Result<Array> {
    upload::array_operand(&engine, without_track(given)?.0, NOT_AN_ARRAY)
}

/// Reads arrays that are to be joined, with their tracks. A Ruby Array among them is uploaded in a type that suits the
/// others.
fn read_pieces(Local(engine): Local<Engine>, given: RArray) -> Result<Vec<Variable>> {
    let variable = |each: TrackedOperand| {
        upload::must_be_array(&each.operand, NOT_AN_ARRAY)
            .map(|array| Variable { array: array.clone(), track: each.track })
    };
    upload::tracked_joint_operands(&engine, given)?.into_iter().map(variable).collect()
}

/// [`read_pieces`] for the Ruby layer.
fn as_device_arrays(engine: Local<Engine>, given: RArray) -> Result<Value> {
    values::array(read_pieces(engine, given)?, Ok)
}
