//! Distinct elements and slices, and membership.

use crate::compute::arrays::{Array, Term, apply, defer};
use crate::compute::error::Result;
use crate::compute::model::DType;
use crate::compute::model::methods::{ADD, MULTIPLY};
use crate::compute::model::{Layout, Run, dtype, shape};
use crate::compute::ops::indexing::assign;
use crate::compute::ops::notation::arange;
use crate::compute::ops::scan::select::select;
use crate::compute::ops::scan::{self, Running};
use crate::compute::ops::sort::search::search;

/// The distinct elements, in order. NaN counts once.
pub fn distinct(array: &Array) -> Result<Array> {
    let sorted = array.flat()?.sort(0)?;
    select(&sorted, &firsts(&sorted)?)
}

/// The distinct slices along `axis`, in order. With `wants_labels`, the index among them of each slice too.
pub fn distinct_slices(
    array: &Array,
    axis: usize,
    wants_labels: bool,
) -> Result<(Array, Option<Array>)> {
    let groups = Groups::of(&single_keys(array, axis)?)?;
    let slices = array.pick(&select(&groups.order, &groups.is_first)?, axis as isize)?;
    Ok((slices, wants_labels.then(|| groups.labels()).transpose()?))
}

/// The mask of the elements that are among `values`.
pub fn is_in(array: &Array, values: &Array) -> Result<Array> {
    dtype::must_be_real("isin", values.dtype())?;
    let sorted = values.flat()?.sort(0)?;
    // Where no type holds both, the two searches still compare exactly.
    if sorted.size() == 0 || sorted.dtype() != array.dtype() {
        let is_found = search(&sorted, array, true)?.greater(search(&sorted, array, false)?)?;
        return is_found.and(array.is_nan()?.inverted()?);
    }
    sorted.pick(&search(&sorted, array, false)?, 0)?.equals(array)
}

/// The mask of the `sorted` elements that differ from the one before, along the first axis. NaN counts once.
pub fn firsts(sorted: &Array) -> Result<Array> {
    if sorted.size() == 0 {
        return sorted.is_nan();
    }
    let length = sorted.length(0);
    let earlier = sorted.slice(0, 0..length - 1);
    sorted.slice(0, 1..length).equals(&earlier)?.or(earlier.is_nan()?)?.pad(0, [1, 0])?.inverted()
}

/// The equal keys of each column, or of a vector.
struct Groups {
    /// The order that sorts the keys, and where in that each new key begins.
    order: Array,
    is_first: Array,
}

impl Groups {
    fn of(keys: &Array) -> Result<Self> {
        let order = keys.sort_index(0)?;
        Ok(Self { is_first: firsts(&keys.pick_along(&order, 0)?.stored()?)?, order })
    }

    /// The number of each key's group.
    fn labels(&self) -> Result<Array> {
        let Self { order, is_first } = self;
        let engine = &order.engine;
        let sorted_labels = scan::accumulate(is_first, Running::Sum, Some(0))?.minus(1)?;
        let columns = shape::size(&order.shape()[1..]);
        let starts = apply(
            engine,
            &MULTIPLY.operation,
            DType::Long,
            [order.term()?, Term::count(columns)?],
        )?;
        let within = Term::Iota(Layout::dense(&order.shape()[1..]));
        let addresses = if columns == 1 {
            starts
        } else {
            apply(engine, &ADD.operation, DType::Long, [starts, within])?
        };
        assign::placed(&sorted_labels, &defer(engine, addresses)?)
    }
}

/// A number for each slice along `axis`, in the slices' order. Each round joins the labels of every two columns.
fn single_keys(array: &Array, axis: usize) -> Result<Array> {
    let count = array.shape()[axis];
    if array.size() == 0 {
        return arange(&array.engine, count)?.times(0);
    }
    let mut order = Vec::from_iter(0..array.rank());
    order[..=axis].rotate_right(1);
    let mut keys = array.permute(&order).reshape(&[count, array.size() / count])?;
    while keys.length(1) > 1 {
        let labels = Groups::of(&keys)?.labels()?.pad(1, [0, keys.length(1) % 2])?;
        keys = every_other_column(&labels, 0).times(count)?.plus(every_other_column(&labels, 1))?;
    }
    keys.flat()
}

fn every_other_column(matrix: &Array, first: usize) -> Array {
    let Layout { offset, shape, strides } = &matrix.layout;
    let mut layout = Layout::point(*offset);
    layout.push_axis(shape[0], strides[0]);
    layout.push_run(Run { first, count: shape[1] / 2, step: 2 }, strides[1]);
    matrix.view(layout)
}
