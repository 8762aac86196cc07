//! The native half of the statistics that are more than one reduction.

use crate::cl::base::Number;
use crate::compute::arrays::Array;
use crate::compute::error;
use crate::compute::gradients::Variable;
use crate::compute::ops::reduce::Axes;
use crate::compute::ops::reduce::Reduced;
use crate::compute::ops::statistics::moments::Statistic;
use crate::compute::ops::statistics::{Along, covariance, exponentials, percentiles};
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

/// The options `axis:` and `keepdims:`.
fn along(array: &Array, axis: Value, keepdims: Value) -> Result<Along> {
    Ok(Along::new(array, &read::axes(axis, keepdims, array.shape())?))
}

/// A statistic in the form that `axis:` and `keepdims:` ask for. For a tracked array, the `rule` gets the result of
/// `compute` with its axes kept, and those axes.
fn statistic(
    own: &Variable,
    [axis, keepdims]: [Value; 2],
    compute: impl FnOnce(Along) -> error::Result<Reduced>,
    rule: impl FnOnce(Array, Vec<isize>) -> error::Result<Variable>,
) -> Result<Value> {
    let along = along(&own.array, axis, keepdims)?;
    if !own.is_tracked() {
        return Ok(to_ruby(compute(along)?));
    }
    let exact =
        compute(Along::new(&own.array, &Axes::kept(&own.array, &along.axes)))?.into_array()?;
    Ok(to_ruby(rule(exact, along.axes.clone())?.reshape(along.shape_as_an_array())?))
}

fn read_ddof(ddof: Value) -> Result<Number> {
    match read::try_number(ddof)? {
        Some(number @ (Number::Int(_) | Number::Float(_))) => Ok(number),
        _ => raise!(exception_type_error, "ddof: must be a real number, not {}", ddof.inspect()),
    }
}

fn variance(own: Variable, axis: Value, keepdims: Value, nan: Value, ddof: Value) -> Result<Value> {
    let (array, skips_nan, ddof) = (&own.array, nan.to_bool(), read_ddof(ddof)?);
    let compute = |along| Statistic { array, along, skips_nan }.variance(ddof);
    statistic(&own, [axis, keepdims], compute, |exact, axes| {
        own.variance(exact, axes, skips_nan, ddof.to_f64())
    })
}

fn stddev(own: Variable, axis: Value, keepdims: Value, nan: Value, ddof: Value) -> Result<Value> {
    let (array, skips_nan, ddof) = (&own.array, nan.to_bool(), read_ddof(ddof)?);
    let compute = |along| Statistic { array, along, skips_nan }.stddev(ddof);
    statistic(&own, [axis, keepdims], compute, |exact, axes| {
        own.stddev(exact, axes, skips_nan, ddof.to_f64())
    })
}

fn norm(own: Variable, axis: Value, keepdims: Value, nan: Value) -> Result<Value> {
    let (array, skips_nan) = (&own.array, nan.to_bool());
    let compute = |along| Statistic { array, along, skips_nan }.norm();
    statistic(&own, [axis, keepdims], compute, |exact, _| own.norm(exact, skips_nan))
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

/// For one percent, or for an Array of them.
fn percentile(
    own: Variable,
    percent: Value,
    axis: Value,
    keepdims: Value,
    nan: Value,
) -> Result<Value> {
    let (array, skips_nan) = (&own.array, nan.to_bool());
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
        let rule = |exact, axes: Vec<_>| own.percentiles(exact, &[percent], &axes, skips_nan);
        return statistic(&own, [axis, keepdims], compute, rule);
    };
    let along = along(array, axis, keepdims)?;
    let percents = list.into_iter().map(read_percent).collect::<Result<Vec<_>>>()?;
    let exact = percentiles::percentiles(array, &percents, &along, skips_nan)?;
    Ok(if own.is_tracked() {
        to_ruby(own.percentiles(exact, &percents, &along.axes, skips_nan)?)
    } else {
        to_ruby(exact)
    })
}

/// That of a vector is its variance.
fn cov(own: Variable, axis: Value, ddof: Value) -> Result<Value> {
    if own.array.rank() == 1 {
        return variance(own, axis, nil(), nil(), ddof);
    }
    let (axis, ddof) = (read::axis(axis, own.shape())?, read_ddof(ddof)?);
    Ok(to_ruby(own.covariance(
        covariance::covariance(&own.array, axis, ddof)?,
        axis,
        ddof.to_f64(),
    )?))
}

fn corrcoef(own: Variable, axis: Value) -> Result<Variable> {
    let axis = read::axis(axis, own.shape())?;
    Ok(own.correlation(covariance::correlation(&own.array, axis)?, axis)?)
}

fn softmax(own: Variable, axis: Value) -> Result<Variable> {
    Ok(own.softmax(along(&own.array, axis, nil())?.axes)?)
}

fn log_softmax(own: Variable, axis: Value) -> Result<Variable> {
    Ok(own.log_softmax(along(&own.array, axis, nil())?.axes)?)
}

fn logsumexp(own: Variable, axis: Value, keepdims: Value) -> Result<Value> {
    let compute = |along| exponentials::logsumexp(&own.array, &along);
    statistic(&own, [axis, keepdims], compute, |exact, axes| own.logsumexp(exact, axes))
}
