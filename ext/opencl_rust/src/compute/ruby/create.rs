//! The methods of Compute that make arrays from nothing.

use crate::cl::base::scalar::{Number, Scalar};
use crate::compute::exec::array::Array;
use crate::compute::exec::engine::Engine;
use crate::compute::model::types;
use crate::compute::ops::create;
use crate::compute::ruby::read;
use crate::runtime::objects::This;
use crate::vm;
use crate::vm::base::{Result, raise, ruby};
use crate::vm::define::methods;
use magnus::prelude::*;
use magnus::{RArray, Value};
use std::sync::Arc;

pub fn init() -> Result<()> {
    methods!(vm::class("Compute")?;
        "_zeros" => zeros / any,
        "ones" => ones / any,
        "full" => full / any,
        "arange" => arange / any,
        "linspace" => linspace / any,
        "eye" => eye / any,
    );
    Ok(())
}

/// One or more arguments, and the type that may follow them.
fn split_off_type(args: &[Value]) -> Result<(&[Value], Option<Scalar>)> {
    let is_size = |given: &Value| {
        given.is_kind_of(ruby().class_numeric()) || RArray::from_value(*given).is_some()
    };
    match args {
        [] => raise!(exception_arg_error, "wrong number of arguments (given 0, expected 1+)"),
        [rest @ .., last] if !rest.is_empty() && !is_size(last) => {
            Ok((rest, read::typed::<1>(&[*last])?.1))
        }
        _ => Ok((args, None)),
    }
}

fn filled(engine: &Arc<Engine>, args: &[Value], whole: i128) -> Result<Array> {
    let (lengths, scalar) = split_off_type(args)?;
    let shape = read::shape(ruby().ary_new_from_values(lengths).as_value())?;
    create::full(engine, &shape, Number::Int(whole), scalar.unwrap_or(Scalar::Float))
}

/// `zeros(*shape, type = nil)`
fn zeros(This(engine): This<Engine>, args: &[Value]) -> Result<Array> {
    filled(&engine, args, 0)
}

/// `ones(*shape, type = nil)`
fn ones(This(engine): This<Engine>, args: &[Value]) -> Result<Array> {
    filled(&engine, args, 1)
}

/// `full(shape, value, type = nil)`
fn full(This(engine): This<Engine>, args: &[Value]) -> Result<Array> {
    let ([shape, number, _], scalar) = read::typed(args)?;
    let (number, natural) = match read::truth(number) {
        Some(truth) => (Number::Int(truth.into()), Scalar::Bool),
        None => read::number(number, "the value").map(|number| (number, types::natural(number)))?,
    };
    create::full(&engine, &read::shape(shape)?, number, scalar.unwrap_or(natural))
}

/// `arange(count, type = nil)` or `arange(first, stop, step = 1, type = nil)`
fn arange(This(engine): This<Engine>, args: &[Value]) -> Result<Array> {
    let (numbers, scalar) = split_off_type(args)?;
    let read = |given: &Value| read::real_number(*given, "an argument of arange");
    match numbers {
        [count] => {
            let count = read::count(*count, "the count")?;
            create::arange(&engine, count, scalar.unwrap_or(types::index(count.saturating_sub(1))))
        }
        [first, stop] => {
            create::steps(&engine, [read(first)?, read(stop)?, Number::Int(1)], scalar)
        }
        [first, stop, step] => {
            create::steps(&engine, [read(first)?, read(stop)?, read(step)?], scalar)
        }
        _ => raise!(
            exception_arg_error,
            "arange takes a count, or first, stop and step, and then a type"
        ),
    }
}

/// `linspace(first, last, count, type = nil)`
fn linspace(This(engine): This<Engine>, args: &[Value]) -> Result<Array> {
    let ([first, last, count, _], scalar) = read::typed(args)?;
    let ends = [
        read::real_number(first, "the first number")?,
        read::real_number(last, "the last number")?,
    ];
    create::linspace(
        &engine,
        ends,
        read::count(count, "the count")?,
        scalar.unwrap_or(Scalar::Float),
    )
}

/// `eye(rows, columns = rows, type = nil)`
fn eye(This(engine): This<Engine>, args: &[Value]) -> Result<Array> {
    let (lengths, scalar) = split_off_type(args)?;
    let ([rows, columns] | [rows @ columns]) = lengths else {
        raise!(
            exception_arg_error,
            "eye takes the number of rows, then that of columns, and then a type"
        );
    };
    let matrix = [
        read::count(*rows, "the number of rows")?,
        read::count(*columns, "the number of columns")?,
    ];
    create::eye(&engine, matrix, scalar.unwrap_or(Scalar::Float))
}
