//! Reads elements by lists of places.

use crate::cl::scalar::{Number, Scalar};
use crate::compute::exec::array::Array;
use crate::compute::exec::dense::Dense;
use crate::compute::exec::engine::Engine;
use crate::compute::exec::fusion::apply;
use crate::compute::exec::graph::{Elements, Term};
use crate::compute::exec::{map, transfer};
use crate::compute::model::fault::fault;
use crate::compute::model::layout::Layout;
use crate::compute::model::operations::Operation;
use crate::compute::model::{run, shape, types};
use crate::compute::ops::index::{List, Listed, Lookup, out_of_range};
use crate::compute::ops::{create, reduce, scan};
use crate::vm::base::Result;
use std::sync::Arc;

/// Whether index `$0` lies outside an axis of length `$1`.
static IS_OUTSIDE: Operation = Operation::new("", "($0 < 0 ? $1 + (ulong)$0 : (ulong)$0) >= $1");
/// Moves address `$0` to index `$1` of an axis with length `$2` and stride `$3`. The index has been checked, and
/// is held inside the axis in case another queue has changed it since.
static ADVANCE: Operation =
    Operation::new("", "$0 + (long)min($1 < 0 ? $2 + (ulong)$1 : (ulong)$1, $2 - 1) * $3");
/// The same for a flat index `$0` of `$1` elements, which it gives counted from the start.
static FROM_START: Operation =
    Operation::new("", "min($0 < 0 ? $1 + (ulong)$0 : (ulong)$0, $1 - 1)");
/// Moves address `$0` along an axis with `$2` elements in each step, length `$3` and stride `$4`, for flat index `$1`.
static ADVANCE_FLAT: Operation = Operation::new("", "$0 + (long)($1 / $2 % $3) * $4");
static LOOK_UP: Operation = Operation::new("", "$0[$1]");

/// The place in the buffer of each selected element. `keep` gets each list that is on the device, and may copy it.
pub fn addresses(
    engine: &Arc<Engine>,
    listed: Listed,
    keep: impl Fn(Elements) -> Result<Elements>,
) -> Result<Term> {
    let mut layout = listed.layout;
    let mut steps = Vec::new();
    // From the last, so that each list knows the axes that follow its own.
    for Lookup { list, length, stride, position } in listed.lookups.into_iter().rev() {
        let mut places = keep(checked_places(engine, list, length)?)?;
        let following = layout.shape.len() - position;
        layout.shape.insert_from_slice(position, &places.layout.shape);
        layout.strides.insert_many(position, places.layout.shape.iter().map(|_| 0));
        (0..following).for_each(|_| places.layout.push_axis(1, 0));
        steps.push([
            Term::Elements(places),
            Term::integer(Scalar::ULong, length as i128)?,
            Term::integer(Scalar::Long, stride as i128)?,
        ]);
    }
    shape::check(&layout.shape)?;
    steps.into_iter().try_fold(Term::Place(layout), |address, step| {
        apply(engine, &ADVANCE, Scalar::Long, [address].into_iter().chain(step))
    })
}

/// The list on the device, once every place is known to lie inside an axis of `length`.
fn checked_places(engine: &Arc<Engine>, list: List, length: usize) -> Result<Elements> {
    match list {
        List::OnHost { shape, .. } if shape.contains(&0) => {
            Ok(Dense::new(engine, &shape, Scalar::Long)?.elements)
        }
        List::OnHost { shape, places } => {
            let mut bytes = Vec::with_capacity(8 * places.len());
            for index in places {
                let Some(place) = run::place(index, length) else {
                    return out_of_range(index, length);
                };
                bytes.extend((place as i64).to_ne_bytes());
            }
            Ok(Dense::table(engine, &bytes, Scalar::Long)?.part(0, &shape).elements)
        }
        List::OnDevice(places) if places.size() == 0 => {
            Ok(Dense::new(engine, places.shape(), Scalar::Long)?.elements)
        }
        List::OnDevice(places) => {
            if places.scalar().is_float() {
                fault!(Type, "indices must be integers, not :{}", places.scalar().name());
            }
            let places = places.computed()?;
            must_lie_inside(engine, &places, length)?;
            Ok(places)
        }
        List::Mask(mask) => {
            if mask.shape() != [length] {
                fault!(
                    Index,
                    "a mask of the shape {:?} cannot index an axis of size {length}. A mask has the length of one \
                     axis, or stands alone and has the shape of its array",
                    mask.shape()
                );
            }
            scan::select(&create::arange(engine, length, types::index(length))?, &mask)?.computed()
        }
    }
}

fn must_lie_inside(engine: &Engine, places: &Elements, length: usize) -> Result<()> {
    let operands = [Term::Elements(places.clone()), Term::integer(Scalar::ULong, length as i128)?];
    let outside = apply(engine, &IS_OUTSIDE, Scalar::UChar, operands)?;
    let Some(first) = reduce::whole::first_true(engine, outside)? else { return Ok(()) };
    let culprit = map::densify(engine, places.clone())?.part(first, &[1]);
    let index = transfer::numbers(engine, &culprit)?.into_iter().find_map(Number::whole);
    out_of_range(index.unwrap_or_default(), length)
}

/// A new array of the selected elements.
pub fn gather(array: &Array, listed: Listed) -> Result<Array> {
    look_up(array, addresses(&array.engine, listed, Ok)?)
}

fn look_up(array: &Array, addresses: Term) -> Result<Array> {
    let engine = &array.engine;
    let values =
        apply(engine, &LOOK_UP, array.scalar(), [Term::Table(array.computed()?), addresses])?;
    Ok(Array::new(engine, map::evaluate(engine, &values, values.shape(), "take")?)
        .masked(array.is_mask))
}

/// The elements at these places of the flattened array.
pub fn take(array: &Array, places: Array) -> Result<Array> {
    let length = array.size();
    let list = List::OnDevice(places);
    let Some(flat) = array.layout.reshaped(&[length]) else {
        return look_up(array, flat_addresses(&array.engine, &array.layout, list)?);
    };
    let lookup = Lookup { list, length, stride: flat.strides[0], position: 0 };
    gather(array, Listed { layout: Layout::point(flat.offset), lookups: vec![lookup] })
}

/// The place in the buffer of each flat index, for a layout that no single stride walks.
fn flat_addresses(engine: &Arc<Engine>, layout: &Layout, list: List) -> Result<Term> {
    let count = |number: usize| Term::integer(Scalar::ULong, number as i128);
    let places = Term::Elements(checked_places(engine, list, layout.size())?);
    let places = apply(engine, &FROM_START, Scalar::ULong, [places, count(layout.size())?])?;
    let mut address = Term::integer(Scalar::Long, layout.offset as i128)?;
    let mut inner = 1;
    for (length, stride) in layout.axes().rev().filter(|(length, _)| *length > 1) {
        let stride = Term::integer(Scalar::Long, stride as i128)?;
        let operands = [address, places.clone(), count(inner)?, count(length)?, stride];
        address = apply(engine, &ADVANCE_FLAT, Scalar::Long, operands)?;
        inner *= length;
    }
    Ok(address)
}
