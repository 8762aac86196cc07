//! The native part of the methods that rely on the order of elements: sorts, top-k, binary search, `uniq`, `isin` and
//! `interp`.

use crate::cl::base::Number;
use crate::compute::arrays::{Array, Engine};
use crate::compute::gradients::Variable;
use crate::compute::model::{DType, Extremum, dtype};
use crate::compute::ops::elementwise::creation;
use crate::compute::ops::operand::Operand;
use crate::compute::ops::order::top_k::TopK;
use crate::compute::ops::order::{interpolation, unique};
use crate::compute::ops::sort::{self, SortOutput};
use crate::compute::ruby::wrapper::{NoGrad, without_track};
use crate::compute::ruby::{read, upload};
use crate::vm::values::to_ruby;
use crate::vm::{self, Result, methods, natives};
use magnus::Value;
use magnus::prelude::*;

pub fn init() -> Result<()> {
    methods!(vm::class("DeviceArray")?; "interp" => interpolate / 2);
    natives!(
        "sort" => sorted / 2,
        "sort_index" => sort_index / 2,
        "top_k" => top_k / 5,
        "search_sorted" => search_sorted / 3,
        "uniq" => uniq / 3,
        "isin" => is_in / 2,
    );
    Ok(())
}

/// `sort(axis:)`
fn sorted(receiver: Variable, axis: Value) -> Result<Variable> {
    let axis = read::optional_axis(axis, receiver.shape())?;
    if receiver.is_tracked() {
        return Ok(receiver
            .take_in_order(sort::sort(&receiver.array, axis, SortOutput::Indices)?, axis)?);
    }
    Ok(sort::sort(&receiver.array, axis, SortOutput::Elements)?.into())
}

/// `sort_index(axis:)`
fn sort_index(NoGrad(array): NoGrad, axis: Value) -> Result<Array> {
    Ok(sort::sort(&array, read::optional_axis(axis, array.shape())?, SortOutput::Indices)?)
}

/// `max(count, axis:)` or `min(count, axis:)`. With `gives_indices` it is `argmax` or `argmin`. A tracked array is
/// gathered by the indices, so that the result has a gradient.
fn top_k(
    receiver: Variable,
    count: Value,
    axis: Value,
    is_largest: bool,
    gives_indices: bool,
) -> Result<Variable> {
    let count = read::count(count, "the number of elements")?;
    let end = if is_largest { Extremum::Max } else { Extremum::Min };
    let output = if gives_indices || receiver.is_tracked() {
        SortOutput::Indices
    } else {
        SortOutput::Elements
    };
    let (best, axis) = (TopK { count, end, output }, read::optional_axis(axis, receiver.shape())?);
    let found = match axis {
        Some(axis) => best.along(&receiver.array, axis as isize)?,
        None => best.of_all(&receiver.array)?,
    };
    Ok(if output == SortOutput::Indices && !gives_indices {
        receiver.take_in_order(found, axis)?
    } else {
        found.into()
    })
}

/// `uniq(axis:, inverse:)`
fn uniq(array: Array, axis: Value, inverse: Value) -> Result<Value> {
    let (distinct, labels) = match read::optional_axis(axis, array.shape())? {
        Some(axis) => unique::unique_slices(&array, axis, inverse.to_bool())?,
        None if inverse.to_bool() => {
            let (distinct, labels) = unique::unique_slices(&array.flat()?, 0, true)?;
            (distinct, labels.map(|labels| labels.reshape(array.shape())).transpose()?)
        }
        None => (unique::unique(&array)?, None),
    };
    Ok(match labels {
        Some(labels) => to_ruby((distinct, labels)),
        None => to_ruby(distinct),
    })
}

/// `isin(values)`, where `values` is a Ruby Array or another array.
fn is_in(NoGrad(array): NoGrad, values: Value) -> Result<Array> {
    Ok(unique::is_in(&array, &upload::array_for(&array, values, "isin")?)?)
}

/// `interp(xs, ys)`
fn interpolate(array: Array, xs: Value, ys: Value) -> Result<Array> {
    let (xs, ys) =
        (upload::array_for(&array, xs, "interp")?, upload::array_for(&array, ys, "interp")?);
    Ok(interpolation::interpolate(&array, &xs, &ys)?)
}

/// `search_sorted(values, side:)`. A number counts as an array of one element.
fn search_sorted(NoGrad(sorted): NoGrad, values: Value, side: Value) -> Result<Array> {
    let mut is_after_equals = read::choice(side, "side", &[("left", false), ("right", true)])?;
    let engine = &sorted.engine;
    let sorted_type = sorted.dtype();
    // To be compared with integers, a Float keeps all its digits. To be compared with floats, it is rounded to their
    // precision.
    let floats = if sorted_type.is_float() { sorted_type } else { engine.widest_float() };
    let values = match upload::operand(
        engine,
        without_track(values)?.0,
        dtype::compute_type(floats.part()),
    )? {
        Operand::Array(values) | Operand::Floats(values) => values,
        Operand::Number(number) => {
            let (element, dtype) = nearest_element(engine, sorted_type, number);
            // If an Integer had to be rounded to a float, no element lies between the two. So the direction of the
            // rounding decides on which side of the equal elements the Integer belongs.
            if let (Number::Int(exact), Some(rounded)) = (number, element.whole())
                && rounded != exact
            {
                is_after_equals = rounded < exact;
            }
            creation::full(engine, &[1], element, dtype)?
        }
    };
    Ok(sort::search::search(&sorted, &values, is_after_equals)?)
}

/// The value and the type in which to search for `number`. The type is `sorted_type` if that can represent the number,
/// and else the widest floating-point type, to which the number is rounded.
fn nearest_element(engine: &Engine, sorted_type: DType, number: Number) -> (Number, DType) {
    let stands_for = |element: &Number| match number {
        Number::Int(_) => element.whole() == number.whole(),
        Number::Float(_) => true,
        Number::Complex(..) => false,
    };
    if dtype::nearest(sorted_type, number).is_some_and(|element| stands_for(&element)) {
        return (number, sorted_type);
    }
    let widest = dtype::upcast_with_number(engine.widest_float(), number);
    (dtype::nearest(widest, number).unwrap_or(number), widest)
}
