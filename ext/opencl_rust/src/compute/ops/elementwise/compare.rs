//! Element-wise comparisons and `isclose`, which return masks (arrays of `:bool`).
//!
//! Comparisons are exact whatever the types. A plain number is first replaced, on the host, by values that the kernel
//! can compare with:
//!
//! ```text
//! :uchar array > 2.5       ->  3 <= element <= 255
//! :uchar array > 1000      ->  1 <= element <= 0, which is never true
//! :float array > 16777217  ->  element > 16777216.0, the float below that integer
//! ```

use crate::cl::base::Number;
use crate::compute::arrays::{Array, Engine, Term, apply, defer};
use crate::compute::error::Result;
use crate::compute::graph::Types;
use crate::compute::model::methods::SUBTRACT;
use crate::compute::model::{Comparison, DType, Operation, dtype};
use crate::compute::ops::elementwise::{difference, split_integers};
use crate::compute::ops::operand::Operand;
use std::cmp::Ordering::{Equal, Greater, Less};

/// NumPy's `isclose`: `|a - b| <= absolute + relative * |b|`, with the tolerances in `$2` and `$3`. An infinity is
/// close only to itself.
static IS_CLOSE: Operation =
    Operation::new("close", "$a == $b || (isfinite($b) && fabs($a - $b) <= $2 + $3 * fabs($b))")
        .complex(
            "all($a == $b) || (all(isfinite($b)) && \
             hypot($a.x - $b.x, $a.y - $b.y) <= $2 + $3 * hypot($b.x, $b.y))",
        );
/// [`IS_CLOSE`] where `$a` is already the difference. It serves wide integers, which would lose digits if they were
/// converted to floats before the subtraction.
static IS_SMALL_DIFFERENCE: Operation =
    Operation::new("close", "isfinite($b) && fabs($a) <= $2 + $3 * fabs($b)");
/// A three-way comparison (-1, 0 or 1) of a signed integer and a `:ulong`, since no type holds every value of both.
static COMPARE_MIXED_SIGNS: Operation = Operation::new(
    "",
    "$0 < 0 ? -1 : $1 < 0 ? 1 : ((ulong)$0 > (ulong)$1) - ((ulong)$0 < (ulong)$1)",
);

/// The types of an operation that computes in `work` and returns a mask.
fn mask_types(work: DType) -> Types {
    Types { work, result: DType::Bool }
}

/// Returns the mask of `array` compared with `other` as a term, for use inside a larger expression.
pub fn comparison(how: &'static Comparison, array: &Array, other: &Operand) -> Result<Term> {
    let engine = &array.engine;
    let values = array.term()?;
    let dtype = array.dtype();
    let common = other.promoted_with(dtype);
    if how.operation.code(common).is_empty() {
        dtype::must_be_real(how.ruby, common)?;
    }
    if let Some(number) = other.number().filter(|_| !common.is_complex()) {
        let Some(limits) = dtype.limits() else {
            let work = dtype::compute_type(dtype);
            let bound = Term::number(
                work,
                Number::Float(float_threshold(engine, how.ruby, number, dtype)),
            )?;
            return apply(engine, &how.operation, mask_types(work), [values, bound]);
        };
        let [min, max] = matching_range(how.ruby, number, limits);
        let operands = [values, Term::integer(dtype, min)?, Term::integer(dtype, max)?];
        return apply(engine, &how.with_bounds, mask_types(dtype), operands);
    }
    let is_widened = common.is_float() && (dtype::is_wide_integer(dtype) || other.needs_doubles());
    let work = if is_widened { engine.widest(common) } else { common };
    let operands = [&Operand::Array(array.clone()), other];
    if split_integers::are_needed(engine, operands, work) {
        let difference = split_integers::sum(engine, &SUBTRACT, work.into(), operands)?;
        return apply(
            engine,
            &how.operation,
            mask_types(work),
            [difference, Term::integer(work, 0)?],
        );
    }
    let other = other.term(work)?;
    if work == DType::Long && [dtype, other.dtype()].contains(&DType::ULong) {
        let order = apply(engine, &COMPARE_MIXED_SIGNS, DType::Int, [values, other])?;
        let operands = [order, Term::integer(DType::Int, 0)?];
        return apply(engine, &how.operation, mask_types(DType::Int), operands);
    }
    apply(engine, &how.operation, mask_types(work), [values, other])
}

/// Returns the mask of `array` compared with `other` as a deferred array.
pub fn compare(how: &'static Comparison, array: &Array, other: &Operand) -> Result<Array> {
    defer(&array.engine, comparison(how, array, other)?)
}

/// Returns a float that can replace `number` in the comparison `method` with elements of the float type `dtype`,
/// without changing the outcome.
///
/// A Float that is a literal for an element, as 0.1 is for 0.1f, means that element. Any other number compares exactly.
fn float_threshold(engine: &Engine, method: &str, number: Number, dtype: DType) -> f64 {
    let is_literal_of_element = |element: &Number| match dtype {
        _ if matches!(number, Number::Int(_)) => false,
        DType::Half => dtype::shortest(dtype, *element) == number,
        DType::Float if !engine.has_denormals => (element.to_f64() as f32).is_normal(),
        _ => element.to_f64() != 0.0,
    };
    if let Some(element) = dtype::nearest(dtype, number).filter(is_literal_of_element) {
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
        Number::Int(integer) => Some((near as i128).cmp(&integer)),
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

/// Returns the inclusive range of the integers in `min..=max` for which the comparison `method` with `number` is true.
/// For `ne` it is the range that equals the number. An empty range is `[1, 0]`.
///
/// Testing for this range compares integers exactly with any number, even a fraction or a number beyond their type.
fn matching_range(method: &str, number: Number, (min, max): (i128, i128)) -> [i128; 2] {
    const NONE: [i128; 2] = [1, 0];
    let [floor, ceiling] = match number {
        Number::Int(integer) => [integer, integer],
        float if float.to_f64().is_nan() => return NONE,
        float => [float.to_f64().floor() as i128, float.to_f64().ceil() as i128],
    };
    let [from, to] = match method {
        ">" => [floor.saturating_add(1), max],
        ">=" => [ceiling, max],
        "<" => [min, ceiling.saturating_sub(1)],
        "<=" => [min, floor],
        _ => [ceiling, floor],
    };
    let from = from.max(min);
    let to = to.min(max);
    if from > to { NONE } else { [from, to] }
}

/// The tolerances of [`are_close`]: NumPy's `atol` and `rtol`.
pub struct Tolerance {
    pub absolute: Number,
    pub relative: Number,
}

/// NumPy's `isclose`: returns the mask of the elements that are within `tolerance` of `other`.
pub fn are_close(array: &Array, other: &Operand, tolerance: Tolerance) -> Result<Array> {
    let engine = &array.engine;
    let common = other.promoted_with(array.dtype());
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
        return defer(engine, apply(engine, &IS_SMALL_DIFFERENCE, mask_types(work), operands)?);
    }
    let work = if is_narrow { dtype::compute_type(common) } else { engine.widest(common) };
    let operands = [
        array.term()?,
        other.term(if is_narrow { common } else { work })?,
        Term::number(work.part(), tolerance.absolute)?,
        Term::number(work.part(), tolerance.relative)?,
    ];
    defer(engine, apply(engine, &IS_CLOSE, mask_types(work), operands)?)
}
