//! The native half of the methods that put elements in order.

use crate::cl::base::Number;
use crate::compute::arrays::{Array, Engine};
use crate::compute::gradients::Variable;
use crate::compute::model::{DType, End, dtype};
use crate::compute::ops::elementwise::makers;
use crate::compute::ops::operand::Operand;
use crate::compute::ops::order::best::Best;
use crate::compute::ops::order::{groups, interpolation};
use crate::compute::ops::sort::{self, Wanted};
use crate::compute::ruby::wrapper::{Constant, without_track};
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
        "best" => best / 5,
        "search" => search / 3,
        "uniq" => uniq / 3,
        "isin" => is_in / 2,
    );
    Ok(())
}

/// `sort(axis:)`
fn sorted(own: Variable, axis: Value) -> Result<Variable> {
    let axis = read::optional_axis(axis, own.shape())?;
    if own.is_tracked() {
        return Ok(own.in_order_of(sort::sort(&own.array, axis, Wanted::Indices)?, axis)?);
    }
    Ok(sort::sort(&own.array, axis, Wanted::Elements)?.into())
}

/// `sort_index(axis:)`
fn sort_index(Constant(array): Constant, axis: Value) -> Result<Array> {
    Ok(sort::sort(&array, read::optional_axis(axis, array.shape())?, Wanted::Indices)?)
}

/// `max(count, axis:)` or `min`, and `argmax` or `argmin` if it `gives_indices`.
fn best(
    own: Variable,
    count: Value,
    axis: Value,
    is_largest: bool,
    gives_indices: bool,
) -> Result<Variable> {
    let count = read::count(count, "the number of elements")?;
    let end = if is_largest { End::Most } else { End::Least };
    let wanted = if gives_indices || own.is_tracked() { Wanted::Indices } else { Wanted::Elements };
    let (best, axis) = (Best { count, end, wanted }, read::optional_axis(axis, own.shape())?);
    let found = match axis {
        Some(axis) => best.along(&own.array, axis as isize)?,
        None => best.of_all(&own.array)?,
    };
    Ok(if wanted == Wanted::Indices && !gives_indices {
        own.in_order_of(found, axis)?
    } else {
        found.into()
    })
}

/// `uniq(axis:, inverse:)`
fn uniq(array: Array, axis: Value, inverse: Value) -> Result<Value> {
    let (distinct, labels) = match read::optional_axis(axis, array.shape())? {
        Some(axis) => groups::distinct_slices(&array, axis, inverse.to_bool())?,
        None if inverse.to_bool() => {
            let (distinct, labels) = groups::distinct_slices(&array.flat()?, 0, true)?;
            (distinct, labels.map(|labels| labels.reshape(array.shape())).transpose()?)
        }
        None => (groups::distinct(&array)?, None),
    };
    Ok(match labels {
        Some(labels) => to_ruby((distinct, labels)),
        None => to_ruby(distinct),
    })
}

/// `isin(values)`, for a list or an array.
fn is_in(Constant(array): Constant, values: Value) -> Result<Array> {
    Ok(groups::is_in(&array, &upload::array_beside(&array, values, "isin")?)?)
}

/// `interp(xs, ys)`
fn interpolate(array: Array, xs: Value, ys: Value) -> Result<Array> {
    let (xs, ys) =
        (upload::array_beside(&array, xs, "interp")?, upload::array_beside(&array, ys, "interp")?);
    Ok(interpolation::interpolate(&array, &xs, &ys)?)
}

/// `search_sorted(values, side:)`. A number is taken as an array of one.
fn search(Constant(sorted): Constant, values: Value, side: Value) -> Result<Array> {
    let mut is_after_equals = read::choice(side, "side", &[("left", false), ("right", true)])?;
    let engine = &sorted.engine;
    let own = sorted.dtype();
    // Beside integers a Float keeps all its digits, and beside floats it is rounded as they were.
    let floats = if own.is_float() { own } else { engine.widest_float() };
    let values =
        match upload::operand(engine, without_track(values)?.0, dtype::computed(floats.part()))? {
            Operand::Array(values) | Operand::Floats(values) => values,
            Operand::Number(number) => {
                let (element, dtype) = nearest_element(engine, own, number);
                // No element lies between an Integer and the float that it has been rounded to.
                if let (Number::Int(exact), Some(rounded)) = (number, element.whole())
                    && rounded != exact
                {
                    is_after_equals = rounded < exact;
                }
                makers::full(engine, &[1], element, dtype)?
            }
        };
    Ok(sort::search::search(&sorted, &values, is_after_equals)?)
}

/// A number as an element of the type `own` if it stands for one, and else as one of the widest floats.
fn nearest_element(engine: &Engine, own: DType, number: Number) -> (Number, DType) {
    let stands_for = |element: &Number| match number {
        Number::Int(_) => element.whole() == number.whole(),
        Number::Float(_) => true,
        Number::Complex(..) => false,
    };
    if dtype::nearest(own, number).is_some_and(|element| stands_for(&element)) {
        return (number, own);
    }
    let widest = dtype::beside(engine.widest_float(), number);
    (dtype::nearest(widest, number).unwrap_or(number), widest)
}
