//! An array with more elements before and after it.

use crate::cl::base::Number;
use crate::compute::arrays::{Array, Term, apply, defer};
use crate::compute::error::Result;
use crate::compute::model::fault::fault;
use crate::compute::model::{DType, Layout, Operation, Shape};
use crate::compute::ops::elementwise::makers;

/// A way to fill the indices beyond an axis's ends.
pub struct Padding {
    pub name: &'static str,
    /// The index inside an axis of length `$1` that index `$0` repeats. It is `None` for a constant.
    inside: Option<Operation>,
}

const fn repeating(name: &'static str, code: &'static str) -> Padding {
    Padding { name, inside: Some(Operation::new("", code)) }
}

pub static PADDINGS: [Padding; 4] = [
    Padding { name: "zero", inside: None },
    repeating("edge", "clamp($0, 0L, $1 - 1)"),
    repeating("wrap", "(ulong)$0 < $1 ? $0 : ($0 % $1 + $1) % $1"),
    repeating(
        "reflect",
        "(ulong)$0 < $1 ? $0 : $1 - 1 - (long)abs($1 - 1 - (long)abs($0) % max(2 * $1 - 2, 1L))",
    ),
];

pub static CONSTANT: &Padding = &PADDINGS[0];

impl Padding {
    pub fn repeats_elements(&self) -> bool {
        self.inside.is_some()
    }
}

/// Moves address `$0` by `$1` steps of `$2`.
static STEP: Operation = Operation::new("", "$0 + $1 * $2");

/// Whether `$0` holds, and index `$1` lies inside an axis of length `$2`.
static IS_INSIDE: Operation = Operation::new("", "$0 && (ulong)$1 < $2");
/// Element `$2` of table `$1` where `$0` holds, and `$3` elsewhere.
static PAD: Operation = Operation::new("pad", "$0 ? $1[$2] : $d");
static PAD_HALF: Operation = Operation::new("pad", "$0 ? vload_half($2, $1) : $d");

/// The array with `widths`, one pair for each axis, added before and after it. `value` is the constant, if it takes one.
pub fn pad(
    array: &Array,
    widths: &[[usize; 2]],
    padding: &'static Padding,
    value: Number,
) -> Result<Array> {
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
        return makers::full(engine, &shape, value, dtype);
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
        apply(
            engine,
            operation,
            dtype,
            [is_inside, Term::Table(array.elements()?), address, Term::number(dtype, value)?],
        )?,
    )
}
