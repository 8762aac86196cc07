//! NumPy's `unique` and `isin`, by sorting.

use crate::compute::arrays::{Array, Term, apply, defer};
use crate::compute::error::Result;
use crate::compute::model::DType;
use crate::compute::model::methods::{ADD, MULTIPLY};
use crate::compute::model::{Layout, Run, dtype, shape};
use crate::compute::ops::indexing::assign;
use crate::compute::ops::notation::arange;
use crate::compute::ops::scan::select::select;
use crate::compute::ops::scan::{self, ScanKind};
use crate::compute::ops::sort::search::search;

/// Returns the distinct elements in rising order. All NaNs count as one element.
pub fn unique(array: &Array) -> Result<Array> {
    let sorted = array.flat()?.sort(0)?;
    select(&sorted, &head_flags(&sorted)?)
}

/// Returns the distinct slices along `axis` in lexicographic order. With `wants_labels`, it also returns for each slice
/// of the input its index among the distinct slices (NumPy's `return_inverse`).
pub fn unique_slices(
    array: &Array,
    axis: usize,
    wants_labels: bool,
) -> Result<(Array, Option<Array>)> {
    let groups = KeyGroups::of(&slice_keys(array, axis)?)?;
    let slices = array.take_clamped(&select(&groups.order, &groups.is_first)?, axis as isize)?;
    Ok((slices, wants_labels.then(|| groups.labels()).transpose()?))
}

/// Returns the mask of the elements of `array` that occur in `values`.
pub fn is_in(array: &Array, values: &Array) -> Result<Array> {
    dtype::must_be_real("isin", values.dtype())?;
    let sorted = values.flat()?.sort(0)?;
    // A value occurs if its right and left insertion points differ. The searches are exact even where no type holds
    // both arrays.
    if sorted.size() == 0 || sorted.dtype() != array.dtype() {
        let is_found = search(&sorted, array, true)?.greater(search(&sorted, array, false)?)?;
        return is_found.and(array.is_nan()?.inverted()?);
    }
    sorted.take_clamped(&search(&sorted, array, false)?, 0)?.equals(array)
}

/// Returns the mask of the `sorted` elements that begin a run of equal elements along the first axis (CUB's head
/// flags). All NaNs form one run.
pub fn head_flags(sorted: &Array) -> Result<Array> {
    if sorted.size() == 0 {
        return sorted.is_nan();
    }
    let length = sorted.length(0);
    let earlier = sorted.slice(0, 0..length - 1);
    sorted.slice(0, 1..length).equals(&earlier)?.or(earlier.is_nan()?)?.pad(0, [1, 0])?.inverted()
}

/// The groups of equal keys in a vector, or in each column of a matrix.
struct KeyGroups {
    /// The indices that sort the keys.
    order: Array,
    /// In that sorted order, the mask of the first key of each group.
    is_first: Array,
}

impl KeyGroups {
    fn of(keys: &Array) -> Result<Self> {
        let order = keys.sort_index(0)?;
        Ok(Self {
            is_first: head_flags(&keys.take_along_clamped(&order, 0)?.materialized()?)?,
            order,
        })
    }

    /// Returns the number of each key's group, which is the key's dense rank, in the keys' original order.
    fn labels(&self) -> Result<Array> {
        let Self { order, is_first } = self;
        let engine = &order.engine;
        let sorted_labels = scan::accumulate(is_first, ScanKind::Sum, Some(0))?.minus(1)?;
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
        assign::scatter_into_new(&sorted_labels, &defer(engine, addresses)?)
    }
}

/// Returns one key for each slice along `axis`, such that the keys sort as the slices do lexicographically.
///
/// Each slice becomes a row. A round replaces each column by its dense ranks, and merges each pair of columns into one,
/// as `left * count + right`, until one column is left.
fn slice_keys(array: &Array, axis: usize) -> Result<Array> {
    let count = array.shape()[axis];
    if array.size() == 0 {
        return arange(&array.engine, count)?.times(0);
    }
    let mut order = Vec::from_iter(0..array.rank());
    order[..=axis].rotate_right(1);
    let mut keys = array.permute(&order).reshape(&[count, array.size() / count])?;
    while keys.length(1) > 1 {
        let labels = KeyGroups::of(&keys)?.labels()?.pad(1, [0, keys.length(1) % 2])?;
        keys = every_other_column(&labels, 0).times(count)?.plus(every_other_column(&labels, 1))?;
    }
    keys.flat()
}

/// Returns a view of every second column, from column `first` on.
fn every_other_column(matrix: &Array, first: usize) -> Array {
    let Layout { offset, shape, strides } = &matrix.layout;
    let mut layout = Layout::point(*offset);
    layout.push_axis(shape[0], strides[0]);
    layout.push_run(Run { first, count: shape[1] / 2, step: 2 }, strides[1]);
    matrix.view(layout)
}
