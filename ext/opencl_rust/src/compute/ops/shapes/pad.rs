//! NumPy's `pad`: extends an array before and after each axis, with a constant or with repeated elements.
//!
//! The result is a deferred gather. For `1 2 3` with two more elements on each side:
//!
//! ```text
//! zero     0 0 | 1 2 3 | 0 0
//! edge     1 1 | 1 2 3 | 3 3
//! wrap     2 3 | 1 2 3 | 1 2
//! reflect  3 2 | 1 2 3 | 2 1
//! ```

use crate::cl::base::Number;
use crate::compute::arrays::{Array, Term, apply, defer};
use crate::compute::error::Result;
use crate::compute::model::fault::fault;
use crate::compute::model::{DType, Layout, Operation, Shape};
use crate::compute::ops::elementwise::creation;

/// A `mode:` of padding: what lies beyond the ends of an axis.
pub struct Padding {
    pub name: &'static str,
    /// Maps any index `$0` to the index that it repeats in an axis of length `$1`. It is `None` for constant padding.
    source_index: Option<Operation>,
}

const fn repeating(name: &'static str, code: &'static str) -> Padding {
    Padding { name, source_index: Some(Operation::new("", code)) }
}

pub static PADDINGS: [Padding; 4] = [
    Padding { name: "zero", source_index: None },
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
        self.source_index.is_some()
    }
}

/// Advances the address `$0` by `$1` times the stride `$2`.
static ADVANCE: Operation = Operation::new("", "$0 + $1 * $2");

/// Whether `$0` is true, and the index `$1` lies inside an axis of length `$2`.
static IS_INSIDE: Operation = Operation::new("", "$0 && (ulong)$1 < $2");
/// Element `$2` of the buffer `$1` where `$0` is true, and the constant `$d` elsewhere.
static PAD: Operation = Operation::new("pad", "$0 ? $1[$2] : $d");
static PAD_HALF: Operation = Operation::new("pad", "$0 ? vload_half($2, $1) : $d");

/// Pads `array` by `widths`, which has a pair (before, after) for each axis. `value` is used by constant padding.
pub fn pad(
    array: &Array,
    widths: &[[usize; 2]],
    padding: &'static Padding,
    value: Number,
) -> Result<Array> {
    let engine = &array.engine;
    let mut shape = Shape::new();
    for (axis, (length, [before, after])) in array.shape().iter().zip(widths).enumerate() {
        if *length == 0 && before.max(after) > &0 && padding.source_index.is_some() {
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
        return creation::full(engine, &shape, value, dtype);
    }
    let long = |number: i128| Term::integer(DType::Long, number);
    let mut start = Layout { shape: shape.clone(), ..array.layout.clone() };
    let mut is_inside = Term::integer(DType::Bool, 1)?;
    let mut steps = Vec::new();
    for (axis, [before, _]) in widths.iter().enumerate().filter(|(_, widths)| **widths != [0, 0]) {
        // The index into the source array. It is negative before the source: the offset wraps around, as layouts allow.
        let index = Term::Iota(Layout {
            offset: before.wrapping_neg(),
            ..Layout::coordinate(&shape, axis)
        });
        let length = long(array.shape()[axis] as i128)?;
        match &padding.source_index {
            Some(source_index) => steps.push((
                apply(engine, source_index, DType::Long, [index, length])?,
                std::mem::take(&mut start.strides[axis]),
            )),
            None => {
                start.advance(before.wrapping_neg(), start.strides[axis]);
                is_inside = apply(engine, &IS_INSIDE, DType::Bool, [is_inside, index, length])?;
            }
        }
    }
    let mut address = Term::Iota(start);
    for (index, stride) in steps {
        address = apply(engine, &ADVANCE, DType::Long, [address, index, long(stride as i128)?])?;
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
