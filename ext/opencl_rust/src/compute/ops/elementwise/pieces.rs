//! Integers that have more digits than the device's widest floats, cut into pieces that those hold exactly.

use crate::cl::base::Number;
use crate::compute::arrays::{Array, Engine, Term, apply, defer};
use crate::compute::error::Result;
use crate::compute::graph::Types;
use crate::compute::model::methods::{ADD, MODULO};
use crate::compute::model::{DType, Method, Operation, dtype};
use crate::compute::ops::operand::{Operand, convert};

/// The digits of `$0` from the index of `$1` up, and those below it. Both have its sign.
static HIGH: Operation = Operation::new("", "$0 - $0 % $b");
static LOW: Operation = Operation::new("", "$0 % $b");

/// The indices at which integers of this type are cut, from the highest.
fn cuts(engine: &Engine, dtype: DType) -> &'static [u32] {
    match (dtype::is_wide_integer(dtype), dtype.size(), engine.has_doubles) {
        (true, 8, true) => &[11],
        (true, 8, false) => &[40, 16],
        (true, _, false) => &[8],
        _ => &[],
    }
}

/// Whether the operand may have integers that the widest floats would round.
pub fn is_cut(engine: &Engine, operand: &Operand) -> bool {
    match operand.number() {
        Some(number @ Number::Int(whole)) => {
            i64::try_from(whole).is_ok()
                && dtype::nearest(engine.widest_float(), number).and_then(Number::whole)
                    != Some(whole)
        }
        Some(_) => false,
        None => !cuts(engine, operand.dtype()).is_empty(),
    }
}

/// Whether an operation that gives `result` would round the integers on one side before it begins.
pub fn are_needed(engine: &Engine, operands: [&Operand; 2], result: DType) -> bool {
    result.is_float() && operands.iter().any(|each| is_cut(engine, each))
}

/// The piece with the highest digits, and then the others.
fn of_term(engine: &Engine, mut rest: Term) -> Result<(Term, Vec<Term>)> {
    let dtype = rest.dtype();
    let mut pieces = Vec::new();
    for index in cuts(engine, dtype) {
        let operands = [rest, Term::integer(dtype, 1 << index)?];
        pieces.push(apply(engine, &HIGH, dtype, operands.clone())?);
        rest = apply(engine, &LOW, dtype, operands)?;
    }
    pieces.push(rest);
    Ok((pieces.remove(0), pieces))
}

/// Arrays of floats whose sum is `array`, the smallest first. One that needs no cut is its own only piece.
pub fn of_array(array: &Array) -> Result<Vec<Array>> {
    let engine = &array.engine;
    if engine.has_doubles || cuts(engine, array.dtype()).is_empty() {
        return Ok(vec![array.clone()]);
    }
    let (highest, others) = of_term(engine, Term::Elements(array.computed()?))?;
    let as_floats = |piece| defer(engine, convert(engine, piece, DType::Float)?);
    others.into_iter().rev().chain([highest]).map(as_floats).collect()
}

/// A sum or a difference. The floats meet the highest digits first, where they may cancel.
pub fn sum(
    engine: &Engine,
    method: &'static Method,
    types: Types,
    [left, right]: [&Operand; 2],
) -> Result<Term> {
    let is_left = is_cut(engine, left);
    let [integers, floats] = if is_left { [left, right] } else { [right, left] };
    let (highest, others) = of_term(engine, integers.term(DType::Long)?)?;
    let floats = floats.term(types.work)?;
    let operands = if is_left { [highest, floats] } else { [floats, highest] };
    let mut total = apply(engine, &method.operation, types.work, operands)?;
    let later = if is_left { &ADD } else { method };
    for piece in others {
        total = apply(engine, &later.operation, types.work, [total, piece])?;
    }
    convert(engine, total, types.result)
}

/// The remainder of integers over floats, from that of each piece.
pub fn remainder(engine: &Engine, types: Types, [integers, floats]: [&Operand; 2]) -> Result<Term> {
    let divisor = floats.term(types.work)?;
    let reduced = |term| apply(engine, &MODULO.operation, types.work, [term, divisor.clone()]);
    let (highest, others) = of_term(engine, integers.term(DType::Long)?)?;
    let mut total = reduced(highest)?;
    for piece in others {
        total = reduced(apply(engine, &ADD.operation, types.work, [total, reduced(piece)?])?)?;
    }
    convert(engine, total, types.result)
}
