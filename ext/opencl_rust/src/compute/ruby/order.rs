//! The native half of the methods that put elements in order.

use crate::cl::base::Number;
use crate::compute::exec::Array;
use crate::compute::model::dtype;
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
    sort::sort(&array, read::optional_axis(axis, array.shape())?, Wanted::Elements)
}

/// `sort_index(axis:)`
fn sort_index(array: Array, axis: Value) -> Result<Array> {
    sort::sort(&array, read::optional_axis(axis, array.shape())?, Wanted::Indices)
}

/// Elements among which are those of `max(count)` or `min(count)`.
fn contenders(array: Array, wanted: Value, largest: bool) -> Result<Array> {
    sort::contenders(&array, read::count(wanted, "the number of elements")?, largest)
}

/// `sort[rank]`, with no sort.
fn ranked(array: Array, rank: usize) -> Result<Option<Number>> {
    sort::ranked(&array, rank)
}

/// `search_sorted(values, side:)`. A number is taken as an array of one.
fn search(sorted: Array, values: Value, is_after_equals: bool) -> Result<Array> {
    let engine = &sorted.engine;
    let own = sorted.dtype();
    // Beside integers a Float keeps all its digits, and beside floats it is rounded as they were.
    let floats = if own.is_float() { own } else { engine.widest_float() };
    let values = match upload::operand(engine, values, dtype::computed(floats.part()))? {
        Operand::Array(values) | Operand::Floats(values) => values,
        Operand::Number(number) => {
            let fits = !matches!(number, Number::Complex(..))
                && dtype::nearest(own, number).is_some_and(|element| {
                    matches!(number, Number::Float(_)) || element.whole() == number.whole()
                });
            let dtype = if fits { own } else { dtype::beside(engine.widest_float(), number) };
            makers::full(engine, &[1], number, dtype)?
        }
    };
    sort::search(&sorted, &values, is_after_equals)
}
