//! Stable sorts, and selection by rank. Short rows take a bitonic sort, and long rows a radix sort. NaN sorts last.

mod bitonic;
mod keys;
mod radix;
pub mod search;
pub mod tournament;

use crate::cl::base::Number;
use crate::compute::arrays::{Array, Dense, Engine, transfer};
use crate::compute::error::Result;
use crate::compute::model::dtype;
use crate::compute::ops::shapes;
use keys::KeyRows;
use radix::RadixSelect;

/// What a sort returns.
#[derive(Clone, Copy, PartialEq)]
pub enum SortOutput {
    Elements,
    /// The indices that the sorted elements came from: an argsort.
    Indices,
}

/// Sorts each contiguous row of `length` elements.
fn sort_rows(engine: &Engine, keys: Dense, length: usize, wanted: SortOutput) -> Result<Dense> {
    let index = (wanted == SortOutput::Indices).then(|| dtype::index_type(length));
    if keys.size() == 0 {
        return Dense::new(engine, keys.shape(), index.unwrap_or(keys.dtype()));
    }
    let rows = KeyRows { keys, length, index };
    let sort = if length <= bitonic::max_row_length(engine) { bitonic::sort } else { radix::sort };
    engine.retrying(|| sort(engine, &rows))
}

/// Sorts along `axis`, or without an axis, all elements as one row.
pub fn sort(array: &Array, axis: Option<usize>, wanted: SortOutput) -> Result<Array> {
    let engine = &array.engine;
    dtype::must_be_real("sort", array.dtype())?;
    let rank = array.shape().len();
    let length = axis.map_or(array.size(), |axis| array.shape()[axis]);
    let Some(axis) = axis.filter(|axis| axis + 1 < rank) else {
        let sorted = Array::new(engine, sort_rows(engine, array.dense()?, length, wanted)?);
        return Ok(if wanted == SortOutput::Indices {
            sorted.holding_indices_below(length)
        } else {
            sorted
        });
    };
    let mut order: Vec<_> = (0..rank).collect();
    order.swap(axis, rank - 1);
    let keys = array.view(array.layout.permuted(&order)).dense()?;
    shapes::transposed_copy(&Array::new(engine, sort_rows(engine, keys, length, wanted)?), order)
}

/// Returns, in no order, elements that include the `count` largest or smallest. For a small `count` a radix select
/// finds exactly those, and otherwise all elements are returned. NaN ranks last in both directions.
pub fn top_k_candidates(array: &Array, count: usize, largest: bool) -> Result<Array> {
    let engine = &array.engine;
    dtype::must_be_real(if largest { "max" } else { "min" }, array.dtype())?;
    if count > (array.size() / 4).min(i32::MAX as usize) {
        return shapes::reshape(array, &[array.size()]);
    }
    if count == 0 {
        return Ok(Array::new(engine, Dense::new(engine, &[0], array.dtype())?));
    }
    let keys = array.dense()?.part(0, &[array.size()]);
    let gathered =
        engine.retrying(|| RadixSelect::new(engine, keys.clone(), count, largest)?.gather())?;
    Ok(Array::new(engine, gathered))
}

/// Returns the element that sorting the whole array would put at `rank`, by a radix select. It waits.
pub fn nth_element(array: &Array, rank: usize) -> Result<Option<Number>> {
    let engine = &array.engine;
    dtype::must_be_real("sort", array.dtype())?;
    if rank >= array.size() {
        return Ok(None);
    }
    let selection =
        engine.retrying(|| RadixSelect::new(engine, array.dense()?, rank + 1, false))?;
    Ok(array.dtype().decode(&transfer::bytes(engine, &selection.state)?))
}
