//! New arrays that are put together from pieces: `concatenate` and `pad`.

use crate::cl::base::Number;
use crate::compute::exec::{Array, Dense, Term, apply, defer, map};
use crate::compute::model::fault::fault;
use crate::compute::model::{DType, Layout, Operation, Shape};
use crate::compute::ops::elementwise::{guard, makers};
use crate::compute::ops::operand::{self, Operand, convert};
use crate::vm::Result;

/// A way to fill the indices beyond an axis's ends.
pub struct Padding {
    pub name: &'static str,
    /// The index inside an axis of length `$1` that index `$0` repeats. It is `None` for zeros.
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

/// Whether `$0` holds, and index `$1` lies inside an axis of length `$2`.
static IS_INSIDE: Operation = Operation::new("", "$0 && (ulong)$1 < $2");
/// Element `$2` of table `$1` where `$0` holds, and 0 elsewhere.
static PAD: Operation = Operation::new("pad", "$0 ? $1[$2] : ($W)0");
static PAD_HALF: Operation = Operation::new("pad", "$0 ? vload_half($2, $1) : 0");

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
    let dtype = operand::holding_all(engine, &Vec::from_iter(&pieces));
    pieces.iter().try_for_each(|piece| guard::common_type(engine, piece, dtype))?;
    let out = Dense::new(engine, &shape, dtype)?;
    let mut start = 0;
    for piece in std::iter::once(first).chain(others) {
        let length = piece.shape()[axis];
        let part = out.elements.layout.narrowed(axis, start, length);
        map::write(
            engine,
            &convert(engine, piece.term()?, dtype)?,
            &out.block,
            &part,
            "concatenate",
        )?;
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
    let dtype = array.dtype();
    if array.size() == 0 {
        return makers::full(engine, &shape, Number::Int(0), dtype);
    }
    let long = |number: i128| Term::integer(DType::Long, number);
    let mut start = Layout { shape: shape.clone(), ..array.layout.clone() };
    let mut is_inside = Term::integer(DType::Bool, 1)?;
    let mut moves = Vec::new();
    for (axis, [before, _]) in widths.iter().enumerate().filter(|(_, widths)| **widths != [0, 0]) {
        // Counted from the array's first. One below 0 wraps, as layouts allow.
        let index = Term::Iota(Layout {
            offset: before.wrapping_neg(),
            ..Layout::coordinate(&shape, axis)
        });
        let length = long(array.shape()[axis] as i128)?;
        match &padding.inside {
            Some(inside) => moves.push((
                apply(engine, inside, DType::Long, [index, length])?,
                std::mem::take(&mut start.strides[axis]),
            )),
            None => {
                start.advance(before.wrapping_neg(), start.strides[axis]);
                is_inside = apply(engine, &IS_INSIDE, DType::Bool, [is_inside, index, length])?;
            }
        }
    }
    let mut address = Term::Iota(start);
    for (index, stride) in moves {
        address = apply(engine, &STEP, DType::Long, [address, index, long(stride as i128)?])?;
    }
    let operation = if dtype == DType::Half { &PAD_HALF } else { &PAD };
    defer(
        engine,
        apply(engine, operation, dtype, [is_inside, Term::Table(array.elements()?), address])?,
    )
}
