//! Arithmetic, functions and conversions.

pub mod choose;
pub mod compare;
pub mod expression;
pub mod guard;
pub mod makers;
pub mod pieces;
pub mod plain;

use crate::cl::base::Number;
use crate::compute::arrays::{Array, Engine, Term, apply, defer};
use crate::compute::error::Result;
use crate::compute::graph::Types;
use crate::compute::model::methods::{ADD, DIVIDE, MODULO, MULTIPLY, POWER, SUBTRACT};
use crate::compute::model::operations::FLOAT_TO_INTEGER;
use crate::compute::model::{DType, FaultKind, Method, Operation, Refusal, Rule, dtype};
use crate::compute::ops::elementwise::guard::Guard;
use crate::compute::ops::operand::{self, Operand};
use std::ptr;

static SQUARE: Operation =
    Operation::new("square", "($U)$a * ($U)$a").complex("$W_multiply($a, $a)");
static NOT: Operation = Operation::new("not", "$0 == 0");
static ASTYPE: Operation = Operation::new("astype", "$a");
static ASTYPE_SATURATING: Operation = Operation::new("astype", FLOAT_TO_INTEGER);
/// The difference of two integers as a float, with no overflow.
static GAP: Operation =
    Operation::new("", "$a >= $b ? ($T)(($U)$a - ($U)$b) : -($T)(($U)$b - ($U)$a)");
/// The same for two types of integers, of which no type need hold both. Where the signs differ, nothing cancels.
static MIXED_GAP: Operation = Operation::new(
    "",
    "($0 < 0) != ($1 < 0) ? ($T)$0 - ($T)$1 : $a >= $b ? ($T)($a - $b) : -($T)($b - $a)",
);
/// `$0` to the nearest multiple of `$1`, which is even or else 0 for one beyond every integer.
static ROUND_TO: Operation = Operation::new(
    "round",
    "$1 == 0 ? 0 : (abs($0) / $1 + (abs($0) % $1 >= $1 / 2)) * ($0 < 0 ? -$1 : $1)",
)
.costly();
static ROUND_DIGITS: Operation =
    Operation::new("round", "opencl_rust_round_digits($a, $b, $c, $3)")
        .helper(include_str!("round.cl"))
        .costly();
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
    pub fn arrange<T>(self, own: T, other: T) -> [T; 2] {
        match self {
            Self::Left => [own, other],
            Self::Right => [other, own],
        }
    }
}

pub fn unary(method: &'static Method, array: &Array) -> Result<Array> {
    let engine = &array.engine;
    let dtype = method.rule.working_type(array.dtype());
    method.must_take(dtype)?;
    let work = engine.keeping_digits(dtype, [array.dtype()]);
    let types = Types { work, result: method.rule.result_type(dtype) };
    let is_negation = method.rule == Rule::Logical && array.is_mask();
    let operation = if is_negation { &NOT } else { &method.operation };
    defer(engine, apply(engine, operation, types, [array.term()?])?)
}

pub fn binary(method: &'static Method, array: Array, side: Side, other: &Operand) -> Result<Array> {
    let engine = &array.engine.clone();
    let own = Operand::Array(array);
    let result = match method.rule {
        Rule::Choice => operand::holding_all(engine, &[&own, other]),
        rule => rule.working_type(other.beside(own.dtype())),
    };
    method.must_take(result)?;
    let [left, right] = side.arrange(&own, other);
    let mut guard = Guard::new(engine);
    guard_values(&mut guard, method, [left, right], result)?;
    // A number keeps a float's digits beside halves, unless it may itself be the result.
    let number_type = if method.rule == Rule::Choice { result } else { dtype::computed(result) };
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
        _ if is_sum_or_difference && pieces::are_needed(engine, [left, right], result) => {
            pieces::sum(engine, method, types, [left, right])?
        }
        _ if ptr::eq(method, &MODULO)
            && !left.dtype().is_float()
            && pieces::are_needed(engine, [left, right], result) =>
        {
            pieces::remainder(engine, types, [left, right])?
        }
        _ => {
            let dtype = if is_widened { types.work } else { number_type };
            apply(engine, &method.operation, types, [left.term(dtype)?, right.term(dtype)?])?
        }
    };
    guard.defer(term)
}

/// Refuses the values for which `method` has no result of the type `result`.
fn guard_values(
    guard: &mut Guard,
    method: &'static Method,
    [left, right]: [&Operand; 2],
    result: DType,
) -> Result<()> {
    if method.rule == Rule::Choice || (method.rule == Rule::Common && !result.is_float()) {
        guard.common_type(left, result)?;
        guard.common_type(right, result)?;
    }
    if result.is_float() && ptr::eq(method, &MODULO) {
        guard.modulus(right)?;
    } else if result.is_float() {
        let is_scaling = ptr::eq(method, &MULTIPLY) || ptr::eq(method, &DIVIDE);
        [left, right].iter().filter(|_| is_scaling).try_for_each(|each| guard.factor(each))?;
    } else if ptr::eq(method, &DIVIDE) || ptr::eq(method, &MODULO) {
        guard.divisor(right)?;
    } else if ptr::eq(method, &POWER) {
        guard.power(left, right, result)?;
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
    let dtype = own.dtype();
    let (least, most) = dtype.limits().unwrap_or_default();
    let sign = if ptr::eq(method, &ADD) { -1.0 } else { 1.0 };
    let whole = ((sign * float).round() as i128).clamp(least, most);
    let rest = Term::number(types.work, Number::Float(float - sign * whole as f64))?;
    let gap = gap(engine, own, Term::integer(dtype, whole)?)?;
    apply(engine, &method.operation, types, side.arrange(gap, rest))
}

/// The difference of integers, rounded to the widest floats.
fn gap(engine: &Engine, from: Term, taken: Term) -> Result<Term> {
    let result = engine.widest_float();
    if from.dtype() == taken.dtype() && dtype::is_wide_integer(from.dtype()) {
        return apply(engine, &GAP, Types { work: from.dtype(), result }, [from, taken]);
    }
    apply(engine, &MIXED_GAP, Types { work: DType::ULong, result }, [from, taken])
}

/// The difference of real arrays of any two types, in the widest floats. Neither is rounded before it is taken.
pub fn difference(from: Array, taken: Array) -> Result<Array> {
    let engine = &from.engine.clone();
    if !from.dtype().is_float() && !taken.dtype().is_float() {
        return defer(engine, gap(engine, from.term()?, taken.term()?)?);
    }
    let work = engine.widest_float();
    let operands = [&Operand::Array(from), &Operand::Array(taken)];
    if pieces::are_needed(engine, operands, work) {
        return defer(engine, pieces::sum(engine, &SUBTRACT, work.into(), operands)?);
    }
    let terms = [operands[0].term(work)?, operands[1].term(work)?];
    defer(engine, apply(engine, &SUBTRACT.operation, work, terms)?)
}

/// Integers to the nearest multiple of ten to the power `digits`, which is at least 1. Halves go away from zero.
pub fn round_integers(array: &Array, digits: u32) -> Result<Array> {
    let engine = &array.engine;
    let dtype = dtype::numeric(array.dtype());
    let (least, most) = dtype.limits().unwrap_or_default();
    let mut guard = Guard::new(engine);
    let step = 10u64.checked_pow(digits).map_or(0, i128::from);
    if step > 0 {
        let reach = |limit: i128| (limit / step * step + step / 2 - 1).min(limit);
        let [lowest, highest] = [-reach(-least), reach(most)];
        if [lowest, highest] != [least, most] {
            let operands =
                [array.term()?, Term::integer(dtype, lowest)?, Term::integer(dtype, highest)?];
            guard.refuse_where(&IS_OUTSIDE, operands, ROUNDED_BEYOND)?;
        }
    }
    let operands = [array.term()?, Term::integer(DType::ULong, step)?];
    guard.defer(apply(engine, &ROUND_TO, dtype, operands)?)
}

/// Floats to so many decimal `digits`, from -38 to 38, exactly and with no doubles.
pub fn round_floats(array: &Array, digits: i32) -> Result<Array> {
    let scale = 10f64.powi(digits.abs());
    let high = f64::from(scale as f32);
    let operands = [
        array.term()?,
        Term::number(DType::Float, Number::Float(high))?,
        Term::number(DType::Float, Number::Float(scale - high))?,
        Term::integer(DType::Int, (digits > 0).into())?,
    ];
    let types = Types { work: DType::Float, result: array.dtype() };
    defer(&array.engine, apply(&array.engine, &ROUND_DIGITS, types, operands)?)
}

/// A copy of another type, or of the same.
pub fn astype(array: &Array, dtype: DType) -> Result<Array> {
    operand::must_convert(array.dtype(), dtype)?;
    let saturates = dtype::saturates(array.dtype(), dtype);
    let operation = if saturates { &ASTYPE_SATURATING } else { &ASTYPE };
    defer(&array.engine, apply(&array.engine, operation, dtype, [array.term()?])?)
}
