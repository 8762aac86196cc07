//! The methods of Compute that create arrays: `zeros`, `ones`, `full`, `arange`, `linspace` and `eye`.

use crate::cl::base::Number;
use crate::compute::arrays::{Array, Engine};
use crate::compute::model::{DType, dtype};
use crate::compute::ops::elementwise::creation;
use crate::compute::ruby::read;
use crate::vm::base::raise;
use crate::vm::{self, Local, Result, methods, natives, ruby};
use magnus::prelude::*;
use magnus::{RArray, Value};
use std::rc::Rc;

pub fn init() -> Result<()> {
    methods!(vm::class("Compute")?;
        "ones" => ones / any,
        "full" => full / any,
        "arange" => arange / any,
        "linspace" => linspace / any,
        "eye" => eye / any,
    );
    natives!("zeros" => zeros / any);
    Ok(())
}

/// Splits a method's arguments into at least one number or Array, and the optional type that follows.
fn split_off_type(args: &[Value]) -> Result<(&[Value], Option<DType>)> {
    let is_size = |given: &Value| {
        given.is_kind_of(ruby().class_numeric()) || RArray::from_value(*given).is_some()
    };
    match args {
        [] => raise!(exception_arg_error, "wrong number of arguments (given 0, expected 1+)"),
        [rest @ .., last] if !rest.is_empty() && !is_size(last) => {
            Ok((rest, read::arguments_and_type::<1>(&[*last])?.1))
        }
        _ => Ok((args, None)),
    }
}

fn filled(engine: &Rc<Engine>, args: &[Value], value: i128) -> Result<Array> {
    let (lengths, dtype) = split_off_type(args)?;
    let shape = read::shape(ruby().ary_new_from_values(lengths).as_value())?;
    Ok(creation::full(engine, &shape, Number::Int(value), dtype.unwrap_or(DType::Float))?)
}

/// `zeros(*shape, type = nil)`
fn zeros(Local(engine): Local<Engine>, args: &[Value]) -> Result<Array> {
    filled(&engine, args, 0)
}

/// `ones(*shape, type = nil)`
fn ones(Local(engine): Local<Engine>, args: &[Value]) -> Result<Array> {
    filled(&engine, args, 1)
}

/// `full(shape, value, type = nil)`
fn full(Local(engine): Local<Engine>, args: &[Value]) -> Result<Array> {
    let ([shape, number, _], dtype) = read::arguments_and_type(args)?;
    let (number, natural) = match read::try_bool(number) {
        Some(truth) => (Number::Int(truth.into()), DType::Bool),
        None => {
            read::number(number, "the value").map(|number| (number, dtype::of_number(number)))?
        }
    };
    Ok(creation::full(&engine, &read::shape(shape)?, number, dtype.unwrap_or(natural))?)
}

/// `arange(count, type = nil)` or `arange(first, stop, step = 1, type = nil)`
fn arange(Local(engine): Local<Engine>, args: &[Value]) -> Result<Array> {
    let (numbers, dtype) = split_off_type(args)?;
    let read = |given: &Value| read::real_number(*given, "an argument of arange");
    match numbers {
        [count] => {
            let count = read::count(*count, "the count")?;
            Ok(creation::arange(
                &engine,
                count,
                dtype.unwrap_or(dtype::index_type(count.saturating_sub(1))),
            )?)
        }
        [first, stop] => Ok(creation::arange_between(
            &engine,
            [read(first)?, read(stop)?, Number::Int(1)],
            dtype,
        )?),
        [first, stop, step] => {
            Ok(creation::arange_between(&engine, [read(first)?, read(stop)?, read(step)?], dtype)?)
        }
        _ => raise!(
            exception_arg_error,
            "arange takes a count, or first, stop and step, and then a type"
        ),
    }
}

/// `linspace(first, last, count, type = nil)`
fn linspace(Local(engine): Local<Engine>, args: &[Value]) -> Result<Array> {
    let ([first, last, count, _], dtype) = read::arguments_and_type(args)?;
    let ends = [
        read::real_number(first, "the first number")?,
        read::real_number(last, "the last number")?,
    ];
    Ok(creation::linspace(
        &engine,
        ends,
        read::count(count, "the count")?,
        dtype.unwrap_or(DType::Float),
    )?)
}

/// `eye(rows, columns = rows, type = nil)`
fn eye(Local(engine): Local<Engine>, args: &[Value]) -> Result<Array> {
    let (lengths, dtype) = split_off_type(args)?;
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
    Ok(creation::eye(&engine, matrix, dtype.unwrap_or(DType::Float))?)
}
