//! The native half of the statistics that are more than one reduction.

use crate::cl::base::Number;
use crate::compute::arrays::Array;
use crate::compute::ops::reduce::Reduced;
use crate::compute::ops::statistics::moments::Statistic;
use crate::compute::ops::statistics::{Along, covariance, exponentials, percentiles};
use crate::compute::ruby::read;
use crate::vm::base::{nil, raise};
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
        "logsumexp" => logsumexp / 3,
    );
    Ok(())
}

/// The options `axis:` and `keepdims:`.
fn along(array: &Array, axis: Value, keepdims: Value) -> Result<Along> {
    Ok(Along::new(array, &read::axes(axis, keepdims, array.shape())?))
}

fn statistic(array: &Array, axis: Value, keepdims: Value, nan: Value) -> Result<Statistic<'_>> {
    Ok(Statistic { array, along: along(array, axis, keepdims)?, skips_nan: nan.to_bool() })
}

fn read_ddof(ddof: Value) -> Result<Number> {
    match read::try_number(ddof)? {
        Some(number @ (Number::Int(_) | Number::Float(_))) => Ok(number),
        _ => raise!(exception_type_error, "ddof: must be a real number, not {}", ddof.inspect()),
    }
}

fn variance(
    array: Array,
    axis: Value,
    keepdims: Value,
    nan: Value,
    ddof: Value,
) -> Result<Reduced> {
    Ok(statistic(&array, axis, keepdims, nan)?.variance(read_ddof(ddof)?)?)
}

fn stddev(array: Array, axis: Value, keepdims: Value, nan: Value, ddof: Value) -> Result<Reduced> {
    Ok(statistic(&array, axis, keepdims, nan)?.stddev(read_ddof(ddof)?)?)
}

fn norm(array: Array, axis: Value, keepdims: Value, nan: Value) -> Result<Reduced> {
    Ok(statistic(&array, axis, keepdims, nan)?.norm()?)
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
    array: Array,
    percent: Value,
    axis: Value,
    keepdims: Value,
    nan: Value,
) -> Result<Reduced> {
    if array.dtype().is_complex() {
        raise!(
            exception_type_error,
            "a median or percentile takes real numbers, not :{}",
            array.dtype().name()
        );
    }
    let along = along(&array, axis, keepdims)?;
    let Some(list) = RArray::from_value(percent) else {
        return Ok(percentiles::percentile(&array, read_percent(percent)?, &along, nan.to_bool())?);
    };
    let percents = list.into_iter().map(read_percent).collect::<Result<Vec<_>>>()?;
    Ok(Reduced::Array(percentiles::percentiles(&array, &percents, &along, nan.to_bool())?))
}

/// That of a vector is its variance.
fn cov(array: Array, axis: Value, ddof: Value) -> Result<Reduced> {
    if array.rank() == 1 {
        return variance(array, axis, nil(), nil(), ddof);
    }
    Ok(Reduced::Array(covariance::covariance(
        &array,
        read::axis(axis, array.shape())?,
        read_ddof(ddof)?,
    )?))
}

fn corrcoef(array: Array, axis: Value) -> Result<Array> {
    Ok(covariance::correlation(&array, read::axis(axis, array.shape())?)?)
}

fn softmax(array: Array, axis: Value) -> Result<Array> {
    Ok(exponentials::softmax(&array, &along(&array, axis, nil())?)?)
}

fn logsumexp(array: Array, axis: Value, keepdims: Value) -> Result<Reduced> {
    Ok(exponentials::logsumexp(&array, &along(&array, axis, keepdims)?)?)
}
