//! Reads elements by lists of indices.

use crate::compute::exec::{Array, Engine, Term, alarm, apply, defer, map, transfer};
use crate::compute::model::fault::fault;
use crate::compute::model::{DType, Operation, operations, shape};
use crate::compute::ops::indexing::indices::{BAD_INDEX, Indices};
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

/// Gives `$0`, and sets the flag `$2` if `$1` is true.
static WATCH: Operation = Operation::new("", "($1 ? ($2[0] = 1) : 0), $0");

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

struct Gather {
    values: Term,
    /// The lists that a flag is set for, and whether it is the kernel of the values that sets it.
    watched: Vec<Indices>,
    sets_flag: bool,
}

/// The elements of `array` at the addresses that `find` gives. Their kernel sets `flag` for an index that lies outside,
/// and holds it inside.
fn look_up(
    array: &Array,
    flag: Option<Term>,
    find: impl FnOnce(Check) -> Result<Term>,
) -> Result<Gather> {
    let engine = &array.engine;
    let mut watched = Vec::new();
    let mut sets_flag = false;
    let addresses = find(&mut |indices| {
        let term = Term::Elements(indices.elements.clone());
        let Some(flag) = flag.clone().filter(|_| !indices.is_checked) else { return Ok(term) };
        let operands = [term.clone(), indices.outside(engine)?, flag];
        let watching = apply(engine, &WATCH, indices.elements.dtype, operands)?;
        let has_long_rows = array.size() >= LONG_ROW * indices.length;
        watched.push(indices);
        // The check of a few indices of long rows is quick, and then the gather need not be waited for.
        if has_long_rows && !alarm::is_put_off(engine) {
            return map::visit(engine, &watching, "check_indices", None).map(|()| term);
        }
        sets_flag = true;
        Ok(watching)
    })?;
    // No kernel will run, or no index can be held inside.
    if array.size() == 0 || addresses.shape().contains(&0) {
        watched.iter().try_for_each(|indices| indices.must_lie_inside(engine))?;
    }
    let operands = [Term::Table(array.elements()?), addresses];
    let values = apply(engine, operations::look_up(array.dtype()), array.dtype(), operands)?;
    Ok(Gather { values, watched, sets_flag })
}

/// [`look_up`] as a new array. Unless its `trust` is full, it raises for a bad index: at once, by waiting, or else as a
/// scope or a recording does.
fn looked_up(
    array: &Array,
    trust: Trust,
    find: impl FnOnce(Check) -> Result<Term>,
) -> Result<Array> {
    let engine = &array.engine;
    if trust == Trust::Full && array.size() > 0 {
        return defer(engine, look_up(array, None, find)?.values);
    }
    let run = |values: Term| {
        Ok(Array::new(engine, map::evaluate(engine, &values, values.shape(), "take")?))
    };
    if alarm::is_put_off(engine) {
        return alarm::watching(engine, BAD_INDEX, |flag| {
            run(look_up(array, Some(flag), find)?.values)
        });
    }
    let byte = alarm::clear_byte(engine)?;
    let Gather { values, watched, sets_flag } =
        look_up(array, Some(Term::Table(byte.clone())), find)?;
    if watched.is_empty() {
        alarm::spare(engine, byte);
        return run(values);
    }
    let (is_set, out) = if sets_flag {
        let out = run(values)?;
        (transfer::take_flag(engine, byte)?, out)
    } else {
        transfer::take_flag_before(engine, byte, || run(values))?
    };
    if is_set {
        watched.iter().try_for_each(|indices| indices.must_lie_inside(engine))?;
    }
    Ok(out)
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
