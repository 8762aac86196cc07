//! Arithmetic, functions and conversions.

use crate::cl::scalar::{Number, Scalar};
use crate::compute::codegen::body::Types;
use crate::compute::exec::array::Array;
use crate::compute::exec::engine::Engine;
use crate::compute::exec::fusion::{apply, defer};
use crate::compute::exec::graph::Term;
use crate::compute::model::fault::{FaultKind, Refusal};
use crate::compute::model::methods::{ADD, DIVIDE, MODULO, Method, POWER, Rule, SUBTRACT};
use crate::compute::model::operations::{FLOAT_TO_INTEGER, Operation};
use crate::compute::model::types;
use crate::compute::ops::guard;
use crate::compute::ops::operand::{self, Operand};
use crate::vm::base::Result;
use std::ptr;
use std::sync::Arc;

static SQUARE: Operation =
    Operation::new("square", "($U)$a * ($U)$a").complex("$W_multiply($a, $a)");
static NOT: Operation = Operation::new("not", "$0 == 0");
static ASTYPE: Operation = Operation::new("astype", "$a");
static ASTYPE_SATURATING: Operation = Operation::new("astype", FLOAT_TO_INTEGER);
/// The difference of two integers as a float, with no overflow.
static GAP: Operation =
    Operation::new("", "$a >= $b ? ($T)(($U)$a - ($U)$b) : -($T)(($U)$b - ($U)$a)");
/// `$0` to the nearest multiple of `$1`, which is even or else 0 for one beyond every integer.
static ROUND_TO: Operation = Operation::new(
    "round",
    "$1 == 0 ? 0 : (abs($0) / $1 + (abs($0) % $1 >= $1 / 2)) * ($0 < 0 ? -$1 : $1)",
)
.costly();
/// An integer in two parts: a multiple of 2,048, which a double holds, and the rest. Both have its sign.
static HIGH_BITS: Operation = Operation::new("", "$0 - $0 % 2048");
static LOW_BITS: Operation = Operation::new("", "$0 % 2048");
static IS_OUTSIDE: Operation = Operation::new("", "$0 < $1 || $0 > $2");

const ROUNDED_BEYOND: Refusal = Refusal {
    kind: FaultKind::Range,
    message: "an element rounds to a number that its type does not hold; use astype first",
};

/// Which side of an operator the receiver stands on.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Left,
    Right,
}

impl Side {
    fn arrange<T>(self, own: T, other: T) -> [T; 2] {
        match self {
            Self::Left => [own, other],
            Self::Right => [other, own],
        }
    }
}

pub fn unary(method: &'static Method, array: &Array) -> Result<Array> {
    let engine = &array.engine;
    let scalar = method.rule.working_type(array.scalar());
    method.must_take(scalar)?;
    let work = engine.keeping_digits(scalar, [array.scalar()]);
    let types = Types { work, result: method.rule.result_type(scalar) };
    let is_negation = method.rule == Rule::Logical && array.is_mask();
    let operation = if is_negation { &NOT } else { &method.operation };
    defer(engine, apply(engine, operation, types, [array.term()?])?)
}

pub fn binary(method: &'static Method, array: Array, side: Side, other: &Operand) -> Result<Array> {
    let engine = &array.engine.clone();
    let own = Operand::Array(array);
    let result = match method.rule {
        Rule::Choice => operand::holding_all(engine, &[&own, other]),
        rule => rule.working_type(other.beside(own.scalar())),
    };
    method.must_take(result)?;
    let [left, right] = side.arrange(&own, other);
    if !result.is_float() {
        guard_integers(engine, method, [left, right], result)?;
    }
    // A number keeps a float's digits beside halves, unless it may itself be the result.
    let number_type = if method.rule == Rule::Choice { result } else { types::computed(result) };
    let is_widened = result.is_float() && (own.needs_doubles() || other.needs_doubles());
    let types = Types { work: if is_widened { engine.widest(result) } else { result }, result };
    let is_sum_or_difference = ptr::eq(method, &ADD) || ptr::eq(method, &SUBTRACT);
    if is_widened && let Some(number) = other.number() {
        Term::number(number_type, number)?;
    }
    let term = match other.number() {
        _ if ptr::eq(method, &POWER) && right.number().and_then(Number::whole) == Some(2) => {
            apply(engine, &SQUARE, types, [left.term(result)?])?
        }
        Some(Number::Float(float)) if is_sum_or_difference && own.needs_doubles() => {
            integers_and_float(engine, method, types, own.term(result)?, side, float)?
        }
        None if is_sum_or_difference && has_a_long([left, right], result) => {
            long_and_floats(engine, method, types, [left.term(result)?, right.term(result)?])?
        }
        _ => {
            let scalar = if is_widened { types.work } else { number_type };
            apply(engine, &method.operation, types, [left.term(scalar)?, right.term(scalar)?])?
        }
    };
    defer(engine, term)
}

/// Refuses the integers for which `method` has no result of the type `result`.
fn guard_integers(
    engine: &Arc<Engine>,
    method: &'static Method,
    [left, right]: [&Operand; 2],
    result: Scalar,
) -> Result<()> {
    if matches!(method.rule, Rule::Common | Rule::Choice) {
        guard::common_type(engine, left, result)?;
        guard::common_type(engine, right, result)?;
    }
    if ptr::eq(method, &DIVIDE) || ptr::eq(method, &MODULO) {
        guard::divisor(engine, right)?;
    } else if ptr::eq(method, &POWER) {
        guard::power(engine, left, right, result)?;
    }
    Ok(())
}

/// A sum or a difference. It first takes the Float's whole part from the integers, which is exact on every device.
fn integers_and_float(
    engine: &Engine,
    method: &'static Method,
    types: Types,
    own: Term,
    side: Side,
    float: f64,
) -> Result<Term> {
    let scalar = own.scalar();
    let (least, most) = scalar.limits().unwrap_or_default();
    let sign = if ptr::eq(method, &ADD) { -1.0 } else { 1.0 };
    let whole = ((sign * float).round() as i128).clamp(least, most);
    let rest = Term::number(types.work, Number::Float(float - sign * whole as f64))?;
    let gap = gap(engine, own, Term::integer(scalar, whole)?)?;
    apply(engine, &method.operation, types, side.arrange(gap, rest))
}

/// Whether an operation that gives floats has an array of 64-bit integers among its operands.
pub fn has_a_long(operands: [&Operand; 2], result: Scalar) -> bool {
    result.is_float()
        && operands.iter().any(|each| matches!(each.scalar(), Scalar::Long | Scalar::ULong))
}

/// A sum or a difference of floats and 64-bit integers. The integers' last bits, which a double lacks, come in last.
pub fn long_and_floats(
    engine: &Engine,
    method: &'static Method,
    types: Types,
    mut operands: [Term; 2],
) -> Result<Term> {
    let place = usize::from(operands[0].scalar().is_float());
    let long = operands[place].clone();
    operands[place] = apply(engine, &HIGH_BITS, long.scalar(), [long.clone()])?;
    let rough = apply(engine, &method.operation, types.work, operands)?;
    let last = if place == 0 { &ADD } else { method };
    apply(engine, &last.operation, types, [rough, apply(engine, &LOW_BITS, Scalar::Int, [long])?])
}

/// The difference of integers of one type, rounded once to the widest floats.
pub fn gap(engine: &Engine, from: Term, taken: Term) -> Result<Term> {
    let types = Types { work: from.scalar(), result: engine.widest_float() };
    apply(engine, &GAP, types, [from, taken])
}

/// Integers to the nearest multiple of ten to the power `digits`, which is at least 1. Halves go away from zero.
pub fn round_integers(array: &Array, digits: u32) -> Result<Array> {
    let engine = &array.engine;
    let scalar = types::numeric(array.scalar());
    let (least, most) = scalar.limits().unwrap_or_default();
    let step = 10u64.checked_pow(digits).map_or(0, i128::from);
    if step > 0 {
        let reach = |limit: i128| (limit / step * step + step / 2 - 1).min(limit);
        let [lowest, highest] = [-reach(-least), reach(most)];
        if [lowest, highest] != [least, most] {
            let operands =
                [array.term()?, Term::integer(scalar, lowest)?, Term::integer(scalar, highest)?];
            guard::refuse_where(engine, &IS_OUTSIDE, operands, ROUNDED_BEYOND)?;
        }
    }
    let operands = [array.term()?, Term::integer(Scalar::ULong, step)?];
    defer(engine, apply(engine, &ROUND_TO, scalar, operands)?)
}

/// A copy of another type, or of the same.
pub fn astype(array: &Array, scalar: Scalar) -> Result<Array> {
    operand::must_convert(array.scalar(), scalar)?;
    let saturates = types::saturates(array.scalar(), scalar);
    let operation = if saturates { &ASTYPE_SATURATING } else { &ASTYPE };
    defer(&array.engine, apply(&array.engine, operation, scalar, [array.term()?])?)
}
