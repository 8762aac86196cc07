//! Results whose elements are picked from the operands: `where` and `clamp`.

use crate::cl::base::Number;
use crate::compute::arrays::{Array, Term, apply};
use crate::compute::error::Result;
use crate::compute::model::operations::CHOOSE;
use crate::compute::model::{DType, Operation, dtype};
use crate::compute::ops::elementwise::guard::{self, Guard};
use crate::compute::ops::operand::{self, Operand};

static AT_LEAST: Operation = Operation::new("clamp", "$a < $b || $b != $b ? $b : $a");
static AT_MOST: Operation = Operation::new("clamp", "$a > $b || $b != $b ? $b : $a");

/// `chosen` where `mask` is not zero, and `other` elsewhere.
pub fn choose(mask: &Array, chosen: &Operand, other: &Operand) -> Result<Array> {
    let engine = &mask.engine;
    let mut dtype = operand::holding_all(engine, &[chosen, other]);
    let is_long_integer =
        |each: &&Operand| matches!(each, Operand::Number(Number::Int(_))) && each.needs_doubles();
    if dtype.is_float() && [chosen, other].iter().any(is_long_integer) {
        if !engine.has_doubles {
            return Err(guard::BEYOND_FLOAT.fault("").into());
        }
        dtype = engine.widest(dtype);
    }
    let mut guard = Guard::new(engine);
    guard.common_type(chosen, dtype)?;
    guard.common_type(other, dtype)?;
    let mut condition = mask.term()?;
    if mask.dtype().is_float() {
        condition = operand::nonzero(engine, condition, DType::Bool)?;
    }
    let operands = [condition, chosen.term(dtype)?, other.term(dtype)?];
    guard.defer(apply(engine, &CHOOSE, dtype, operands)?)
}

/// NaN as an element or as a bound gives NaN. Where the bounds cross, the upper one wins.
pub fn clamp(array: &Array, least: Option<Operand>, most: Option<Operand>) -> Result<Array> {
    let engine = &array.engine;
    let own = Operand::Array(array.clone());
    let operands: Vec<_> = [&own].into_iter().chain(&least).chain(&most).collect();
    let dtype = operand::holding_all(engine, &operands);
    dtype::must_be_real("clamp", dtype)?;
    let mut guard = Guard::new(engine);
    operands.iter().try_for_each(|each| guard.common_type(each, dtype))?;
    let mut values = array.term()?;
    for (bound, operation, is_upper) in [(least, &AT_LEAST, false), (most, &AT_MOST, true)] {
        let bound = match bound {
            Some(Operand::Number(number)) => Term::number(dtype, within(dtype, number, is_upper))?,
            Some(array) => array.term(dtype)?,
            None => continue,
        };
        values = apply(engine, operation, dtype, [values, bound])?;
    }
    guard.defer(values)
}

/// The bound, or the end of the type if it is a finite number past that.
fn within(dtype: DType, bound: Number, is_upper: bool) -> Number {
    let largest = dtype::largest(dtype);
    match (dtype.limits(), bound) {
        (Some((_, most)), Number::Int(whole)) if is_upper => Number::Int(whole.min(most)),
        (Some((least, _)), Number::Int(whole)) => Number::Int(whole.max(least)),
        _ if !bound.to_f64().is_finite() => bound,
        _ if is_upper => Number::Float(bound.to_f64().min(largest)),
        _ => Number::Float(bound.to_f64().max(-largest)),
    }
}
