//! The native part of the neural network layers: `conv2d`, `max_pool2d` and `avg_pool2d`.

use crate::compute::gradients::Variable;
use crate::compute::ops::layers::correlation::WindowSteps;
use crate::compute::ops::layers::{Conv2dOptions, PoolOptions};
use crate::compute::ruby::{read, upload};
use crate::vm::base::raise;
use crate::vm::{Result, natives, values};
use magnus::Value;
use magnus::prelude::*;

/// The largest window size, stride, dilation or padding. The product of two such numbers still fits an index.
const MAX_SETTING: usize = 1 << 30;

pub fn init() -> Result<()> {
    natives!("conv2d" => conv2d / 6, "max_pool2d" => max_pool2d / 4, "avg_pool2d" => avg_pool2d / 4);
    Ok(())
}

/// Reads a setting for the rows and the columns: one number for both, or a pair. Each must be at least `min`.
fn read_pair(given: Value, name: &str, min: usize) -> Result<[usize; 2]> {
    let numbers = values::leaves(given, |each| read::count(each, name))?;
    let are_allowed = numbers.iter().all(|number| (min..=MAX_SETTING).contains(number));
    match numbers[..] {
        [both] if are_allowed => Ok([both; 2]),
        [rows, columns] if are_allowed => Ok([rows, columns]),
        _ => raise!(
            exception_arg_error,
            "{name} is a number from {min} to 2**30, or a pair, not {}",
            given.inspect()
        ),
    }
}

/// `conv2d(weights, stride:, padding:, dilation:, groups:)`
fn conv2d(
    receiver: Variable,
    weights: Value,
    stride: Value,
    padding: Value,
    dilation: Value,
    groups: Value,
) -> Result<Variable> {
    let (weights, _) = upload::variable_and_product_types(&receiver.array, weights, "conv2d")?;
    let steps = WindowSteps {
        stride: read_pair(stride, "stride:", 1)?,
        dilation: read_pair(dilation, "dilation:", 1)?,
    };
    let groups = read::count(groups, "groups:")?;
    if groups == 0 {
        raise!(exception_arg_error, "groups: is 1 or more, not 0");
    }
    Ok(receiver.conv2d(
        &weights,
        Conv2dOptions { steps, padding: read_pair(padding, "padding:", 0)?, groups },
    )?)
}

fn read_pool(size: Value, stride: Value, padding: Value) -> Result<PoolOptions> {
    Ok(PoolOptions {
        size: read_pair(size, "the size", 1)?,
        stride: read_pair(stride, "stride:", 1)?,
        padding: read_pair(padding, "padding:", 0)?,
    })
}

fn max_pool2d(receiver: Variable, size: Value, stride: Value, padding: Value) -> Result<Variable> {
    Ok(receiver.max_pool2d(read_pool(size, stride, padding)?)?)
}

fn avg_pool2d(receiver: Variable, size: Value, stride: Value, padding: Value) -> Result<Variable> {
    Ok(receiver.avg_pool2d(read_pool(size, stride, padding)?)?)
}
