//! `OpenCL::Compute::Random`.

use crate::compute::arrays::{Array, Engine};
use crate::compute::model::DType;
use crate::compute::ops::random::{BY_REJECTION, NORMAL, Stream, UNIFORM};
use crate::compute::ruby::read;
use crate::vm::base::raise;
use crate::vm::local::confined;
use crate::vm::object::{self};
use crate::vm::{Local, Result, methods, natives, values};
use magnus::prelude::*;
use magnus::{Integer, Range, Symbol, Value};
use std::rc::Rc;

confined!(Stream);

pub fn init() -> Result<()> {
    methods!(object::define::<Local<Stream>>("Compute::Random")?;
        "uniform" => uniform / any,
        "normal" => normal / any,
        "integers" => integers / any,
        "seed" => seed / 0,
        "_copy" => copy / 1,
    );
    natives!("random" => random / 2, "reject" => reject / 6);
    Ok(())
}

fn random(Local(engine): Local<Engine>, seed: Value) -> Result<Value> {
    if !values::is_integer(seed) {
        raise!(exception_type_error, "the seed must be an Integer, not {}", values::describe(seed));
    }
    let seed = values::integer(seed, "the seed")? as u64;
    Ok(object::wrap(Local(Rc::new(Stream::new(engine, seed)))))
}

fn seed(Local(stream): Local<Stream>) -> u64 {
    stream.seed
}

fn copy(this: Value, Local(original): Local<Stream>) {
    object::replace(this, Some(Local(Rc::new(Stream::clone(&original)))));
}

/// `uniform(shape, type = :float)`
fn uniform(Local(stream): Local<Stream>, args: &[Value]) -> Result<Array> {
    let ([shape, _], dtype) = read::typed(args)?;
    Ok(stream.draw(&UNIFORM, &read::shape(shape)?, dtype.unwrap_or(DType::Float))?)
}

/// `normal(shape, type = :float)`
fn normal(Local(stream): Local<Stream>, args: &[Value]) -> Result<Array> {
    let ([shape, _], dtype) = read::typed(args)?;
    Ok(stream.draw(&NORMAL, &read::shape(shape)?, dtype.unwrap_or(DType::Float))?)
}

/// `gamma`, `poisson` or `binomial`, once the parameters have been checked.
fn reject(
    Local(stream): Local<Stream>,
    name: Symbol,
    parameter: Array,
    trials: Option<Array>,
    shape: Value,
    dtype: Value,
) -> Result<Array> {
    let name = name.name()?;
    let Some(distribution) =
        BY_REJECTION.into_iter().find(|distribution| distribution.name == name)
    else {
        raise!(exception_arg_error, "no distribution is called {name}");
    };
    Ok(stream.reject(
        distribution,
        &parameter,
        trials.as_ref(),
        &read::shape(shape)?,
        read::element_type(dtype)?,
    )?)
}

/// `integers(range, shape, type = nil)`
fn integers(Local(stream): Local<Stream>, args: &[Value]) -> Result<Array> {
    let ([range, shape, _], dtype) = read::typed(args)?;
    let Some(range) = Range::from_value(range) else {
        raise!(
            exception_type_error,
            "integers takes a Range such as 0...10, not {}",
            values::describe(range)
        );
    };
    let read = |end: Value| match Integer::from_value(end) {
        Some(whole) => whole.to_i128(),
        None => raise!(
            exception_type_error,
            "the Range must have Integer ends, not {}",
            range.inspect()
        ),
    };
    let least = read(range.beg()?)?;
    let most = read(range.end()?)?.saturating_sub(range.excl().into());
    if most < least {
        raise!(exception_arg_error, "the Range {} is empty", range.inspect());
    }
    Ok(stream.integers([least, most], &read::shape(shape)?, dtype)?)
}
