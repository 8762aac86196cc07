//! `where` and `clamp`: operations whose result is, at each index, the element of one of the operands.

use crate::cl::base::Number;
use crate::compute::arrays::{Array, Term, apply};
use crate::compute::error::Result;
use crate::compute::model::operations::CHOOSE;
use crate::compute::model::{DType, Operation, dtype};
use crate::compute::ops::elementwise::guard::{self, Guard};
use crate::compute::ops::operand::{self, Operand};

static CLAMP_BELOW: Operation = Operation::new("clamp", "$a < $b || $b != $b ? $b : $a");
static CLAMP_ABOVE: Operation = Operation::new("clamp", "$a > $b || $b != $b ? $b : $a");

/// NumPy's `where`: returns `chosen` where `mask` is not zero, and `other` elsewhere.
pub fn choose(mask: &Array, chosen: &Operand, other: &Operand) -> Result<Array> {
    let engine = &mask.engine;
    let mut dtype = operand::common_type(engine, &[chosen, other]);
    let is_large_integer =
        |each: &&Operand| matches!(each, Operand::Number(Number::Int(_))) && each.needs_doubles();
    if dtype.is_float() && [chosen, other].iter().any(is_large_integer) {
        if !engine.has_doubles {
            return Err(guard::BEYOND_FLOAT.fault("").into());
        }
        dtype = engine.widest(dtype);
    }
    let mut guard = Guard::new(engine);
    guard.check_promotion(chosen, dtype)?;
    guard.check_promotion(other, dtype)?;
    let mut condition = mask.term()?;
    if mask.dtype().is_float() {
        condition = operand::nonzero(engine, condition, DType::Bool)?;
    }
    let operands = [condition, chosen.term(dtype)?, other.term(dtype)?];
    guard.defer(apply(engine, &CHOOSE, dtype, operands)?)
}

/// NumPy's `clip`: limits each element to the bounds that are given. NaN as an element or as a bound gives NaN. Where
/// the bounds cross, the upper bound wins.
pub fn clamp(array: &Array, min: Option<Operand>, max: Option<Operand>) -> Result<Array> {
    let engine = &array.engine;
    let receiver = Operand::Array(array.clone());
    let operands: Vec<_> = [&receiver].into_iter().chain(&min).chain(&max).collect();
    let dtype = operand::common_type(engine, &operands);
    dtype::must_be_real("clamp", dtype)?;
    let mut guard = Guard::new(engine);
    operands.iter().try_for_each(|each| guard.check_promotion(each, dtype))?;
    let mut values = array.term()?;
    for (bound, operation, is_upper) in [(min, &CLAMP_BELOW, false), (max, &CLAMP_ABOVE, true)] {
        let bound = match bound {
            Some(Operand::Number(number)) => {
                Term::number(dtype, limit_to_type(dtype, number, is_upper))?
            }
            Some(array) => array.term(dtype)?,
            None => continue,
        };
        values = apply(engine, operation, dtype, [values, bound])?;
    }
    guard.defer(values)
}

/// Returns `bound`, or the limit of `dtype` if the bound is finite and lies outward of that limit: above the maximum
/// for an upper bound, and below the minimum for a lower bound.
fn limit_to_type(dtype: DType, bound: Number, is_upper: bool) -> Number {
    let largest = dtype::max_finite(dtype);
    match (dtype.limits(), bound) {
        (Some((_, max)), Number::Int(integer)) if is_upper => Number::Int(integer.min(max)),
        (Some((min, _)), Number::Int(integer)) => Number::Int(integer.max(min)),
        _ if !bound.to_f64().is_finite() => bound,
        _ if is_upper => Number::Float(bound.to_f64().min(largest)),
        _ => Number::Float(bound.to_f64().max(-largest)),
    }
}
