//! New arrays that are put together from pieces: `concatenate` and `pad`.

use crate::cl::base::scalar::Scalar;
use crate::compute::exec::array::Array;
use crate::compute::exec::dense::Dense;
use crate::compute::exec::engine::Engine;
use crate::compute::exec::fusion::{self, apply};
use crate::compute::exec::graph::Term;
use crate::compute::exec::map;
use crate::compute::exec::plan::Plan;
use crate::compute::model::fault::fault;
use crate::compute::model::layout::Layout;
use crate::compute::model::operations::{self, Operation};
use crate::compute::model::shape::Shape;
use crate::compute::ops::guard;
use crate::compute::ops::operand::{self, Operand, convert};
use crate::vm::base::Result;

/// A way to fill the places beyond an axis's ends.
pub struct Padding {
    pub name: &'static str,
    /// The place inside an axis of length `$1` that place `$0` repeats. It is `None` for zeros.
    inside: Option<Operation>,
}

const fn repeating(name: &'static str, code: &'static str) -> Padding {
    Padding { name, inside: Some(Operation::new("", code)) }
}

pub static PADDINGS: [Padding; 4] = [
    Padding { name: "zero", inside: None },
    repeating("edge", "clamp($0, 0L, $1 - 1)"),
    repeating("wrap", "($0 % $1 + $1) % $1"),
    repeating("reflect", "$1 - 1 - (long)abs($1 - 1 - (long)abs($0) % max(2 * $1 - 2, 1L))"),
];

/// Moves address `$0` by `$1` steps of `$2`.
static STEP: Operation = Operation::new("", "$0 + $1 * $2");

/// Writes `values` into a part of `out`.
fn write(
    engine: &Engine,
    values: Term,
    out: &Dense,
    part: &Layout,
    purpose: &'static str,
) -> Result<()> {
    let values = convert(engine, values, out.scalar())?;
    fusion::admit(engine, std::slice::from_ref(&values), &part.shape)?;
    map::run(engine, Plan::writing(&values, &out.block, part), purpose)
}

/// The arrays one after the other along `axis`, which `first` has.
pub fn concatenate(first: &Array, others: &[Array], axis: usize) -> Result<Array> {
    let engine = &first.engine;
    let mut shape = Shape::from_slice(first.shape());
    for other in others {
        let mut pairs = first.shape().iter().zip(other.shape()).enumerate();
        let is_alike = pairs.all(|(each, (one, other))| each == axis || one == other);
        if !is_alike || other.shape().len() != shape.len() {
            fault!(
                Argument,
                "the shapes {:?} and {:?} do not match: only axis {axis} may differ",
                first.shape(),
                other.shape()
            );
        }
        shape[axis] = shape[axis].saturating_add(other.shape()[axis]);
    }
    let pieces: Vec<_> =
        std::iter::once(first).chain(others).cloned().map(Operand::Array).collect();
    let scalar = operand::holding_all(engine, &Vec::from_iter(&pieces));
    pieces.iter().try_for_each(|piece| guard::common_type(engine, piece, scalar))?;
    let out = Dense::new(engine, &shape, scalar)?;
    let mut start = 0;
    for piece in std::iter::once(first).chain(others) {
        let length = piece.shape()[axis];
        let part = out.elements.layout.narrowed(axis, start, length);
        write(engine, piece.term()?, &out, &part, "concatenate")?;
        start = start.saturating_add(length);
    }
    Ok(Array::new(engine, out))
}

/// The array with `widths`, one pair for each axis, added before and after it.
pub fn pad(array: &Array, widths: &[[usize; 2]], padding: &'static Padding) -> Result<Array> {
    let engine = &array.engine;
    let mut shape = Shape::new();
    for (axis, (length, [before, after])) in array.shape().iter().zip(widths).enumerate() {
        if *length == 0 && before.max(after) > &0 && padding.inside.is_some() {
            fault!(
                Argument,
                "axis {axis} is empty, so mode: :{} has nothing to repeat",
                padding.name
            );
        }
        shape.push(length.saturating_add(*before).saturating_add(*after));
    }
    let out = Dense::new(engine, &shape, array.scalar())?;
    // What has been written. It grows by one axis at a time, so that the corners repeat the sides.
    let mut done = out.elements.layout.clone();
    for (axis, [before, _]) in widths.iter().enumerate() {
        done = done.narrowed(axis, *before, array.shape()[axis]);
    }
    write(engine, array.term()?, &out, &done, "pad")?;
    for (axis, [before, after]) in widths.iter().copied().enumerate() {
        // The first place of each side, counted from the array's. One below 0 wraps, as layouts allow.
        for (first, width) in [(before.wrapping_neg(), before), (done.shape[axis], after)] {
            let side = done.narrowed(axis, first, width);
            let places = Layout { offset: first, ..Layout::coordinate(&side.shape, axis) };
            let values = match &padding.inside {
                Some(inside) => repeated(engine, &out, &done, axis, inside, places)?,
                None => Term::integer(out.scalar(), 0)?,
            };
            write(engine, values, &out, &side, "pad")?;
        }
        done = done.narrowed(axis, before.wrapping_neg(), shape[axis]);
    }
    Ok(Array::new(engine, out))
}

/// The elements of `out` that `places` along `axis` repeat, of those that are `done`.
fn repeated(
    engine: &Engine,
    out: &Dense,
    done: &Layout,
    axis: usize,
    inside: &'static Operation,
    places: Layout,
) -> Result<Term> {
    let long = |number: i128| Term::integer(Scalar::Long, number);
    let length = long(done.shape[axis] as i128)?;
    let places = apply(engine, inside, Scalar::Long, [Term::Place(places), length])?;
    let starts = Term::Place(done.narrowed(axis, 0, 1));
    let addresses =
        apply(engine, &STEP, Scalar::Long, [starts, places, long(done.strides[axis] as i128)?])?;
    let operands = [Term::Table(out.elements.clone()), addresses];
    apply(engine, operations::look_up(out.scalar()), out.scalar(), operands)
}
