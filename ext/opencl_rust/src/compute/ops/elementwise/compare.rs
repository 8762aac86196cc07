//! Comparisons, which give masks.

use crate::cl::base::Number;
use crate::compute::arrays::{Array, Engine, Term, apply, defer};
use crate::compute::error::Result;
use crate::compute::graph::Types;
use crate::compute::model::methods::SUBTRACT;
use crate::compute::model::{Comparison, DType, Operation, dtype};
use crate::compute::ops::elementwise::{difference, pieces};
use crate::compute::ops::operand::Operand;
use std::cmp::Ordering::{Equal, Greater, Less};

/// Whether `$a` is within `$2` and `$3` times `$b` of `$b`. An infinity is close only to itself.
static IS_CLOSE: Operation =
    Operation::new("close", "$a == $b || (isfinite($b) && fabs($a - $b) <= $2 + $3 * fabs($b))")
        .complex(
            "all($a == $b) || (all(isfinite($b)) && \
             hypot($a.x - $b.x, $a.y - $b.y) <= $2 + $3 * hypot($b.x, $b.y))",
        );
/// The same for their difference `$a`, where integers would be rounded before it is taken.
static IS_SMALL_DIFFERENCE: Operation =
    Operation::new("close", "isfinite($b) && fabs($a) <= $2 + $3 * fabs($b)");
/// -1, 0 or 1, for a signed integer and a `:ulong`. No type holds every value of both.
static ORDER: Operation = Operation::new(
    "",
    "$0 < 0 ? -1 : $1 < 0 ? 1 : ((ulong)$0 > (ulong)$1) - ((ulong)$0 < (ulong)$1)",
);

fn giving_mask(work: DType) -> Types {
    Types { work, result: DType::Bool }
}

/// The values of the mask of `array COMPARISON other`.
pub fn comparison(how: &'static Comparison, array: &Array, other: &Operand) -> Result<Term> {
    let engine = &array.engine;
    let own = array.term()?;
    let dtype = array.dtype();
    let common = other.beside(dtype);
    if how.operation.code(common).is_empty() {
        dtype::must_be_real(how.ruby, common)?;
    }
    if let Some(number) = other.number().filter(|_| !common.is_complex()) {
        let Some(limits) = dtype.limits() else {
            let work = dtype::computed(dtype);
            let bound =
                Term::number(work, Number::Float(stand_in(engine, how.ruby, number, dtype)))?;
            return apply(engine, &how.operation, giving_mask(work), [own, bound]);
        };
        let [least, most] = passing(how.ruby, number, limits);
        let operands = [own, Term::integer(dtype, least)?, Term::integer(dtype, most)?];
        return apply(engine, &how.with_bounds, giving_mask(dtype), operands);
    }
    let is_widened = common.is_float() && (dtype::is_wide_integer(dtype) || other.needs_doubles());
    let work = if is_widened { engine.widest(common) } else { common };
    let operands = [&Operand::Array(array.clone()), other];
    if pieces::are_needed(engine, operands, work) {
        let difference = pieces::sum(engine, &SUBTRACT, work.into(), operands)?;
        return apply(
            engine,
            &how.operation,
            giving_mask(work),
            [difference, Term::integer(work, 0)?],
        );
    }
    let other = other.term(work)?;
    if work == DType::Long && [dtype, other.dtype()].contains(&DType::ULong) {
        let order = apply(engine, &ORDER, DType::Int, [own, other])?;
        let operands = [order, Term::integer(DType::Int, 0)?];
        return apply(engine, &how.operation, giving_mask(DType::Int), operands);
    }
    apply(engine, &how.operation, giving_mask(work), [own, other])
}

pub fn compare(how: &'static Comparison, array: &Array, other: &Operand) -> Result<Array> {
    defer(&array.engine, comparison(how, array, other)?)
}

/// The float that elements of the float type `dtype` compare with as they do with `number`.
///
/// A Float that is a way to write an element, as 0.1 is, means that element. Any other number compares exactly.
fn stand_in(engine: &Engine, method: &str, number: Number, dtype: DType) -> f64 {
    let is_written = |element: &Number| match dtype {
        _ if matches!(number, Number::Int(_)) => false,
        DType::Half => dtype::shortest(dtype, *element) == number,
        DType::Float if !engine.has_denormals => (element.to_f64() as f32).is_normal(),
        _ => element.to_f64() != 0.0,
    };
    if let Some(element) = dtype::nearest(dtype, number).filter(is_written) {
        return element.to_f64();
    }
    let exact = number.to_f64();
    let single = exact as f32;
    let [below, near, above] = match dtype {
        DType::Double => [exact.next_down(), exact, exact.next_up()],
        _ if !engine.has_denormals && single.abs() < f32::MIN_POSITIVE => {
            [-f32::MIN_POSITIVE, 0.0, f32::MIN_POSITIVE].map(f64::from)
        }
        _ => [single.next_down(), single, single.next_up()].map(f64::from),
    };
    let order = match number {
        Number::Int(whole) => Some((near as i128).cmp(&whole)),
        _ => near.partial_cmp(&exact),
    };
    match (order, method) {
        (None | Some(Equal), _) => near,
        (_, "eq" | "ne") => f64::NAN,
        (Some(Greater), ">" | "<=") => below,
        (Some(Less), ">=" | "<") => above,
        _ => near,
    }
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

/// How far two numbers may lie apart.
pub struct Tolerance {
    pub absolute: Number,
    pub relative: Number,
}

/// The mask of the elements that are close to `other`.
pub fn are_close(array: &Array, other: &Operand, tolerance: Tolerance) -> Result<Array> {
    let engine = &array.engine;
    let common = other.beside(array.dtype());
    let is_narrow = array.dtype().is_float() && !other.needs_doubles();
    if let Operand::Array(other) = other
        && !common.is_complex()
        && (dtype::is_wide_integer(array.dtype()) || dtype::is_wide_integer(other.dtype()))
    {
        let work = engine.widest_float();
        let operands = [
            difference(array.clone(), other.clone())?.term()?,
            other.term()?,
            Term::number(work, tolerance.absolute)?,
            Term::number(work, tolerance.relative)?,
        ];
        return defer(engine, apply(engine, &IS_SMALL_DIFFERENCE, giving_mask(work), operands)?);
    }
    let work = if is_narrow { dtype::computed(common) } else { engine.widest(common) };
    let operands = [
        array.term()?,
        other.term(if is_narrow { common } else { work })?,
        Term::number(work.part(), tolerance.absolute)?,
        Term::number(work.part(), tolerance.relative)?,
    ];
    defer(engine, apply(engine, &IS_CLOSE, giving_mask(work), operands)?)
}
