//! Arithmetic on integers that have more digits than the device's widest float type. Each integer is split into pieces
//! that the floats hold exactly, and whose sum is the integer. For a `:long` on a device with doubles:
//!
//! ```text
//! x       = 2**60 + 5               a double would round this to 2**60
//! pieces  = 2**60 and 5             split at bit 11
//! x - y   = (2**60 - y) + 5         exactly 5.0 for y = 2.0**60
//! ```

use crate::cl::base::Number;
use crate::compute::arrays::{Array, Engine, Term, apply, defer};
use crate::compute::error::Result;
use crate::compute::graph::Types;
use crate::compute::model::methods::ADD;
use crate::compute::model::{DType, Method, Operation, dtype};
use crate::compute::ops::operand::{Operand, convert};

/// Split `$0` at the power of two `$b`: `HIGH` keeps the bits from there up, and `LOW` the bits below. Both pieces have
/// the sign of `$0`.
static HIGH: Operation = Operation::new("", "$0 - $0 % $b");
static LOW: Operation = Operation::new("", "$0 % $b");

/// Returns the bit positions at which integers of this type are split, highest first. It is empty if the device's
/// floats hold the type exactly.
fn split_bits(engine: &Engine, dtype: DType) -> &'static [u32] {
    match (dtype::is_wide_integer(dtype), dtype.size(), engine.has_doubles) {
        (true, 8, true) => &[11],
        (true, 8, false) => &[40, 16],
        (true, _, false) => &[8],
        _ => &[],
    }
}

/// Whether the operand may hold integers that the device's widest float type would round.
pub fn needs_splitting(engine: &Engine, operand: &Operand) -> bool {
    match operand.number() {
        Some(number @ Number::Int(integer)) => {
            i64::try_from(integer).is_ok()
                && dtype::nearest(engine.widest_float(), number).and_then(Number::whole)
                    != Some(integer)
        }
        Some(_) => false,
        None => !split_bits(engine, operand.dtype()).is_empty(),
    }
}

/// Whether an operation with the type `result` would round the integers of an operand by converting them to floats.
pub fn are_needed(engine: &Engine, operands: [&Operand; 2], result: DType) -> bool {
    result.is_float() && operands.iter().any(|each| needs_splitting(engine, each))
}

/// Splits integers, and returns the most significant piece, and then the other pieces in falling order.
fn split_term(engine: &Engine, mut rest: Term) -> Result<(Term, Vec<Term>)> {
    let dtype = rest.dtype();
    let mut pieces = Vec::new();
    for bit in split_bits(engine, dtype) {
        let operands = [rest, Term::integer(dtype, 1 << bit)?];
        pieces.push(apply(engine, &HIGH, dtype, operands.clone())?);
        rest = apply(engine, &LOW, dtype, operands)?;
    }
    pieces.push(rest);
    Ok((pieces.remove(0), pieces))
}

/// Returns `:float` arrays whose sum is `array`, the least significant first. On a device with doubles, or for a type
/// that needs no splitting, the only piece is the array itself.
pub fn split(array: &Array) -> Result<Vec<Array>> {
    let engine = &array.engine;
    if engine.has_doubles || split_bits(engine, array.dtype()).is_empty() {
        return Ok(vec![array.clone()]);
    }
    let (highest, others) = split_term(engine, Term::Elements(array.computed()?))?;
    let as_floats = |piece| defer(engine, convert(engine, piece, DType::Float)?);
    others.into_iter().rev().chain([highest]).map(as_floats).collect()
}

/// Adds or subtracts floats and integers that need splitting, in either order. The floats are combined with the most
/// significant piece first, since that is where digits may cancel.
pub fn sum(
    engine: &Engine,
    method: &'static Method,
    types: Types,
    [left, right]: [&Operand; 2],
) -> Result<Term> {
    let is_left = needs_splitting(engine, left);
    let [integers, floats] = if is_left { [left, right] } else { [right, left] };
    let (highest, others) = split_term(engine, integers.term(DType::Long)?)?;
    let floats = floats.term(types.work)?;
    let operands = if is_left { [highest, floats] } else { [floats, highest] };
    let mut total = apply(engine, &method.operation, types.work, operands)?;
    let method_for_others = if is_left { &ADD } else { method };
    for piece in others {
        total = apply(engine, &method_for_others.operation, types.work, [total, piece])?;
    }
    convert(engine, total, types.result)
}
