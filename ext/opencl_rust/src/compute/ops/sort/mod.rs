//! Sorting, and what follows from an order: the few best, the element of a rank, and searches.

mod bitonic;
mod keys;
mod radix;

use crate::cl::base::Number;
use crate::compute::exec::{Array, Dense, Engine, Term, fusion, map, transfer};
use crate::compute::graph::Types;
use crate::compute::model::fault::fault;
use crate::compute::model::{Operation, dtype};
use crate::compute::ops::operand::converted;
use crate::compute::ops::shapes;
use crate::compute::ops::sort::dtype::DType;
use crate::vm::Result;
use keys::Rows;
use radix::Selection;

/// The index of `$d` among the `$2` sorted elements from `$1` on in table `$0`.
static SEARCH: Operation =
    Operation::new("search_sorted", "opencl_rust_search_$W($0 + $1, $2, $d, $4)")
        .helper(include_str!("search.cl"));

/// What a sort gives.
#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    Elements,
    /// The indices that the sorted elements came from.
    Indices,
}

/// Sorts each run of `length` elements.
fn sort_rows(engine: &Engine, keys: Dense, length: usize, wanted: Wanted) -> Result<Dense> {
    let index = (wanted == Wanted::Indices).then(|| dtype::index(length));
    if keys.size() == 0 {
        return Dense::new(engine, keys.shape(), index.unwrap_or(keys.dtype()));
    }
    let rows = Rows { keys, length, index };
    let sort = if length <= bitonic::longest_row(engine) { bitonic::sort } else { radix::sort };
    engine.retrying(|| sort(engine, &rows))
}

/// Sorts along `axis`, or else all elements flattened.
pub fn sort(array: &Array, axis: Option<usize>, wanted: Wanted) -> Result<Array> {
    let engine = &array.engine;
    dtype::must_be_real("sort", array.dtype())?;
    let rank = array.shape().len();
    let length = axis.map_or(array.size(), |axis| array.shape()[axis]);
    let Some(axis) = axis.filter(|axis| axis + 1 < rank) else {
        return Ok(Array::new(engine, sort_rows(engine, array.dense()?, length, wanted)?));
    };
    let mut order: Vec<_> = (0..rank).collect();
    order.swap(axis, rank - 1);
    let keys = array.view(array.layout.permuted(&order)).dense()?;
    shapes::transpose(&Array::new(engine, sort_rows(engine, keys, length, wanted)?), order)
}

/// Elements in no order, among which are the `wanted` largest or smallest. NaN is the worst of both.
pub fn contenders(array: &Array, wanted: usize, largest: bool) -> Result<Array> {
    let engine = &array.engine;
    dtype::must_be_real(if largest { "max" } else { "min" }, array.dtype())?;
    if wanted > (array.size() / 4).min(i32::MAX as usize) {
        return shapes::reshape(array, &[array.size()]);
    }
    if wanted == 0 {
        return Ok(Array::new(engine, Dense::new(engine, &[0], array.dtype())?));
    }
    let keys = array.dense()?.part(0, &[array.size()]);
    let gathered =
        engine.retrying(|| Selection::new(engine, keys.clone(), wanted, largest)?.gather())?;
    Ok(Array::new(engine, gathered))
}

/// The element that sorting all of them would put at `rank`. It waits.
pub fn ranked(array: &Array, rank: usize) -> Result<Option<Number>> {
    let engine = &array.engine;
    dtype::must_be_real("sort", array.dtype())?;
    if rank >= array.size() {
        return Ok(None);
    }
    let selection = engine.retrying(|| Selection::new(engine, array.dense()?, rank + 1, false))?;
    Ok(array.dtype().decode(&transfer::bytes(engine, &selection.search)?))
}

/// The indices at which `values` would go into `sorted`: before their equals, or after them.
pub fn search(sorted: &Array, values: &Array, is_after_equals: bool) -> Result<Array> {
    let engine = &sorted.engine;
    if sorted.shape().len() != 1 {
        fault!(
            Argument,
            "search_sorted needs an array of one axis, not the shape {:?}",
            sorted.shape()
        );
    }
    let work = exact_for_both(engine, sorted.dtype(), values.dtype());
    dtype::must_be_real("search_sorted", work)?;
    let table = converted(engine, sorted.dense()?, work)?;
    let operands = [
        Term::Table(table.elements.clone()),
        Term::count(table.offset())?,
        Term::count(table.size())?,
        values.term()?,
        Term::integer(DType::Int, is_after_equals.into())?,
    ];
    let types = Types { work, result: dtype::index(sorted.size()) };
    let places = fusion::apply(engine, &SEARCH, types, operands)?;
    Ok(Array::new(engine, map::evaluate(engine, &places, values.shape(), "")?))
}

/// A type that compares elements of both types as well as the device can.
fn exact_for_both(engine: &Engine, one: DType, other: DType) -> DType {
    let common = dtype::upcast(one, other);
    let is_held = |dtype: DType| match (dtype.limits(), common.limits()) {
        (Some((least, most)), Some((lowest, highest))) => lowest <= least && most <= highest,
        (Some(_), None) => dtype.size() < dtype::computed(common).size(),
        (None, _) => true,
    };
    if is_held(one) && is_held(other) {
        dtype::computed(common)
    } else if common.is_float() || [one, other].contains(&DType::ULong) {
        engine.widest(common)
    } else {
        DType::Long
    }
}
