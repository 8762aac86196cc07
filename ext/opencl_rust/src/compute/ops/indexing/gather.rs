//! Gathers: reads elements by arrays of indices, as NumPy's advanced indexing, `take` and `take_along_axis` do.
//!
//! A gather is an element-wise map. It computes the *address* of each result, which is an index into the source's
//! buffer, and loads from there. For `x[[2, 0], true]`, where `x` has the shape `[3, 4]` and the strides `[4, 1]`:
//!
//! ```text
//! addresses without the list    indices * stride 4    addresses
//!      0 1 2 3               +          8          =  8 9 10 11
//!      0 1 2 3                          0             0 1  2  3
//! ```

use crate::compute::arrays::{Array, Engine, Term, apply, checks, defer, map};
use crate::compute::error::Result;
use crate::compute::model::fault::fault;
use crate::compute::model::operations::COPY;
use crate::compute::model::{DType, Layout, Operation, operations, shape};
use crate::compute::ops::indexing::indices::{BAD_INDEX, Indices};
use crate::compute::ops::indexing::{AdvancedIndex, IndexList, IndexedAxis};
use std::rc::Rc;

/// Adds to the address `$0` the offset of index `$1` along an axis with length `$2` and stride `$3`. A negative index
/// counts from the end. The index is clamped into the axis, since it may not have been checked yet, and another queue
/// may have changed it.
static ADVANCE: Operation =
    Operation::new("", "$0 + (long)min($1 < 0 ? $2 + (ulong)$1 : (ulong)$1, $2 - 1) * $3");
/// Turns the flat index `$0` into one from 0 to `$1 - 1`: a negative index counts from the end, and an index out of
/// range is clamped.
static NORMALIZE_INDEX: Operation =
    Operation::new("", "min($0 < 0 ? $1 + (ulong)$0 : (ulong)$0, $1 - 1)");
/// Adds to the address `$0` the offset of the flat index `$1` along one axis. A step of that axis spans `$2` flat
/// indices, and the axis has length `$3` and stride `$4`.
static ADVANCE_FLAT: Operation = Operation::new("", "$0 + (long)($1 / $2 % $3) * $4");

/// Copies its operand, and exists only to give the kernel a name in profiles.
static TAKE: Operation = Operation::new("take", "$0");

/// From this many source elements for each index of the axis, the indices are checked by a separate kernel.
const LONG_ROW: usize = 64;

/// What a gather does about an index on the device that is out of range, like the `mode` of NumPy's `take`.
#[derive(Clone, Copy, PartialEq)]
pub enum IndexMode {
    /// Raises `IndexError`. This is for a user's indices.
    Raise,
    /// Clamps the index into its axis, with no check and so no wait. This is for indices that the library has computed.
    Clamp,
}

/// Returns the address of each selected element. `check` is called with each list of indices, and returns the term by
/// which the kernel reads that list.
pub(super) fn addresses(
    engine: &Engine,
    index: AdvancedIndex,
    mut check: impl FnMut(Indices) -> Result<Term>,
) -> Result<Term> {
    let mut layout = index.layout;
    let mut steps = Vec::new();
    // The lists are taken from the last, so that the number of result axes that follow each list is known.
    for IndexedAxis { list, length, stride, position } in index.indexed_axes.into_iter().rev() {
        let mut indices = Indices::new(engine, list, length)?;
        let list_layout = &mut indices.elements.layout;
        let following = layout.shape.len() - position;
        layout.shape.insert_from_slice(position, &list_layout.shape);
        layout.strides.insert_many(position, list_layout.shape.iter().map(|_| 0));
        (0..following).for_each(|_| list_layout.push_axis(1, 0));
        steps.push((check(indices)?, length, stride));
    }
    shape::check(&layout.shape)?;
    steps.into_iter().try_fold(Term::Iota(layout), |address, (indices, length, stride)| {
        advance(engine, address, indices, length, stride)
    })
}

/// Returns [`addresses`] as an array. The indices are not checked here, since the gather with the same lists checks
/// them.
pub fn selected_addresses(engine: &Rc<Engine>, index: AdvancedIndex) -> Result<Array> {
    defer(engine, addresses(engine, index, |indices| Ok(Term::Elements(indices.elements)))?)
}

/// Returns the addresses that [`take_along`] reads in an array with this `layout`. The indices are not checked.
pub fn addresses_along(layout: &Layout, indices: Array, axis: usize) -> Result<Array> {
    let engine = &indices.engine.clone();
    let (starts, length) = (Term::Iota(layout.narrowed(axis, 0, 1)), layout.shape[axis]);
    let indices =
        Term::Elements(Indices::new(engine, IndexList::OnDevice(indices), length)?.elements);
    defer(engine, advance(engine, starts, indices, length, layout.strides[axis])?)
}

/// Returns `address + indices * stride`, with the indices clamped into an axis of `length`.
fn advance(
    engine: &Engine,
    address: Term,
    indices: Term,
    length: usize,
    stride: isize,
) -> Result<Term> {
    let stride = Term::integer(DType::Long, stride as i128)?;
    apply(engine, &ADVANCE, DType::Long, [address, indices, Term::count(length)?, stride])
}

/// A callback that sees each list of indices, and returns the term by which the kernel reads that list.
type IndexCheck<'a> = &'a mut dyn FnMut(Indices) -> Result<Term>;

/// Returns the elements of `array` at the addresses that `find_addresses` computes. The kernel clamps each index into
/// its axis, so it never reads out of bounds.
///
/// With [`IndexMode::Raise`], indices that are not already known to be valid are checked: by a deferred check inside a
/// scope, and otherwise at once, by waiting.
fn gather_at(
    array: &Array,
    mode: IndexMode,
    find_addresses: impl FnOnce(IndexCheck) -> Result<Term>,
) -> Result<Array> {
    let engine = &array.engine;
    let mut unchecked = Vec::new();
    let addresses = find_addresses(&mut |indices| {
        let term = Term::Elements(indices.elements.clone());
        let is_trusted = indices.is_checked || (mode == IndexMode::Clamp && array.size() > 0);
        unchecked.extend((!is_trusted).then_some(indices));
        Ok(term)
    })?;
    // If the result is empty no kernel will check the indices, and if the source is empty they cannot be clamped.
    if array.size() == 0 || addresses.shape().contains(&0) {
        unchecked.drain(..).try_for_each(|indices| indices.must_be_in_range(engine))?;
    }
    let dtype = array.dtype();
    let operands = [Term::Table(array.elements()?), addresses];
    let mut values = apply(engine, operations::look_up(dtype), dtype, operands)?;
    if mode == IndexMode::Raise {
        values = apply(engine, &TAKE, dtype, [values])?;
    }
    if !unchecked.is_empty() && !engine.is_in_a_scope() {
        return gather_and_check(array, values, &unchecked);
    }
    for indices in unchecked {
        values = checks::guarded(
            engine,
            values,
            checks::begin(engine, indices.out_of_range_mask(engine)?, BAD_INDEX)?,
        )?;
    }
    defer(engine, values)
}

/// Computes the `values` of a gather from `array` now, and raises for the first index that is out of range.
fn gather_and_check(array: &Array, mut values: Term, unchecked: &[Indices]) -> Result<Array> {
    let engine = &array.engine;
    let flag = checks::new_flag(engine)?;
    // When each index selects a long row, a separate check is quick, and the host then waits only for that check.
    // Otherwise the check is fused into the gather.
    let checks_first = unchecked.iter().all(|indices| array.size() >= LONG_ROW * indices.length);
    for indices in unchecked {
        let faults = checks::setting_flag(engine, indices.out_of_range_mask(engine)?, &flag)?;
        if checks_first {
            map::visit(engine, &faults, "check_indices", None)?;
        } else {
            values = apply(engine, &COPY, array.dtype(), [values, faults])?;
        }
    }
    let run = || map::evaluate(engine, &values, values.shape(), "");
    let (is_set, out) = if checks_first {
        checks::is_set_before(engine, &flag, run)?
    } else {
        let out = run()?;
        checks::is_set_before(engine, &flag, || Ok(out))?
    };
    if is_set {
        unchecked.iter().try_for_each(|indices| indices.must_be_in_range(engine))?;
    }
    unchecked.iter().for_each(Indices::mark_checked);
    Ok(Array::new(engine, out))
}

/// Returns a new array of the elements that `index` selects.
pub fn gather(array: &Array, index: AdvancedIndex, mode: IndexMode) -> Result<Array> {
    gather_at(array, mode, |check| addresses(&array.engine, index, check))
}

/// NumPy's `take`: returns the elements at `indices` along `axis`, or without an axis, of the flattened array.
pub fn take(array: &Array, indices: Array, axis: Option<usize>, mode: IndexMode) -> Result<Array> {
    let list = IndexList::OnDevice(indices);
    if let Some(axis) = axis {
        return gather(array, AdvancedIndex::along(&array.layout, axis, list), mode);
    }
    match array.layout.reshaped(&[array.size()]) {
        Some(flat) => gather(array, AdvancedIndex::along(&flat, 0, list), mode),
        None => gather_at(array, mode, |check| flat_addresses(array, list, check)),
    }
}

/// Returns the address of each flat index, for a layout that cannot be flattened to a single stride.
fn flat_addresses(array: &Array, list: IndexList, check: IndexCheck) -> Result<Term> {
    let Array { engine, layout, .. } = array;
    let indices = check(Indices::new(engine, list, layout.size())?)?;
    let indices =
        apply(engine, &NORMALIZE_INDEX, DType::ULong, [indices, Term::count(layout.size())?])?;
    let mut address = Term::integer(DType::Long, layout.offset as i128)?;
    let mut inner = 1;
    for (length, stride) in layout.axes().rev().filter(|(length, _)| *length > 1) {
        let stride = Term::integer(DType::Long, stride as i128)?;
        let operands =
            [address, indices.clone(), Term::count(inner)?, Term::count(length)?, stride];
        address = apply(engine, &ADVANCE_FLAT, DType::Long, operands)?;
        inner *= length;
    }
    Ok(address)
}

/// NumPy's `take_along_axis`: each of `indices` gives the position along `axis`, and its own position gives the other
/// axes.
pub fn take_along(array: &Array, indices: Array, axis: usize, mode: IndexMode) -> Result<Array> {
    let engine = &array.engine;
    let length = array.shape()[axis];
    let stride = array.layout.strides[axis];
    let starts = array.layout.narrowed(axis, 0, 1);
    let has_same_rank = indices.shape().len() == array.shape().len();
    if !has_same_rank || shape::broadcast(&starts.shape, indices.shape()).is_err() {
        fault!(
            Argument,
            "indices of the shape {:?} do not match the shape {:?}: only axis {axis} may differ",
            indices.shape(),
            array.shape()
        );
    }
    gather_at(array, mode, |check| {
        let indices = check(Indices::new(engine, IndexList::OnDevice(indices), length)?)?;
        advance(engine, Term::Iota(starts), indices, length, stride)
    })
}
