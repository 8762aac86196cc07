//! The native part of the statistics that take more than one reduction: variance, norms, percentiles, covariance and
//! softmax.

use crate::cl::base::Number;
use crate::compute::arrays::Array;
use crate::compute::error;
use crate::compute::gradients::Variable;
use crate::compute::ops::reduce::Axes;
use crate::compute::ops::reduce::Reduced;
use crate::compute::ops::statistics::moments::Statistic;
use crate::compute::ops::statistics::{ReducedAxes, covariance, exponentials, percentiles};
use crate::compute::ruby::read;
use crate::vm::base::{nil, raise};
use crate::vm::values::to_ruby;
use crate::vm::{Result, natives};
use magnus::prelude::*;
use magnus::{RArray, Value};

pub fn init() -> Result<()> {
    natives!(
        "var" => variance / 5,
        "stddev" => stddev / 5,
        "norm" => norm / 4,
        "percentile" => percentile / 5,
        "cov" => cov / 3,
        "corrcoef" => corrcoef / 2,
        "softmax" => softmax / 2,
        "log_softmax" => log_softmax / 2,
        "logsumexp" => logsumexp / 3,
    );
    Ok(())
}

/// Reads the options `axis:` and `keepdims:`.
fn along(array: &Array, axis: Value, keepdims: Value) -> Result<ReducedAxes> {
    Ok(ReducedAxes::new(array, &read::axes(axis, keepdims, array.shape())?))
}

/// Runs `compute`, and returns its result in the shape that `axis:` and `keepdims:` ask for. For a tracked array,
/// `rule` records the gradient. It gets the result with the reduced axes kept, and the list of those axes.
fn statistic(
    receiver: &Variable,
    [axis, keepdims]: [Value; 2],
    compute: impl FnOnce(ReducedAxes) -> error::Result<Reduced>,
    rule: impl FnOnce(Array, Vec<isize>) -> error::Result<Variable>,
) -> Result<Value> {
    let along = along(&receiver.array, axis, keepdims)?;
    if !receiver.is_tracked() {
        return Ok(to_ruby(compute(along)?));
    }
    let forward =
        compute(ReducedAxes::new(&receiver.array, &Axes::kept(&receiver.array, &along.axes)))?
            .into_array()?;
    Ok(to_ruby(rule(forward, along.axes.clone())?.reshape(along.shape_as_an_array())?))
}

fn read_ddof(ddof: Value) -> Result<Number> {
    match read::try_number(ddof)? {
        Some(number @ (Number::Int(_) | Number::Float(_))) => Ok(number),
        _ => raise!(exception_type_error, "ddof: must be a real number, not {}", ddof.inspect()),
    }
}

fn variance(
    receiver: Variable,
    axis: Value,
    keepdims: Value,
    nan: Value,
    ddof: Value,
) -> Result<Value> {
    let (array, skips_nan, ddof) = (&receiver.array, nan.to_bool(), read_ddof(ddof)?);
    let compute = |along| Statistic { array, along, skips_nan }.variance(ddof);
    statistic(&receiver, [axis, keepdims], compute, |forward, axes| {
        receiver.variance(forward, axes, skips_nan, ddof.to_f64())
    })
}

fn stddev(
    receiver: Variable,
    axis: Value,
    keepdims: Value,
    nan: Value,
    ddof: Value,
) -> Result<Value> {
    let (array, skips_nan, ddof) = (&receiver.array, nan.to_bool(), read_ddof(ddof)?);
    let compute = |along| Statistic { array, along, skips_nan }.stddev(ddof);
    statistic(&receiver, [axis, keepdims], compute, |forward, axes| {
        receiver.stddev(forward, axes, skips_nan, ddof.to_f64())
    })
}

fn norm(receiver: Variable, axis: Value, keepdims: Value, nan: Value) -> Result<Value> {
    let (array, skips_nan) = (&receiver.array, nan.to_bool());
    let compute = |along| Statistic { array, along, skips_nan }.norm();
    statistic(&receiver, [axis, keepdims], compute, |forward, _| receiver.norm(forward, skips_nan))
}

fn read_percent(percent: Value) -> Result<f64> {
    match read::try_number(percent)? {
        None => {
            raise!(exception_type_error, "a percentile takes a number, not {}", percent.inspect())
        }
        Some(number @ (Number::Int(_) | Number::Float(_)))
            if (0.0..=100.0).contains(&number.to_f64()) =>
        {
            Ok(number.to_f64())
        }
        Some(_) => raise!(exception_arg_error, "a percentile is from 0 to 100, not {percent}"),
    }
}

/// `percentile(percent, axis:, keepdims:, nan:)`, where `percent` is a number or an Array of numbers.
fn percentile(
    receiver: Variable,
    percent: Value,
    axis: Value,
    keepdims: Value,
    nan: Value,
) -> Result<Value> {
    let (array, skips_nan) = (&receiver.array, nan.to_bool());
    if array.dtype().is_complex() {
        raise!(
            exception_type_error,
            "a median or percentile takes real numbers, not :{}",
            array.dtype().name()
        );
    }
    let Some(list) = RArray::from_value(percent) else {
        let percent = read_percent(percent)?;
        let compute = |along| percentiles::percentile(array, percent, &along, skips_nan);
        let rule =
            |forward, axes: Vec<_>| receiver.percentiles(forward, &[percent], &axes, skips_nan);
        return statistic(&receiver, [axis, keepdims], compute, rule);
    };
    let along = along(array, axis, keepdims)?;
    let percents = list.into_iter().map(read_percent).collect::<Result<Vec<_>>>()?;
    let forward = percentiles::percentiles(array, &percents, &along, skips_nan)?;
    Ok(if receiver.is_tracked() {
        to_ruby(receiver.percentiles(forward, &percents, &along.axes, skips_nan)?)
    } else {
        to_ruby(forward)
    })
}

/// `cov(axis:, ddof:)`. The covariance of a vector is its variance.
fn cov(receiver: Variable, axis: Value, ddof: Value) -> Result<Value> {
    if receiver.array.rank() == 1 {
        return variance(receiver, axis, nil(), nil(), ddof);
    }
    let (axis, ddof) = (read::axis(axis, receiver.shape())?, read_ddof(ddof)?);
    Ok(to_ruby(receiver.covariance(
        covariance::covariance(&receiver.array, axis, ddof)?,
        axis,
        ddof.to_f64(),
    )?))
}

fn corrcoef(receiver: Variable, axis: Value) -> Result<Variable> {
    let axis = read::axis(axis, receiver.shape())?;
    Ok(receiver.correlation(covariance::correlation(&receiver.array, axis)?, axis)?)
}

fn softmax(receiver: Variable, axis: Value) -> Result<Variable> {
    Ok(receiver.softmax(along(&receiver.array, axis, nil())?.axes)?)
}

fn log_softmax(receiver: Variable, axis: Value) -> Result<Variable> {
    Ok(receiver.log_softmax(along(&receiver.array, axis, nil())?.axes)?)
}

fn logsumexp(receiver: Variable, axis: Value, keepdims: Value) -> Result<Value> {
    let compute = |along| exponentials::logsumexp(&receiver.array, &along);
    statistic(&receiver, [axis, keepdims], compute, |forward, axes| {
        receiver.logsumexp(forward, axes)
    })
}
