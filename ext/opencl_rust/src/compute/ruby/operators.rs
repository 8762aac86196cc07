//! DeviceArray's operators and functions. Most are rows of `model/methods.rs`.

use crate::cl::base::Number;
use crate::compute::exec::{Array, defer};
use crate::compute::model::DType;
use crate::compute::model::methods::{BINARY, COMPARISONS, ROUND, UNARY, UNEQUAL};
use crate::compute::ops::elementwise::compare::{self, Tolerance};
use crate::compute::ops::elementwise::{self, Side, choose, exponent, makers};
use crate::compute::ops::operand::Operand;
use crate::compute::ops::reduce;
use crate::compute::ruby::wrapper::try_array;
use crate::compute::ruby::{read, upload};
use crate::vm::base::{id, raise};
use crate::vm::values::{to_ruby, tuple};
use crate::vm::{self, Result, methods, natives, ruby};
use magnus::prelude::*;
use magnus::{Range, Symbol, Value};
use std::sync::Arc;

pub fn init() -> Result<()> {
    let class = vm::class("DeviceArray")?;
    let comparisons = COMPARISONS.iter().map(|comparison| comparison.ruby);
    for name in BINARY.iter().map(|method| method.ruby).chain(comparisons) {
        class.define_method(name, magnus::method!(binary_by_name, 1))?;
    }
    for method in UNARY {
        class.define_method(method.ruby, magnus::method!(unary_by_name, 0))?;
    }
    methods!(class;
        "clamp" => clamp / any,
        "astype" => astype / 1,
        "==" => equals / 1,
        "!=" => differs / 1,
    );
    natives!(
        "round" => round / 1,
        "from_left" => from_left / 3,
        "choose" => choose / 3,
        "close_to" => close_to / 4,
        "widest_type" => widest_type / 1,
        "summary_type" => summary_type / 1,
        "round_integers" => round_integers / 2,
        "round_exactly" => round_floats / 2,
        "broken_rule" => broken_rule / 2,
        "difference" => difference / 2,
        "exponents" => exponents / 2,
        "scaled" => scaled / 2,
    );
    Ok(())
}

fn unknown<T>(name: &str) -> Result<T> {
    raise!(exception_arg_error, "{name} is not an operator of arrays")
}

fn unary_by_name(array: Array) -> Result<Array> {
    let name = vm::current_method_name();
    match UNARY.iter().find(|method| method.ruby == name) {
        Some(method) => elementwise::unary(method, &array),
        None => unknown(name),
    }
}

fn binary_by_name(array: Array, other: Value) -> Result<Array> {
    binary(vm::current_method_name(), array, Side::Left, other)
}

/// `number OPERATOR self`, which Ruby reaches through `coerce`.
fn from_left(array: Array, operator: Symbol, other: Value) -> Result<Array> {
    binary(&operator.name()?, array, Side::Right, other)
}

fn binary(name: &str, array: Array, side: Side, other: Value) -> Result<Array> {
    let other = upload::partner(&array, other)?;
    if let Some(method) = BINARY.iter().find(|method| method.ruby == name) {
        return elementwise::binary(method, array, side, &other);
    }
    match COMPARISONS
        .iter()
        .find(|row| name == if side == Side::Left { row.ruby } else { row.swapped })
    {
        Some(comparison) => compare::compare(comparison, &array, &other),
        None => unknown(name),
    }
}

/// `clamp(least, most)` or `clamp(range)`. A bound of nil is open.
fn clamp(array: Array, args: &[Value]) -> Result<Array> {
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
    let read = |bound: Value| (!bound.is_nil()).then(|| upload::partner(&array, bound)).transpose();
    let least = read(low)?;
    let most = read(high)?;
    if let (Some(Operand::Number(least)), Some(Operand::Number(most))) = (&least, &most) {
        let are_crossed = match (least.whole(), most.whole()) {
            (Some(least), Some(most)) => least > most,
            _ => least.to_f64() > most.to_f64(),
        };
        if are_crossed {
            raise!(exception_arg_error, "the lower bound {low} is above the upper bound {high}");
        }
    }
    choose::clamp(&array, least, most)
}

fn astype(array: Array, name: Value) -> Result<Array> {
    elementwise::astype(&array, read::element_type(name)?)
}

/// `gpu.where(self, chosen, other)`
fn choose(mask: Array, chosen: Value, other: Value) -> Result<Array> {
    let as_mask = |given: Value| match read::truth(given) {
        Some(truth) => {
            makers::full(&mask.engine, &[1], Number::Int(truth.into()), DType::Bool).map(to_ruby)
        }
        None => Ok(given),
    };
    let both = upload::partners(&mask.engine, tuple([as_mask(chosen)?, as_mask(other)?]))?;
    choose::choose(&mask, &both[0], &both[1])
}

fn round(array: Array) -> Result<Array> {
    elementwise::unary(&ROUND, &array)
}

/// `round(-digits)` of integers.
fn round_integers(array: Array, digits: u32) -> Result<Array> {
    elementwise::round_integers(&array, digits.max(1))
}

/// `round(digits)` of floats, with no doubles.
fn round_floats(array: Array, digits: i32) -> Result<Array> {
    elementwise::round_floats(&array, digits.clamp(-38, 38))
}

fn difference(array: Array, other: Array) -> Result<Array> {
    elementwise::difference(array, other)
}

fn broken_rule(name: Symbol, faults: Option<Array>) -> Result<()> {
    elementwise::guard::broken_rule(&name.name()?, faults.as_ref())
}

/// The exponent of each element, or `missing` where it has none.
fn exponents(array: Array, missing: i32) -> Result<Array> {
    defer(&array.engine, exponent::exponents(&array.engine, array.term()?, missing)?)
}

/// Each element times two to the power of its exponent.
fn scaled(array: Array, exponents: Array) -> Result<Array> {
    defer(&array.engine, exponent::scaled(&array.engine, array.term()?, exponents.term()?)?)
}

/// The mask behind `allclose?(other, rtol:, atol:)`.
fn close_to(array: Array, other: Value, relative: Value, absolute: Value) -> Result<Array> {
    let tolerance = Tolerance {
        relative: read::real_number(relative, "rtol:")?,
        absolute: read::real_number(absolute, "atol:")?,
    };
    compare::are_close(&array, &upload::partner(&array, other)?, tolerance)
}

/// The most exact type of floats that the device has: complex if the array is.
fn widest_type(array: Array) -> Symbol {
    ruby().to_symbol(array.engine.widest(array.dtype()).name())
}

/// The type of a mean or a median along an axis.
fn summary_type(array: Array) -> Symbol {
    ruby().to_symbol(array.engine.summary_type(array.dtype()).name())
}

fn equals(this: Value, other: Value) -> Result<bool> {
    let array = Array::try_convert(this)?;
    match try_array(other)? {
        Some(twin) if twin.shape() != array.shape() => Ok(false),
        Some(twin) if Arc::ptr_eq(&twin.engine, &array.engine) => {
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
    if try_array(other)?.is_some() || upload::is_host_array(other)? {
        raise!(
            exception_type_error,
            "!= of two arrays could mean a mask, or true or false. For the mask of the elements that differ, use \
             x.ne(y). For whether any does, use !(x == y)"
        );
    }
    equals(this, other).map(|is_equal| !is_equal)
}
