//! The native half of the methods that put elements in order.

use crate::cl::base::Number;
use crate::compute::arrays::{Array, Engine};
use crate::compute::model::{DType, dtype};
use crate::compute::ops::elementwise::makers;
use crate::compute::ops::operand::Operand;
use crate::compute::ops::sort::{self, Wanted};
use crate::compute::ruby::{read, upload};
use crate::vm::{Result, natives};
use magnus::Value;

pub fn init() -> Result<()> {
    natives!(
        "sort" => sorted / 2,
        "sort_index" => sort_index / 2,
        "contenders" => contenders / 3,
        "ranked" => ranked / 2,
        "search" => search / 3,
    );
    Ok(())
}

/// `sort(axis:)`
fn sorted(array: Array, axis: Value) -> Result<Array> {
    Ok(sort::sort(&array, read::optional_axis(axis, array.shape())?, Wanted::Elements)?)
}

/// `sort_index(axis:)`
fn sort_index(array: Array, axis: Value) -> Result<Array> {
    Ok(sort::sort(&array, read::optional_axis(axis, array.shape())?, Wanted::Indices)?)
}

/// Elements among which are those of `max(count)` or `min(count)`.
fn contenders(array: Array, wanted: Value, largest: bool) -> Result<Array> {
    Ok(sort::contenders(&array, read::count(wanted, "the number of elements")?, largest)?)
}

/// `sort[rank]`, with no sort.
fn ranked(array: Array, rank: usize) -> Result<Option<Number>> {
    Ok(sort::ranked(&array, rank)?)
}

/// `search_sorted(values, side:)`. A number is taken as an array of one.
fn search(sorted: Array, values: Value, mut is_after_equals: bool) -> Result<Array> {
    let engine = &sorted.engine;
    let own = sorted.dtype();
    // Beside integers a Float keeps all its digits, and beside floats it is rounded as they were.
    let floats = if own.is_float() { own } else { engine.widest_float() };
    let values = match upload::operand(engine, values, dtype::computed(floats.part()))? {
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
