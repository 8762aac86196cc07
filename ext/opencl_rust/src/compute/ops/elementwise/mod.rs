//! Element-wise arithmetic, functions and conversions (NumPy's ufuncs).
//!
//! A function here works out the types, checks the operands, and adds a deferred operation. It launches nothing, unless
//! a check needs the device. A *wide integer* is an integer type with more digits than a `:float`: 32 or 64 bits.

pub mod choose;
pub mod compare;
pub mod creation;
pub mod expression;
pub mod fast_path;
pub mod guard;
pub mod split_integers;

use crate::cl::base::Number;
use crate::compute::arrays::{Array, Engine, Term, apply, defer};
use crate::compute::error::Result;
use crate::compute::graph::Types;
use crate::compute::model::methods::{ADD, DIVIDE, MODULO, MULTIPLY, POWER, SUBTRACT};
use crate::compute::model::operations::FLOAT_TO_INTEGER;
use crate::compute::model::{DType, DataFault, FaultKind, Method, Operation, TypeRule, dtype};
use crate::compute::ops::elementwise::guard::Guard;
use crate::compute::ops::operand::{self, Operand};
use std::ptr;

static SQUARE: Operation =
    Operation::new("square", "($U)$a * ($U)$a").complex("$W_multiply($a, $a)");
/// The remainder of the integer `$0` by the float `$b`. The integer is never rounded to a float.
static WIDE_REMAINDER: Operation =
    Operation::real("modulo", "copysign(opencl_rust_remainder_$W(abs($0), $b), $a)")
        .helper(include_str!("remainder.cl"))
        .costly();
static NOT: Operation = Operation::new("not", "$0 == 0");
static ASTYPE: Operation = Operation::new("astype", "$a");
static ASTYPE_SATURATING: Operation = Operation::new("astype", FLOAT_TO_INTEGER);
/// The difference of two integers as a float, with no overflow.
static INTEGER_DIFFERENCE: Operation =
    Operation::new("", "$a >= $b ? ($T)(($U)$a - ($U)$b) : -($T)(($U)$b - ($U)$a)");
/// [`INTEGER_DIFFERENCE`] for two integer types, where no single type may hold both. Operands of different signs are
/// converted to floats first, since no digits cancel between them.
static MIXED_INTEGER_DIFFERENCE: Operation = Operation::new(
    "",
    "($0 < 0) != ($1 < 0) ? ($T)$0 - ($T)$1 : $a >= $b ? ($T)($a - $b) : -($T)($b - $a)",
);
/// Rounds the integer `$0` to the nearest multiple of `$1`, which is even. A `$1` of 0 stands for a step too large for
/// 64 bits, and gives 0.
static ROUND_TO_MULTIPLE: Operation = Operation::new(
    "round",
    "$1 == 0 ? 0 : (abs($0) / $1 + (abs($0) % $1 >= $1 / 2)) * ($0 < 0 ? -$1 : $1)",
)
.costly();
static ROUND_DIGITS: Operation =
    Operation::new("round", "opencl_rust_round_digits($a, $b, $c, $3)")
        .helper(include_str!("round.cl"))
        .costly();
static IS_OUTSIDE: Operation = Operation::new("", "$0 < $1 || $0 > $2");

const ROUNDED_BEYOND: DataFault = DataFault {
    kind: FaultKind::Range,
    message: "an element rounds to a number that its type does not hold; use astype first",
};

/// Which side of an operator the receiver stands on.
#[derive(Clone, Copy, PartialEq)]
pub enum ReceiverSide {
    Left,
    Right,
}

impl ReceiverSide {
    /// Returns the operands as `[left, right]`.
    pub fn arrange<T>(self, receiver: T, other: T) -> [T; 2] {
        match self {
            Self::Left => [receiver, other],
            Self::Right => [other, receiver],
        }
    }
}

/// Applies a unary `method`, such as `abs` or `sqrt`, to each element.
pub fn unary(method: &'static Method, array: &Array) -> Result<Array> {
    let engine = &array.engine;
    let dtype = method.rule.working_type(array.dtype());
    method.must_take(dtype)?;
    let work = engine.keeping_digits(dtype, [array.dtype()]);
    let types = Types { work, result: method.rule.result_type(dtype) };
    let is_negation = method.rule == TypeRule::Logical && array.is_mask();
    let operation = if is_negation { &NOT } else { &method.operation };
    defer(engine, apply(engine, operation, types, [array.term()?])?)
}

/// Applies a binary `method`, such as `+`, with broadcasting. `side` tells which operand `array` is.
pub fn binary(
    method: &'static Method,
    array: Array,
    side: ReceiverSide,
    other: &Operand,
) -> Result<Array> {
    let engine = &array.engine.clone();
    let receiver = Operand::Array(array);
    let result = match method.rule {
        TypeRule::Choice => operand::common_type(engine, &[&receiver, other]),
        rule => rule.working_type(other.promoted_with(receiver.dtype())),
    };
    method.must_take(result)?;
    let [left, right] = side.arrange(&receiver, other);
    let mut guard = Guard::new(engine);
    check_operands(&mut guard, method, [left, right], result)?;
    // Beside an array of halves, a number keeps single precision, unless it may itself be the result, as in `maximum`.
    let number_type =
        if method.rule == TypeRule::Choice { result } else { dtype::compute_type(result) };
    let is_widened = result.is_float() && (receiver.needs_doubles() || other.needs_doubles());
    let types = Types { work: if is_widened { engine.widest(result) } else { result }, result };
    let is_sum_or_difference = ptr::eq(method, &ADD) || ptr::eq(method, &SUBTRACT);
    if is_widened && let Some(number) = other.number() {
        // Raises if the number does not fit the result's type.
        Term::number(number_type, number)?;
    }
    let term = match other.number() {
        _ if ptr::eq(method, &POWER) && right.number().and_then(Number::whole) == Some(2) => {
            apply(engine, &SQUARE, types, [left.term(result)?])?
        }
        Some(Number::Float(float)) if is_sum_or_difference && receiver.needs_doubles() => {
            add_float_to_integers(engine, method, types, receiver.term(result)?, side, float)?
        }
        _ if is_sum_or_difference && split_integers::are_needed(engine, [left, right], result) => {
            split_integers::sum(engine, method, types, [left, right])?
        }
        _ if ptr::eq(method, &MODULO)
            && !left.dtype().is_float()
            && split_integers::are_needed(engine, [left, right], result) =>
        {
            let operands = [left.term(DType::Long)?, right.term(types.work)?];
            apply(engine, &WIDE_REMAINDER, types, operands)?
        }
        _ => {
            let dtype = if is_widened { types.work } else { number_type };
            apply(engine, &method.operation, types, [left.term(dtype)?, right.term(dtype)?])?
        }
    };
    guard.defer(term)
}

/// Refuses the values for which `method` has no result of the type `result`.
fn check_operands(
    guard: &mut Guard,
    method: &'static Method,
    [left, right]: [&Operand; 2],
    result: DType,
) -> Result<()> {
    if method.rule == TypeRule::Choice || (method.rule == TypeRule::Common && !result.is_float()) {
        guard.check_promotion(left, result)?;
        guard.check_promotion(right, result)?;
    }
    if result.is_float() && ptr::eq(method, &MODULO) {
        guard.check_modulus(right)?;
    } else if result.is_float() {
        let is_scaling = ptr::eq(method, &MULTIPLY) || ptr::eq(method, &DIVIDE);
        [left, right]
            .iter()
            .filter(|_| is_scaling)
            .try_for_each(|each| guard.check_factor(each))?;
    } else if ptr::eq(method, &DIVIDE) || ptr::eq(method, &MODULO) {
        guard.check_divisor(right)?;
    } else if ptr::eq(method, &POWER) {
        guard.check_power(left, right, result)?;
    }
    Ok(())
}

/// Adds or subtracts wide integers and a Float. The Float's integer part is combined with the integers first, in
/// integer arithmetic, so that no digits are lost to cancellation even on a device without doubles.
fn add_float_to_integers(
    engine: &Engine,
    method: &'static Method,
    types: Types,
    receiver: Term,
    side: ReceiverSide,
    float: f64,
) -> Result<Term> {
    let dtype = receiver.dtype();
    let (min, max) = dtype.limits().unwrap_or_default();
    let sign = if ptr::eq(method, &ADD) { -1.0 } else { 1.0 };
    let integer_part = ((sign * float).round() as i128).clamp(min, max);
    let rest = Term::number(types.work, Number::Float(float - sign * integer_part as f64))?;
    let difference = integer_difference(engine, receiver, Term::integer(dtype, integer_part)?)?;
    apply(engine, &method.operation, types, side.arrange(difference, rest))
}

/// Returns `left - right` for integers, computed exactly and then rounded to the device's widest float type.
fn integer_difference(engine: &Engine, left: Term, right: Term) -> Result<Term> {
    let result = engine.widest_float();
    if left.dtype() == right.dtype() && dtype::is_wide_integer(left.dtype()) {
        return apply(
            engine,
            &INTEGER_DIFFERENCE,
            Types { work: left.dtype(), result },
            [left, right],
        );
    }
    apply(engine, &MIXED_INTEGER_DIFFERENCE, Types { work: DType::ULong, result }, [left, right])
}

/// Returns `left - right` for real arrays of any two types, in the device's widest float type. Neither operand is
/// rounded before the subtraction.
pub fn difference(left: Array, right: Array) -> Result<Array> {
    let engine = &left.engine.clone();
    if !left.dtype().is_float() && !right.dtype().is_float() {
        return defer(engine, integer_difference(engine, left.term()?, right.term()?)?);
    }
    let work = engine.widest_float();
    let operands = [&Operand::Array(left), &Operand::Array(right)];
    if split_integers::are_needed(engine, operands, work) {
        return defer(engine, split_integers::sum(engine, &SUBTRACT, work.into(), operands)?);
    }
    let terms = [operands[0].term(work)?, operands[1].term(work)?];
    defer(engine, apply(engine, &SUBTRACT.operation, work, terms)?)
}

/// Rounds integers to the nearest multiple of `10 ** digits`, where `digits` is at least 1. Ties go away from zero.
/// Raises if a result does not fit the type.
pub fn round_integers(array: &Array, digits: u32) -> Result<Array> {
    let engine = &array.engine;
    let dtype = dtype::numeric(array.dtype());
    let (min, max) = dtype.limits().unwrap_or_default();
    let mut guard = Guard::new(engine);
    let step = 10u64.checked_pow(digits).map_or(0, i128::from);
    if step > 0 {
        let last_that_fits = |limit: i128| (limit / step * step + step / 2 - 1).min(limit);
        let [lowest, highest] = [-last_that_fits(-min), last_that_fits(max)];
        if [lowest, highest] != [min, max] {
            let operands =
                [array.term()?, Term::integer(dtype, lowest)?, Term::integer(dtype, highest)?];
            guard.refuse_where(&IS_OUTSIDE, operands, ROUNDED_BEYOND)?;
        }
    }
    let operands = [array.term()?, Term::integer(DType::ULong, step)?];
    guard.defer(apply(engine, &ROUND_TO_MULTIPLE, dtype, operands)?)
}

/// Rounds floats to `digits` decimal places, from -38 to 38. The result is exact, and needs no doubles.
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

/// Returns a copy with the element type `dtype`, which may be the array's current type.
pub fn astype(array: &Array, dtype: DType) -> Result<Array> {
    operand::must_be_convertible(array.dtype(), dtype)?;
    let saturates = dtype::saturates(array.dtype(), dtype);
    let operation = if saturates { &ASTYPE_SATURATING } else { &ASTYPE };
    defer(&array.engine, apply(&array.engine, operation, dtype, [array.term()?])?)
}
