//! Arithmetic and comparison.

use crate::cl::scalar::{Number, Scalar};
use crate::compute::codegen::body::Types;
use crate::compute::exec::array::Array;
use crate::compute::exec::engine::Engine;
use crate::compute::exec::fusion::{apply, defer};
use crate::compute::exec::graph::Term;
use crate::compute::model::methods::{ADD, Comparison, Method, POWER, Rule, SUBTRACT};
use crate::compute::model::operations::{CHOOSE, FLOAT_TO_INTEGER, Operation};
use crate::compute::model::types;
use crate::compute::ops::operand::{self, Operand};
use crate::vm::base::Result;

static SQUARE: Operation =
    Operation::new("square", "($U)$a * ($U)$a").complex("$W_multiply($a, $a)");
static NOT: Operation = Operation::new("not", "$0 == 0");
static AT_LEAST: Operation = Operation::new("clamp", "$a < $b ? $b : $a");
static AT_MOST: Operation = Operation::new("clamp", "$a > $b ? $b : $a");
static BETWEEN: Operation = Operation::new("clamp", "$a < $b ? $b : $a > $c ? $c : $a");
static ASTYPE: Operation = Operation::new("astype", "$a");
static ASTYPE_SATURATING: Operation = Operation::new("astype", FLOAT_TO_INTEGER);
/// Whether `$a` is within `$2` and `$3` times `$b` of `$b`. An infinity is close only to itself.
static IS_CLOSE: Operation =
    Operation::new("close", "$a == $b || (isfinite($b) && fabs($a - $b) <= $2 + $3 * fabs($b))")
        .complex(
            "all($a == $b) || (all(isfinite($b)) && \
             hypot($a.x - $b.x, $a.y - $b.y) <= $2 + $3 * hypot($b.x, $b.y))",
        );
/// The difference of two integers as a float, with no overflow.
static GAP: Operation =
    Operation::new("", "$a >= $b ? ($T)(($U)$a - ($U)$b) : -($T)(($U)$b - ($U)$a)");
/// -1, 0 or 1, for a signed and an unsigned integer. No type holds every value of both.
static ORDER: Operation = Operation::new(
    "",
    "$0 < 0 ? -1 : $1 < 0 ? 1 : ((ulong)$0 > (ulong)$1) - ((ulong)$0 < (ulong)$1)",
);

/// Which side of an operator the receiver stands on.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Left,
    Right,
}

impl Side {
    fn arrange(self, own: Term, other: Term) -> [Term; 2] {
        match self {
            Self::Left => [own, other],
            Self::Right => [other, own],
        }
    }
}

pub fn unary(method: &'static Method, array: &Array) -> Result<Array> {
    let engine = &array.engine;
    let work = method.rule.working_type(array.scalar());
    method.must_take(work)?;
    let types = Types { work, result: method.rule.result_type(work) };
    let is_negation = method.rule == Rule::Logical && array.is_mask;
    let operation = if is_negation { &NOT } else { &method.operation };
    let result = defer(engine, apply(engine, operation, types, [array.term()?])?)?;
    Ok(result.masked(is_negation || method.rule == Rule::Test))
}

pub fn binary(
    method: &'static Method,
    array: &Array,
    side: Side,
    other: &Operand,
) -> Result<Array> {
    let engine = &array.engine;
    let scalar = method.rule.working_type(other.beside(array.scalar()));
    method.must_take(scalar)?;
    let own = array.term()?;
    let is_square = std::ptr::eq(method, &POWER)
        && side == Side::Left
        && matches!(other, Operand::Number(two) if two.whole() == Some(2));
    let term = match other {
        _ if is_square => {
            apply(engine, &SQUARE, types_beside_float(engine, array.scalar(), scalar), [own])?
        }
        Operand::Number(Number::Float(float)) if is_long_for_a_float(array.scalar()) => {
            integers_and_float(engine, method, own, side, *float)?
        }
        _ => apply(engine, &method.operation, scalar, side.arrange(own, other.term(scalar)?))?,
    };
    let are_masks = array.is_mask && other.is_mask();
    Ok(defer(engine, term)?.masked(are_masks && method.rule == Rule::Logical))
}

/// Whether it is an integer type that has more bits than a `float`.
fn is_long_for_a_float(scalar: Scalar) -> bool {
    !scalar.is_float() && scalar.size() >= 4
}

/// For an operation on elements of type `own` that gives `result`. It rounds only at its end, if the device can.
fn types_beside_float(engine: &Engine, own: Scalar, result: Scalar) -> Types {
    let is_widened = result.is_float() && is_long_for_a_float(own);
    Types { work: if is_widened { engine.widest_float() } else { result }, result }
}

/// Sums and differences first take the Float's whole part from the integers, which is exact on every device.
fn integers_and_float(
    engine: &Engine,
    method: &'static Method,
    own: Term,
    side: Side,
    float: f64,
) -> Result<Term> {
    let scalar = own.scalar();
    let types = types_beside_float(engine, scalar, Scalar::Float);
    let is_sum = std::ptr::eq(method, &ADD);
    if !is_sum && !std::ptr::eq(method, &SUBTRACT) {
        let other = Term::number(types.work, Number::Float(float))?;
        return apply(engine, &method.operation, types, side.arrange(own, other));
    }
    let (least, most) = scalar.limits().unwrap_or_default();
    let sign = if is_sum { -1.0 } else { 1.0 };
    let whole = ((sign * float).round() as i128).clamp(least, most);
    let rest = Term::number(types.work, Number::Float(float - sign * whole as f64))?;
    let gap = apply(
        engine,
        &GAP,
        Types { work: scalar, result: types.work },
        [own, Term::integer(scalar, whole)?],
    )?;
    apply(engine, &method.operation, types, side.arrange(gap, rest))
}

/// The values of the mask of `array COMPARISON other`.
pub fn comparison(comparison: &'static Comparison, array: &Array, other: &Operand) -> Result<Term> {
    let engine = &array.engine;
    let own = array.term()?;
    let scalar = array.scalar();
    let giving_mask = |work| Types { work, result: Scalar::UChar };
    let common = other.beside(scalar);
    if comparison.operation.code(common).is_empty() {
        types::must_be_real(comparison.ruby, common)?;
    }
    if let (Operand::Number(number), Some(limits)) = (other, scalar.limits())
        && !common.is_complex()
    {
        let [least, most] = passing(comparison.ruby, *number, limits);
        let operands = [own, Term::integer(scalar, least)?, Term::integer(scalar, most)?];
        return apply(engine, &comparison.with_bounds, giving_mask(scalar), operands);
    }
    let other = other.term(common)?;
    if !common.is_float() && types::is_signed(scalar) != types::is_signed(other.scalar()) {
        let order = apply(engine, &ORDER, Scalar::Int, [own, other])?;
        return apply(
            engine,
            &comparison.operation,
            giving_mask(Scalar::Int),
            [order, Term::integer(Scalar::Int, 0)?],
        );
    }
    apply(engine, &comparison.operation, giving_mask(common), [own, other])
}

pub fn compare(how: &'static Comparison, array: &Array, other: &Operand) -> Result<Array> {
    Ok(defer(&array.engine, comparison(how, array, other)?)?.masked(true))
}

/// The least and the most integer within `limits` that compare so with `number`; for `ne`, those that equal it.
/// This way any number can be compared with, exactly.
fn passing(method: &str, number: Number, (least, most): (i128, i128)) -> [i128; 2] {
    const NONE: [i128; 2] = [1, 0];
    let [floor, ceiling] = match number {
        Number::Int(whole) => [whole, whole],
        float if float.to_f64().is_nan() => return NONE,
        float => [float.to_f64().floor() as i128, float.to_f64().ceil() as i128],
    };
    let [from, to] = match method {
        ">" => [floor.saturating_add(1), most],
        ">=" => [ceiling, most],
        "<" => [least, ceiling.saturating_sub(1)],
        "<=" => [least, floor],
        _ => [ceiling, floor],
    };
    let from = from.max(least);
    let to = to.min(most);
    if from > to { NONE } else { [from, to] }
}

/// NaN stays.
pub fn clamp(array: &Array, least: Option<Operand>, most: Option<Operand>) -> Result<Array> {
    let engine = &array.engine;
    let scalar =
        least.iter().chain(&most).fold(array.scalar(), |scalar, bound| bound.beside(scalar));
    types::must_be_real("clamp", scalar)?;
    // An Integer past the end of the type bounds nothing.
    let (lowest, highest) = scalar.limits().unwrap_or((i128::MIN, i128::MAX));
    let within = |bound: &Operand, from: i128, to: i128| match bound {
        Operand::Number(Number::Int(whole)) => Ok(Term::integer(scalar, (*whole).clamp(from, to))?),
        other => other.term(scalar),
    };
    let least = least.map(|bound| within(&bound, lowest, i128::MAX)).transpose()?;
    let most = most.map(|bound| within(&bound, i128::MIN, highest)).transpose()?;
    let own = array.term()?;
    let term = match (least, most) {
        (Some(least), Some(most)) => apply(engine, &BETWEEN, scalar, [own, least, most])?,
        (Some(least), None) => apply(engine, &AT_LEAST, scalar, [own, least])?,
        (None, Some(most)) => apply(engine, &AT_MOST, scalar, [own, most])?,
        (None, None) => own,
    };
    defer(engine, term)
}

/// A copy of another type, or of the same.
pub fn astype(array: &Array, scalar: Scalar) -> Result<Array> {
    operand::must_convert(array.scalar(), scalar)?;
    let saturates = array.scalar().is_float() && !scalar.is_float();
    let operation = if saturates { &ASTYPE_SATURATING } else { &ASTYPE };
    defer(&array.engine, apply(&array.engine, operation, scalar, [array.term()?])?)
}

/// `chosen` where `mask` is not zero, and `other` elsewhere.
pub fn choose(mask: &Array, chosen: &Operand, other: &Operand) -> Result<Array> {
    let engine = &mask.engine;
    let scalar = chosen.common(other);
    let mut condition = mask.term()?;
    if mask.scalar().is_float() {
        condition = operand::nonzero(engine, condition, Scalar::UChar)?;
    }
    let operands = [condition, chosen.term(scalar)?, other.term(scalar)?];
    let result = defer(engine, apply(engine, &CHOOSE, scalar, operands)?)?;
    Ok(result.masked(chosen.is_mask() && other.is_mask()))
}

/// How far two numbers may lie apart.
pub struct Tolerance {
    pub absolute: Number,
    pub relative: Number,
}

/// The mask of the elements that are close to `other`.
pub fn are_close(array: &Array, other: &Operand, tolerance: Tolerance) -> Result<Array> {
    let engine = &array.engine;
    let common = other.beside(array.scalar());
    let is_float = array.scalar().is_float() && common.is_float();
    let work = if is_float { types::computed(common) } else { engine.widest(common) };
    let operands = [
        array.term()?,
        other.term(if is_float { common } else { work })?,
        Term::number(work.part(), tolerance.absolute)?,
        Term::number(work.part(), tolerance.relative)?,
    ];
    let types = Types { work, result: Scalar::UChar };
    Ok(defer(engine, apply(engine, &IS_CLOSE, types, operands)?)?.masked(true))
}
