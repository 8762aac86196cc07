//! The operators and elementwise functions of DeviceArray. Most are rows of the tables in `model/methods.rs`.
//!
//! ```text
//! x + 2    DeviceArray#+                         array_first::<row of +>
//! 2 - x    x.coerce(2), and then LeftOperand#-   number_first::<row of ->
//! ```
//!
//! Both try the fast path of `ops::elementwise::plain`, which works on bare handles, and else take the general path
//! through `Variable`.

use crate::api::argument::numbers;
use crate::cl::base::Number;
use crate::compute::arrays::Array;
use crate::compute::gradients::{TrackedOperand, Variable};
use crate::compute::model::methods::{BINARY, COMPARISONS, UNARY, UNEQUAL};
use crate::compute::model::{Comparison, DType, Method};
use crate::compute::ops::elementwise::compare::{self, Tolerance};
use crate::compute::ops::elementwise::fast_path::{self, OtherOperand};
use crate::compute::ops::elementwise::{ReceiverSide, creation};
use crate::compute::ops::operand::Operand;
use crate::compute::ops::reduce;
use crate::compute::ops::rounding;
use crate::compute::ruby::wrapper::{NoGrad, try_variable, untracked_handle_of};
use crate::compute::ruby::{read, upload};
use crate::vm::base::{id, raise};
use crate::vm::values::{to_ruby, tuple};
use crate::vm::{self, Result, methods, natives, object, ruby};
use magnus::prelude::*;
use magnus::{Range, Value};
use std::rc::Rc;

/// Defines the Ruby methods for these row numbers of the unary, binary and comparison tables. Each row gets a separate
/// instance of a generic function, so that a call needs no lookup to find its row. An operator is also defined on
/// `LeftOperand`, which Ruby reaches through `coerce` when a number is on the left.
macro_rules! define_rows {
    ($class:ident, $left_operand:ident: $($row:literal)+) => {
        const ROWS: usize = [$($row),+].len();
        const _: () = assert!(UNARY.len() <= ROWS && BINARY.len() <= ROWS && COMPARISONS.len() <= ROWS);
        let is_operator = |name: &str| !name.starts_with(char::is_alphabetic);
        $(
            if let Some(method) = UNARY.get($row) {
                $class.define_method(method.ruby, magnus::method!(unary::<$row>, 0))?;
            }
            if let Some(method) = BINARY.get($row) {
                $class.define_method(method.ruby, magnus::method!(array_first::<$row>, 1))?;
                if is_operator(method.ruby) {
                    $left_operand.define_method(method.ruby, magnus::method!(number_first::<$row>, 1))?;
                }
            }
            if let Some(row) = COMPARISONS.get($row) {
                $class.define_method(row.ruby, magnus::method!(compare_array::<$row>, 1))?;
                if is_operator(row.swapped) {
                    $left_operand.define_method(row.swapped, magnus::method!(compare_number::<$row>, 1))?;
                }
            }
        )+
    };
}

pub fn init() -> Result<()> {
    let class = vm::class("DeviceArray")?;
    let left_operand = vm::define_class("DeviceArray::LeftOperand", ruby().class_object())?;
    define_rows!(class, left_operand:
        0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19
        20 21 22 23 24 25 26 27 28 29 30 31 32 33 34 35 36 37 38 39
    );
    methods!(class;
        "clamp" => clamp / any,
        "astype" => astype / 1,
        "==" => equals / 1,
        "!=" => differs / 1,
    );
    natives!(
        "round" => round / 2,
        "choose" => choose / 3,
        "isclose" => isclose / 4,
    );
    Ok(())
}

fn unary<const ROW: usize>(this: Value) -> Result<Value> {
    apply_unary(UNARY[ROW], this)
}

fn array_first<const ROW: usize>(this: Value, other: Value) -> Result<Value> {
    apply_binary(BINARY[ROW], this, ReceiverSide::Left, other)
}

fn number_first<const ROW: usize>(left: Value, array: Value) -> Result<Value> {
    apply_binary(BINARY[ROW], array, ReceiverSide::Right, number_of(left))
}

fn compare_array<const ROW: usize>(NoGrad(array): NoGrad, other: Value) -> Result<Array> {
    compare(COMPARISONS[ROW], &array, other)
}

fn compare_number<const ROW: usize>(left: Value, NoGrad(array): NoGrad) -> Result<Array> {
    compare(COMPARISONS[ROW], &array, number_of(left))
}

/// The number that a `LeftOperand` wraps.
fn number_of(left: Value) -> Value {
    object::attribute(left, id!("@number"))
}

#[inline(never)]
fn apply_unary(method: &'static Method, this: Value) -> Result<Value> {
    match untracked_handle_of(this).and_then(|handle| fast_path::unary(method, handle)) {
        Some(result) => Ok(object::wrap(result?)),
        None => Ok(to_ruby(Variable::try_convert(this)?.unary(method)?)),
    }
}

/// Applies a binary method to the array `this`, which stands on this `side` of `other`.
#[inline(never)]
fn apply_binary(
    method: &'static Method,
    this: Value,
    side: ReceiverSide,
    other: Value,
) -> Result<Value> {
    let plain_other = match (numbers::immediate(other), side) {
        (Some(number), ReceiverSide::Left) => Some(OtherOperand::NumberAfter(number)),
        (Some(number), ReceiverSide::Right) => Some(OtherOperand::NumberBefore(number)),
        (None, ReceiverSide::Left) => untracked_handle_of(other).map(OtherOperand::Array),
        (None, ReceiverSide::Right) => None,
    };
    match untracked_handle_of(this)
        .zip(plain_other)
        .and_then(|(handle, other)| fast_path::binary(method, handle, other))
    {
        Some(result) => Ok(object::wrap(result?)),
        None => apply_any_binary(method, Variable::try_convert(this)?, side, other),
    }
}

/// The general path of a binary method, for whatever the fast path declines, such as tracked or host arrays.
#[inline(never)]
fn apply_any_binary(
    method: &'static Method,
    receiver: Variable,
    side: ReceiverSide,
    other: Value,
) -> Result<Value> {
    Ok(to_ruby(receiver.binary(
        method,
        side,
        &upload::tracked_operand_for(&receiver.array, other)?,
    )?))
}

#[inline(never)]
fn compare(comparison: &'static Comparison, array: &Array, other: Value) -> Result<Array> {
    Ok(compare::compare(comparison, array, &upload::tracked_operand_for(array, other)?.operand)?)
}

/// `clamp(min, max)` or `clamp(range)`. A bound of nil is no limit.
fn clamp(receiver: Variable, args: &[Value]) -> Result<Variable> {
    let range = args.first().and_then(|range| Range::from_value(*range));
    let [low, high] = match (args, range) {
        ([_], Some(range)) if !range.excl() || range.end::<Value>()?.is_nil() => {
            [range.beg()?, range.end()?]
        }
        ([min, max], _) => [*min, *max],
        _ => {
            raise!(exception_arg_error, "clamp takes two bounds, or a Range that includes its end")
        }
    };
    let read = |bound: Value| {
        (!bound.is_nil()).then(|| upload::tracked_operand_for(&receiver.array, bound)).transpose()
    };
    let min = read(low)?;
    let max = read(high)?;
    let number = |bound: &Option<TrackedOperand>| bound.as_ref()?.operand.number();
    if let (Some(min), Some(max)) = (number(&min), number(&max)) {
        let are_crossed = match (min.whole(), max.whole()) {
            (Some(min), Some(max)) => min > max,
            _ => min.to_f64() > max.to_f64(),
        };
        if are_crossed {
            raise!(exception_arg_error, "the lower bound {low} is above the upper bound {high}");
        }
    }
    Ok(receiver.clamp(min, max)?)
}

fn astype(receiver: Variable, name: Value) -> Result<Variable> {
    Ok(receiver.astype(read::element_type(name)?)?)
}

/// `gpu.where(mask, chosen, other)`
fn choose(NoGrad(mask): NoGrad, chosen: Value, other: Value) -> Result<Variable> {
    let as_mask = |given: Value| match read::try_bool(given) {
        Some(truth) => {
            creation::full(&mask.engine, &[1], Number::Int(truth.into()), DType::Bool).map(to_ruby)
        }
        None => Ok(given),
    };
    let both =
        upload::tracked_joint_operands(&mask.engine, tuple([as_mask(chosen)?, as_mask(other)?]))?;
    Ok(Variable::choose(&mask, both[0].clone(), both[1].clone())?)
}

/// `round(digits)`. Its derivative is 0, so the result is not tracked.
fn round(NoGrad(array): NoGrad, digits: Value) -> Result<Array> {
    Ok(rounding::round(&array, read::integer(digits, "the number of digits")?)?)
}

/// NumPy's `isclose`: the mask behind `allclose?(other, rtol:, atol:)`.
fn isclose(NoGrad(array): NoGrad, other: Value, relative: Value, absolute: Value) -> Result<Array> {
    let tolerance = Tolerance {
        relative: read::real_number(relative, "rtol:")?,
        absolute: read::real_number(absolute, "atol:")?,
    };
    Ok(compare::are_close(&array, &upload::tracked_operand_for(&array, other)?.operand, tolerance)?)
}

/// `==`: whether the shapes and all elements are equal. An array of the host or of another Compute is compared on the
/// host.
fn equals(this: Value, other: Value) -> Result<bool> {
    let NoGrad(array) = NoGrad::try_convert(this)?;
    match try_variable(other)?.map(|other_array| other_array.array) {
        Some(other_array) if other_array.shape() != array.shape() => Ok(false),
        Some(other_array) if Rc::ptr_eq(&other_array.engine, &array.engine) => {
            let differences = compare::comparison(&UNEQUAL, &array, &Operand::Array(other_array))?;
            Ok(!reduce::any(&array.engine, differences)?)
        }
        None if other.is_kind_of(ruby().class_numeric()) => raise!(
            exception_type_error,
            "== and != compare whole arrays. To compare each element with {other}, use x.eq({other}) or x.ne({other})"
        ),
        None if !upload::is_host_array(other)? => Ok(false),
        _ => {
            let elements: Value = this.funcall(id!("to_a"), ())?;
            elements.equal(other.funcall::<_, _, Value>(id!("to_a"), ())?)
        }
    }
}

/// `!=`. It raises for two arrays: a user who expects a mask would get `true`, which as an index selects every element.
fn differs(this: Value, other: Value) -> Result<bool> {
    if try_variable(other)?.is_some() || upload::is_host_array(other)? {
        raise!(
            exception_type_error,
            "!= of two arrays could mean a mask, or true or false. For the mask of the elements that differ, use \
             x.ne(y). For whether any does, use !(x == y)"
        );
    }
    equals(this, other).map(|is_equal| !is_equal)
}
