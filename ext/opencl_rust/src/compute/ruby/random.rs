//! Defines `OpenCL::Compute::Random`, a seeded stream of random arrays.

use crate::compute::arrays::{Array, Engine};
use crate::compute::model::DType;
use crate::compute::model::Shape;
use crate::compute::ops::distributions;
use crate::compute::ops::operand::Operand;
use crate::compute::ops::random::{NORMAL, RandomStream, UNIFORM, permutation};
use crate::compute::ruby::{read, upload};
use crate::vm::base::raise;
use crate::vm::local::confined;
use crate::vm::object::{self};
use crate::vm::{Local, Result, methods, natives, values};
use magnus::prelude::*;
use magnus::{Integer, RArray, Range, Value};
use std::rc::Rc;

confined!(RandomStream);

pub fn init() -> Result<()> {
    methods!(object::define::<Local<RandomStream>>("Compute::Random")?;
        "uniform" => uniform / any,
        "normal" => normal / any,
        "integers" => integers / any,
        "permutation" => permutation / 1,
        "poisson" => poisson / 2,
        "binomial" => binomial / 3,
        "seed" => seed / 0,
        "_copy" => copy / 1,
    );
    natives!("random" => random / 2, "choice" => choice / 4, "gamma" => gamma / 4);
    Ok(())
}

/// `gpu.random(seed:)`
fn random(Local(engine): Local<Engine>, seed: Value) -> Result<Value> {
    if !values::is_integer(seed) {
        raise!(exception_type_error, "the seed must be an Integer, not {}", values::describe(seed));
    }
    let seed = values::integer(seed, "the seed")? as u64;
    Ok(object::wrap(Local(Rc::new(RandomStream::new(engine, seed)))))
}

fn seed(Local(stream): Local<RandomStream>) -> u64 {
    stream.seed
}

/// Fills the object that `dup` has allocated with an independent stream at the same position.
fn copy(this: Value, Local(original): Local<RandomStream>) {
    object::replace(this, Some(Local(Rc::new(RandomStream::clone(&original)))));
}

/// Reads the arguments `(shape, type = :float)`.
fn shape_and_type(args: &[Value]) -> Result<(Shape, DType)> {
    if let [first, second, ..] = args
        && values::is_integer(*second)
    {
        raise!(
            exception_arg_error,
            "a shape of several axes is one Array, as in [{first}, {second}]"
        );
    }
    let ([shape, _], dtype) = read::arguments_and_type(args)?;
    Ok((read::shape(shape)?, dtype.unwrap_or(DType::Float)))
}

/// `uniform(shape, type = :float)`
fn uniform(Local(stream): Local<RandomStream>, args: &[Value]) -> Result<Array> {
    let (shape, dtype) = shape_and_type(args)?;
    Ok(stream.draw(&UNIFORM, &shape, dtype)?)
}

/// `normal(shape, type = :float)`
fn normal(Local(stream): Local<RandomStream>, args: &[Value]) -> Result<Array> {
    let (shape, dtype) = shape_and_type(args)?;
    Ok(stream.draw(&NORMAL, &shape, dtype)?)
}

/// `permutation(count)`
fn permutation(Local(stream): Local<RandomStream>, count: Value) -> Result<Array> {
    read::integer(count, "the count")?;
    Ok(permutation::permutation(&stream, read::count(count, "a size in a shape")?)?)
}

/// Reads a parameter of a distribution, which is a number or an array. A Ruby Array gets the type `floats`.
fn parameter(stream: &RandomStream, given: Value, floats: DType) -> Result<Operand> {
    match RArray::from_value(given) {
        Some(_) => upload::array(&stream.engine, given, Some(floats)).map(Operand::Array),
        None => upload::operand(&stream.engine, given, floats),
    }
}

/// `choice(count, shape, weights:)`, for the case that weights are given.
fn choice(
    Local(stream): Local<RandomStream>,
    count: usize,
    shape: Value,
    weights: Value,
) -> Result<Array> {
    let weights = parameter(&stream, weights, stream.engine.widest_float())?;
    let weights = upload::must_be_array(&weights, "choice takes an array, not a number")?;
    Ok(distributions::choice(&stream, count, &read::shape(shape)?, weights)?)
}

/// `gamma(k, shape, type)`
fn gamma(Local(stream): Local<RandomStream>, k: Value, shape: Value, name: Value) -> Result<Array> {
    let Ok(dtype @ (DType::Float | DType::Double)) = read::element_type(name) else {
        raise!(exception_arg_error, "gamma gives :float or :double, not {}", name.inspect());
    };
    Ok(distributions::gamma(&stream, &parameter(&stream, k, dtype)?, &read::shape(shape)?, dtype)?)
}

/// `poisson(mean, shape)`
fn poisson(Local(stream): Local<RandomStream>, mean: Value, shape: Value) -> Result<Array> {
    let mean = parameter(&stream, mean, stream.engine.widest_float())?;
    Ok(distributions::poisson(&stream, &mean, &read::shape(shape)?)?)
}

/// `binomial(n, p, shape)`
fn binomial(
    Local(stream): Local<RandomStream>,
    given: Value,
    probability: Value,
    shape: Value,
) -> Result<Array> {
    let trials = upload::operand(&stream.engine, given, DType::Float)?;
    match &trials {
        Operand::Number(_) => drop(read::integer(given, "the n of binomial")?),
        array if array.dtype().is_float() => {
            raise!(exception_type_error, "the n of binomial cannot be :{}", array.dtype().name())
        }
        _ => {}
    }
    let probability = parameter(&stream, probability, stream.engine.widest_float())?;
    Ok(distributions::binomial(&stream, &trials, &probability, &read::shape(shape)?)?)
}

/// `integers(range, shape, type = nil)`
fn integers(Local(stream): Local<RandomStream>, args: &[Value]) -> Result<Array> {
    let ([range, shape, _], dtype) = read::arguments_and_type(args)?;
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
    let min = read(range.beg()?)?;
    let max = read(range.end()?)?.saturating_sub(range.excl().into());
    if max < min {
        raise!(exception_arg_error, "the Range {} is empty", range.inspect());
    }
    Ok(stream.integers([min, max], &read::shape(shape)?, dtype)?)
}
