//! Integers that have more digits than the device's widest floats, cut into pieces that those hold exactly.

use crate::cl::base::scalar::{Number, Scalar};
use crate::compute::codegen::body::Types;
use crate::compute::exec::array::Array;
use crate::compute::exec::engine::Engine;
use crate::compute::exec::fusion::{apply, defer};
use crate::compute::exec::graph::Term;
use crate::compute::model::methods::{ADD, MODULO, Method};
use crate::compute::model::operations::Operation;
use crate::compute::model::types;
use crate::compute::ops::operand::{Operand, convert};
use crate::vm::base::Result;

/// The digits of `$0` from the place of `$1` up, and those below it. Both have its sign.
static HIGH: Operation = Operation::new("", "$0 - $0 % $b");
static LOW: Operation = Operation::new("", "$0 % $b");

/// The places at which integers of this type are cut, from the highest.
fn cuts(engine: &Engine, scalar: Scalar) -> &'static [u32] {
    match (types::is_wide_integer(scalar), scalar.size(), engine.has_doubles) {
        (true, 8, true) => &[11],
        (true, 8, false) => &[40, 16],
        (true, _, false) => &[8],
        _ => &[],
    }
}

fn is_cut(engine: &Engine, operand: &Operand) -> bool {
    match operand.number() {
        Some(number @ Number::Int(whole)) => {
            i64::try_from(whole).is_ok()
                && types::nearest(engine.widest_float(), number).and_then(Number::whole)
                    != Some(whole)
        }
        Some(_) => false,
        None => !cuts(engine, operand.scalar()).is_empty(),
    }
}

/// Whether an operation that gives `result` would round the integers on one side before it begins.
pub fn are_needed(engine: &Engine, operands: [&Operand; 2], result: Scalar) -> bool {
    result.is_float() && operands.iter().any(|each| is_cut(engine, each))
}

/// The piece with the highest digits, and then the others.
fn of_term(engine: &Engine, mut rest: Term) -> Result<(Term, Vec<Term>)> {
    let scalar = rest.scalar();
    let mut pieces = Vec::new();
    for place in cuts(engine, scalar) {
        let operands = [rest, Term::integer(scalar, 1 << place)?];
        pieces.push(apply(engine, &HIGH, scalar, operands.clone())?);
        rest = apply(engine, &LOW, scalar, operands)?;
    }
    pieces.push(rest);
    Ok((pieces.remove(0), pieces))
}

/// Arrays of floats whose sum is `array`, the smallest first. One that needs no cut is its own only piece.
pub fn of_array(array: &Array) -> Result<Vec<Array>> {
    let engine = &array.engine;
    if engine.has_doubles || cuts(engine, array.scalar()).is_empty() {
        return Ok(vec![array.clone()]);
    }
    let (highest, others) = of_term(engine, Term::Elements(array.computed()?))?;
    let as_floats = |piece| defer(engine, convert(engine, piece, Scalar::Float)?);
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
    let (highest, others) = of_term(engine, integers.term(Scalar::Long)?)?;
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
    let (highest, others) = of_term(engine, integers.term(Scalar::Long)?)?;
    let mut total = reduced(highest)?;
    for piece in others {
        total = reduced(apply(engine, &ADD.operation, types.work, [total, reduced(piece)?])?)?;
    }
    convert(engine, total, types.result)
}
