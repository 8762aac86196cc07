//! Reads elements by lists of indices.

use crate::compute::arrays::{Array, Engine, Term, apply, checks, defer, map};
use crate::compute::error::Result;
use crate::compute::model::fault::fault;
use crate::compute::model::operations::COPY;
use crate::compute::model::{DType, Layout, Operation, operations, shape};
use crate::compute::ops::indexing::indices::{BAD_INDEX, Indices};
use crate::compute::ops::indexing::{List, Listed, Lookup};
use std::rc::Rc;

/// Moves address `$0` to index `$1` of an axis with length `$2` and stride `$3`. It holds the index inside the
/// axis, since that may not have been checked yet, and another queue may have changed it.
static ADVANCE: Operation =
    Operation::new("", "$0 + (long)min($1 < 0 ? $2 + (ulong)$1 : (ulong)$1, $2 - 1) * $3");
/// The same for a flat index `$0` of `$1` elements, which it gives counted from the start.
static FROM_START: Operation =
    Operation::new("", "min($0 < 0 ? $1 + (ulong)$0 : (ulong)$0, $1 - 1)");
/// Moves address `$0` along an axis with `$2` elements in each step, length `$3` and stride `$4`, for flat index `$1`.
static ADVANCE_FLAT: Operation = Operation::new("", "$0 + (long)($1 / $2 % $3) * $4");

/// Only names a kernel.
static TAKE: Operation = Operation::new("take", "$0");

const LONG_ROW: usize = 64;

/// What is known of the indices on the device.
#[derive(Clone, Copy, PartialEq)]
pub enum Trust {
    None,
    /// We made them. The gather is put off like any map, and one that lies outside is held inside.
    Full,
}

/// The index in the buffer of each selected element. `check` gets each list, and gives it for a kernel to read.
pub(super) fn addresses(
    engine: &Engine,
    listed: Listed,
    mut check: impl FnMut(Indices) -> Result<Term>,
) -> Result<Term> {
    let mut layout = listed.layout;
    let mut steps = Vec::new();
    // From the last, so that each list knows the axes that follow its own.
    for Lookup { list, length, stride, position } in listed.lookups.into_iter().rev() {
        let mut indices = Indices::new(engine, list, length)?;
        let own = &mut indices.elements.layout;
        let following = layout.shape.len() - position;
        layout.shape.insert_from_slice(position, &own.shape);
        layout.strides.insert_many(position, own.shape.iter().map(|_| 0));
        (0..following).for_each(|_| own.push_axis(1, 0));
        steps.push((check(indices)?, length, stride));
    }
    shape::check(&layout.shape)?;
    steps.into_iter().try_fold(Term::Iota(layout), |address, (indices, length, stride)| {
        advance(engine, address, indices, length, stride)
    })
}

/// [`addresses`] as an array. The lists are checked by the gather that has them too.
pub fn listed_addresses(engine: &Rc<Engine>, listed: Listed) -> Result<Array> {
    defer(engine, addresses(engine, listed, |indices| Ok(Term::Elements(indices.elements)))?)
}

/// The same for [`take_along`] of an array that has this `layout`.
pub fn addresses_along(layout: &Layout, indices: Array, axis: usize) -> Result<Array> {
    let engine = &indices.engine.clone();
    let (starts, length) = (Term::Iota(layout.narrowed(axis, 0, 1)), layout.shape[axis]);
    let indices = Term::Elements(Indices::new(engine, List::OnDevice(indices), length)?.elements);
    defer(engine, advance(engine, starts, indices, length, layout.strides[axis])?)
}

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

/// Gives each list for the kernel to read.
type Check<'a> = &'a mut dyn FnMut(Indices) -> Result<Term>;

/// A new array of the elements of `array` at the addresses that `find` gives. Its kernel holds each index inside its axis.
///
/// Unless the `trust` is full or the indices are known to be right, it raises for a bad one: as a scope does, or else at
/// once, by waiting.
fn looked_up(
    array: &Array,
    trust: Trust,
    find: impl FnOnce(Check) -> Result<Term>,
) -> Result<Array> {
    let engine = &array.engine;
    let mut unchecked = Vec::new();
    let addresses = find(&mut |indices| {
        let term = Term::Elements(indices.elements.clone());
        let is_trusted = indices.is_checked || (trust == Trust::Full && array.size() > 0);
        unchecked.extend((!is_trusted).then_some(indices));
        Ok(term)
    })?;
    // No kernel will run, or no index can be held inside.
    if array.size() == 0 || addresses.shape().contains(&0) {
        unchecked.drain(..).try_for_each(|indices| indices.must_lie_inside(engine))?;
    }
    let dtype = array.dtype();
    let operands = [Term::Table(array.elements()?), addresses];
    let mut values = apply(engine, operations::look_up(dtype), dtype, operands)?;
    if trust == Trust::None {
        values = apply(engine, &TAKE, dtype, [values])?;
    }
    if !unchecked.is_empty() && !engine.is_in_a_scope() {
        return checked_now(array, values, &unchecked);
    }
    for indices in unchecked {
        values = checks::after(
            engine,
            values,
            checks::begin(engine, indices.outside(engine)?, BAD_INDEX)?,
        )?;
    }
    defer(engine, values)
}

/// Computes the `values` of a gather from `array`, and raises for the first of its indices that lies outside.
fn checked_now(array: &Array, mut values: Term, unchecked: &[Indices]) -> Result<Array> {
    let engine = &array.engine;
    let flag = checks::new_flag(engine)?;
    // The check of a few indices of long rows is quick, and then the gather need not be waited for.
    let checks_first = unchecked.iter().all(|indices| array.size() >= LONG_ROW * indices.length);
    for indices in unchecked {
        let faults = checks::raising(engine, indices.outside(engine)?, &flag)?;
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
        unchecked.iter().try_for_each(|indices| indices.must_lie_inside(engine))?;
    }
    unchecked.iter().for_each(Indices::note_inside);
    Ok(Array::new(engine, out))
}

/// A new array of the selected elements.
pub fn gather(array: &Array, listed: Listed, trust: Trust) -> Result<Array> {
    looked_up(array, trust, |check| addresses(&array.engine, listed, check))
}

/// The elements at these indices along `axis`, or else of the flattened array.
pub fn take(array: &Array, indices: Array, axis: Option<usize>, trust: Trust) -> Result<Array> {
    let list = List::OnDevice(indices);
    if let Some(axis) = axis {
        return gather(array, Listed::along(&array.layout, axis, list), trust);
    }
    match array.layout.reshaped(&[array.size()]) {
        Some(flat) => gather(array, Listed::along(&flat, 0, list), trust),
        None => looked_up(array, trust, |check| flat_addresses(array, list, check)),
    }
}

/// The index in the buffer of each flat index, for a layout that no single stride walks.
fn flat_addresses(array: &Array, list: List, check: Check) -> Result<Term> {
    let Array { engine, layout, .. } = array;
    let indices = check(Indices::new(engine, list, layout.size())?)?;
    let indices = apply(engine, &FROM_START, DType::ULong, [indices, Term::count(layout.size())?])?;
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

/// For each of `indices`, the element at that index along `axis` and at its own index along the other axes.
pub fn take_along(array: &Array, indices: Array, axis: usize, trust: Trust) -> Result<Array> {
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
    looked_up(array, trust, |check| {
        let indices = check(Indices::new(engine, List::OnDevice(indices), length)?)?;
        advance(engine, Term::Iota(starts), indices, length, stride)
    })
}
