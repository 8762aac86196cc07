//! Reads elements by lists of indices.

use crate::compute::exec::{Array, Engine, Term, apply, map};
use crate::compute::model::fault::fault;
use crate::compute::model::{DType, Operation, operations, shape};
use crate::compute::ops::indexing::indices::{IndexCheck, Indices};
use crate::compute::ops::indexing::{List, Listed, Lookup};
use crate::vm::Result;

/// Moves address `$0` to index `$1` of an axis with length `$2` and stride `$3`. It holds the index inside the
/// axis, since that may not have been checked yet, and another queue may have changed it.
static ADVANCE: Operation =
    Operation::new("", "$0 + (long)min($1 < 0 ? $2 + (ulong)$1 : (ulong)$1, $2 - 1) * $3");
/// The same for a flat index `$0` of `$1` elements, which it gives counted from the start.
static FROM_START: Operation =
    Operation::new("", "min($0 < 0 ? $1 + (ulong)$0 : (ulong)$0, $1 - 1)");
/// Moves address `$0` along an axis with `$2` elements in each step, length `$3` and stride `$4`, for flat index `$1`.
static ADVANCE_FLAT: Operation = Operation::new("", "$0 + (long)($1 / $2 % $3) * $4");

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
        let mut places = Indices::new(engine, list, length)?;
        let own = &mut places.elements.layout;
        let following = layout.shape.len() - position;
        layout.shape.insert_from_slice(position, &own.shape);
        layout.strides.insert_many(position, own.shape.iter().map(|_| 0));
        (0..following).for_each(|_| own.push_axis(1, 0));
        steps.push((check(places)?, length, stride));
    }
    shape::check(&layout.shape)?;
    steps.into_iter().try_fold(Term::Iota(layout), |address, (places, length, stride)| {
        advance(engine, address, places, length, stride)
    })
}

fn advance(
    engine: &Engine,
    address: Term,
    places: Term,
    length: usize,
    stride: isize,
) -> Result<Term> {
    let stride = Term::integer(DType::Long, stride as i128)?;
    apply(engine, &ADVANCE, DType::Long, [address, places, Term::count(length)?, stride])
}

/// The elements of `array` at the addresses that `find` gives, whose lists are watched.
fn look_up(array: &Array, find: impl FnOnce(&mut IndexCheck) -> Result<Term>) -> Result<Array> {
    let engine = &array.engine;
    let mut watch = IndexCheck::default();
    let addresses = find(&mut watch)?;
    // No kernel will run, or no index can be held inside.
    if array.size() == 0 || addresses.shape().contains(&0) {
        watch.check_now(engine)?;
    }
    let operands = [Term::Table(array.computed()?), addresses];
    let values = apply(engine, operations::look_up(array.dtype()), array.dtype(), operands)?;
    let out = map::evaluate(engine, &values, values.shape(), "take")?;
    watch.finish(engine)?;
    Ok(Array::new(engine, out))
}

/// A new array of the selected elements.
pub fn gather(array: &Array, listed: Listed) -> Result<Array> {
    let engine = &array.engine;
    look_up(array, |watch| addresses(engine, listed, |places| watch.over(engine, places)))
}

/// The elements at these indices along `axis`, or else of the flattened array.
pub fn take(array: &Array, places: Array, axis: Option<usize>) -> Result<Array> {
    let list = List::OnDevice(places);
    if let Some(axis) = axis {
        return gather(array, Listed::along(&array.layout, axis, list));
    }
    match array.layout.reshaped(&[array.size()]) {
        Some(flat) => gather(array, Listed::along(&flat, 0, list)),
        None => look_up(array, |watch| flat_addresses(array, list, watch)),
    }
}

/// The index in the buffer of each flat index, for a layout that no single stride walks.
fn flat_addresses(array: &Array, list: List, watch: &mut IndexCheck) -> Result<Term> {
    let Array { engine, layout, .. } = array;
    let places = watch.over(engine, Indices::new(engine, list, layout.size())?)?;
    let places = apply(engine, &FROM_START, DType::ULong, [places, Term::count(layout.size())?])?;
    let mut address = Term::integer(DType::Long, layout.offset as i128)?;
    let mut inner = 1;
    for (length, stride) in layout.axes().rev().filter(|(length, _)| *length > 1) {
        let stride = Term::integer(DType::Long, stride as i128)?;
        let operands = [address, places.clone(), Term::count(inner)?, Term::count(length)?, stride];
        address = apply(engine, &ADVANCE_FLAT, DType::Long, operands)?;
        inner *= length;
    }
    Ok(address)
}

/// For each of `indices`, the element at that index along `axis` and at its own index along the other axes.
pub fn take_along(array: &Array, places: Array, axis: usize) -> Result<Array> {
    let engine = &array.engine;
    let length = array.shape()[axis];
    let stride = array.layout.strides[axis];
    let starts = array.layout.narrowed(axis, 0, 1);
    let has_same_rank = places.shape().len() == array.shape().len();
    if !has_same_rank || shape::broadcast(&starts.shape, places.shape()).is_err() {
        fault!(
            Argument,
            "indices of the shape {:?} do not match the shape {:?}: only axis {axis} may differ",
            places.shape(),
            array.shape()
        );
    }
    look_up(array, |watch| {
        let places = watch.over(engine, Indices::new(engine, List::OnDevice(places), length)?)?;
        advance(engine, Term::Iota(starts), places, length, stride)
    })
}
