//! DeviceArray's operators and functions. Most are rows of `model/methods.rs`.

use crate::api::argument::numbers;
use crate::cl::base::Number;
use crate::compute::arrays::Array;
use crate::compute::gradients::{Argument, Variable};
use crate::compute::model::methods::{BINARY, COMPARISONS, UNARY, UNEQUAL};
use crate::compute::model::{Comparison, DType, Method};
use crate::compute::ops::elementwise::compare::{self, Tolerance};
use crate::compute::ops::elementwise::plain::{self, Other};
use crate::compute::ops::elementwise::{Side, makers};
use crate::compute::ops::operand::Operand;
use crate::compute::ops::reduce;
use crate::compute::ops::rounding;
use crate::compute::ruby::wrapper::{Constant, plain_handle_of, try_variable};
use crate::compute::ruby::{read, upload};
use crate::vm::base::{id, raise};
use crate::vm::values::{to_ruby, tuple};
use crate::vm::{self, Result, methods, natives, object, ruby};
use magnus::prelude::*;
use magnus::{Range, Value};
use std::rc::Rc;

/// Defines the methods that the tables have in these rows, each with a function of its own, so that a call finds its row
/// with no lookup. An operator also gets one for a number on its left, which Ruby reaches through `coerce`.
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
        "close_to" => close_to / 4,
    );
    Ok(())
}

fn unary<const ROW: usize>(this: Value) -> Result<Value> {
    apply_unary(UNARY[ROW], this)
}

fn array_first<const ROW: usize>(this: Value, other: Value) -> Result<Value> {
    apply_binary(BINARY[ROW], this, Side::Left, other)
}

fn number_first<const ROW: usize>(left: Value, array: Value) -> Result<Value> {
    apply_binary(BINARY[ROW], array, Side::Right, number_of(left))
}

fn compare_array<const ROW: usize>(Constant(array): Constant, other: Value) -> Result<Array> {
    compare(COMPARISONS[ROW], &array, other)
}

fn compare_number<const ROW: usize>(left: Value, Constant(array): Constant) -> Result<Array> {
    compare(COMPARISONS[ROW], &array, number_of(left))
}

/// What a `LeftOperand` stands for.
fn number_of(left: Value) -> Value {
    object::attribute(left, id!("@number"))
}

#[inline(never)]
fn apply_unary(method: &'static Method, this: Value) -> Result<Value> {
    match plain_handle_of(this).and_then(|handle| plain::unary(method, handle)) {
        Some(result) => Ok(object::wrap(result?)),
        None => Ok(to_ruby(Variable::try_convert(this)?.unary(method)?)),
    }
}

#[inline(never)]
fn apply_binary(method: &'static Method, this: Value, side: Side, other: Value) -> Result<Value> {
    let plain_other = match (numbers::immediate(other), side) {
        (Some(number), Side::Left) => Some(Other::NumberAfter(number)),
        (Some(number), Side::Right) => Some(Other::NumberBefore(number)),
        (None, Side::Left) => plain_handle_of(other).map(Other::Array),
        (None, Side::Right) => None,
    };
    match plain_handle_of(this)
        .zip(plain_other)
        .and_then(|(handle, other)| plain::binary(method, handle, other))
    {
        Some(result) => Ok(object::wrap(result?)),
        None => apply_any_binary(method, Variable::try_convert(this)?, side, other),
    }
}

#[inline(never)]
fn apply_any_binary(
    method: &'static Method,
    own: Variable,
    side: Side,
    other: Value,
) -> Result<Value> {
    Ok(to_ruby(own.binary(method, side, &upload::argument(&own.array, other)?)?))
}

#[inline(never)]
fn compare(comparison: &'static Comparison, array: &Array, other: Value) -> Result<Array> {
    Ok(compare::compare(comparison, array, &upload::argument(array, other)?.operand)?)
}

/// `clamp(least, most)` or `clamp(range)`. A bound of nil is open.
fn clamp(own: Variable, args: &[Value]) -> Result<Variable> {
    let range = args.first().and_then(|range| Range::from_value(*range));
    let [low, high] = match (args, range) {
        ([_], Some(range)) if !range.excl() || range.end::<Value>()?.is_nil() => {
            [range.beg()?, range.end()?]
        }
        ([least, most], _) => [*least, *most],
        _ => {
            raise!(exception_arg_error, "clamp takes two bounds, or a Range that includes its end")
        }
    };
    let read =
        |bound: Value| (!bound.is_nil()).then(|| upload::argument(&own.array, bound)).transpose();
    let least = read(low)?;
    let most = read(high)?;
    let number = |bound: &Option<Argument>| bound.as_ref()?.operand.number();
    if let (Some(least), Some(most)) = (number(&least), number(&most)) {
        let are_crossed = match (least.whole(), most.whole()) {
            (Some(least), Some(most)) => least > most,
            _ => least.to_f64() > most.to_f64(),
        };
        if are_crossed {
            raise!(exception_arg_error, "the lower bound {low} is above the upper bound {high}");
        }
    }
    Ok(own.clamp(least, most)?)
}

fn astype(own: Variable, name: Value) -> Result<Variable> {
    Ok(own.astype(read::element_type(name)?)?)
}

/// `gpu.where(self, chosen, other)`
fn choose(Constant(mask): Constant, chosen: Value, other: Value) -> Result<Variable> {
    let as_mask = |given: Value| match read::truth(given) {
        Some(truth) => {
            makers::full(&mask.engine, &[1], Number::Int(truth.into()), DType::Bool).map(to_ruby)
        }
        None => Ok(given),
    };
    let both = upload::arguments(&mask.engine, tuple([as_mask(chosen)?, as_mask(other)?]))?;
    Ok(Variable::choose(&mask, both[0].clone(), both[1].clone())?)
}

/// `round(digits)`. Its slope is 0.
fn round(Constant(array): Constant, digits: Value) -> Result<Array> {
    Ok(rounding::round(&array, read::integer(digits, "the number of digits")?)?)
}

/// The mask behind `allclose?(other, rtol:, atol:)`.
fn close_to(
    Constant(array): Constant,
    other: Value,
    relative: Value,
    absolute: Value,
) -> Result<Array> {
    let tolerance = Tolerance {
        relative: read::real_number(relative, "rtol:")?,
        absolute: read::real_number(absolute, "atol:")?,
    };
    Ok(compare::are_close(&array, &upload::argument(&array, other)?.operand, tolerance)?)
}

fn equals(this: Value, other: Value) -> Result<bool> {
    let Constant(array) = Constant::try_convert(this)?;
    match try_variable(other)?.map(|twin| twin.array) {
        Some(twin) if twin.shape() != array.shape() => Ok(false),
        Some(twin) if Rc::ptr_eq(&twin.engine, &array.engine) => {
            let differences = compare::comparison(&UNEQUAL, &array, &Operand::Array(twin))?;
            Ok(!reduce::any(&array.engine, differences)?)
        }
        None if other.is_kind_of(ruby().class_numeric()) => raise!(
            exception_type_error,
            "== and != compare whole arrays. To compare each element with {other}, use x.eq({other}) or x.ne({other})"
        ),
        None if !upload::is_host_array(other)? => Ok(false),
        _ => {
            let own: Value = this.funcall(id!("to_a"), ())?;
            own.equal(other.funcall::<_, _, Value>(id!("to_a"), ())?)
        }
    }
}

/// Of two arrays it would be true, which as an index takes everything.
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
