//! The native half of the methods that put elements in order.

use crate::cl::base::scalar::Number;
use crate::compute::exec::array::Array;
use crate::compute::model::types;
use crate::compute::ops::create;
use crate::compute::ops::operand::Operand;
use crate::compute::ops::sort::{self, Wanted};
use crate::compute::ruby::{read, upload};
use crate::vm;
use crate::vm::base::Result;
use crate::vm::define::methods;
use magnus::Value;

pub fn init() -> Result<()> {
    methods!(vm::class("DeviceArray")?;
        "_sort" => sorted / 1,
        "_sort_index" => sort_index / 1,
        "_contenders" => contenders / 2,
        "_ranked" => ranked / 1,
        "_search" => search / 2,
    );
    Ok(())
}

/// `sort(axis:)`
fn sorted(array: Array, axis: Value) -> Result<Array> {
    read::refuse_block()?;
    sort::sort(&array, read::optional_axis(axis, array.shape())?, Wanted::Elements)
}

/// `sort_index(axis:)`
fn sort_index(array: Array, axis: Value) -> Result<Array> {
    read::refuse_block()?;
    sort::sort(&array, read::optional_axis(axis, array.shape())?, Wanted::Places)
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
    let own = sorted.scalar();
    // Beside integers a Float keeps all its digits, and beside floats it is rounded as they were.
    let floats = if own.is_float() { own } else { engine.widest_float() };
    let values = match upload::operand(engine, values, types::computed(floats.part()))? {
        Operand::Array(values) | Operand::Floats(values) => values,
        Operand::Number(number) => {
            let fits = !matches!(number, Number::Complex(..))
                && types::nearest(own, number).is_some_and(|element| {
                    matches!(number, Number::Float(_)) || element.whole() == number.whole()
                });
            let scalar = if fits { own } else { types::beside(engine.widest_float(), number) };
            create::full(engine, &[1], number, scalar)?
        }
    };
    sort::search(&sorted, &values, is_after_equals)
}
