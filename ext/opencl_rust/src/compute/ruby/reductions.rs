//! The native part of DeviceArray's reductions, scans and histograms.

use crate::api::argument::numbers::plain_number;
use crate::cl::base::Number;
use crate::compute::arrays::Array;
use crate::compute::gradients::Variable;
use crate::compute::model::ReductionKind;
use crate::compute::model::reduction;
use crate::compute::ops::histogram::{self, Bins};
use crate::compute::ops::indexing::scatter_add;
use crate::compute::ops::reduce;
use crate::compute::ops::scan::ScanKind;
use crate::compute::ops::statistics::ReducedAxes;
use crate::compute::ops::statistics::nan;
use crate::compute::ruby::wrapper::NoGrad;
use crate::compute::ruby::{read, upload};
use crate::vm::base::raise;
use crate::vm::values::to_ruby;
use crate::vm::{self, Result, methods, natives, values};
use magnus::prelude::*;
use magnus::{Range, Symbol, Value};

pub fn init() -> Result<()> {
    methods!(vm::class("DeviceArray")?; "histogram" => count_bins / 2);
    natives!(
        "reduce" => reduce_by_name / 5,
        "any" => any / 1,
        "all" => all / 1,
        "accumulate" => accumulate / 3,
        "bincount" => bincount / 3,
    );
    Ok(())
}

fn any(NoGrad(array): NoGrad) -> Result<bool> {
    Ok(array.any()?)
}

fn all(NoGrad(array): NoGrad) -> Result<bool> {
    Ok(array.all()?)
}

/// Runs the reduction called `name`, such as `sum(axis:, keepdims:, nan:)`. A tracked result stays an array, even where
/// an untracked result would be a Ruby number.
fn reduce_by_name(
    receiver: Variable,
    name: Symbol,
    axis: Value,
    keepdims: Value,
    skips_nan: Value,
) -> Result<Value> {
    let (array, name) = (&receiver.array, name.name()?);
    let axes = read::axes(axis, keepdims, array.shape())?;
    if name == "count" {
        return Ok(to_ruby(reduce::count(&array.engine, array.term()?, axes)?));
    }
    let Some(reduction) = reduction::METHODS.iter().find(|reduction| reduction.name == name) else {
        raise!(exception_arg_error, "no reduction is called {name}");
    };
    if !receiver.is_tracked() || matches!(reduction.kind, ReductionKind::Arg(_)) {
        return Ok(to_ruby(nan::reduce(array, reduction, axes, skips_nan.to_bool())?));
    }
    let along = ReducedAxes::new(array, &axes);
    Ok(to_ruby(
        receiver
            .reduce(reduction, &along.axes, skips_nan.to_bool())?
            .reshape(along.shape_as_an_array())?,
    ))
}

/// Runs the scan called `name`, such as `cumsum(axis:)`.
fn accumulate(receiver: Variable, name: Symbol, axis: Value) -> Result<Variable> {
    let name = name.name()?;
    let Some(running) = ScanKind::ALL.into_iter().find(|running| running.name() == name) else {
        raise!(exception_arg_error, "no running total is called {name}");
    };
    Ok(receiver.accumulate(running, read::optional_axis(axis, receiver.shape())?)?)
}

/// `bincount(weights:, size:)`
fn bincount(labels: Array, weights: Value, size: Value) -> Result<Array> {
    let error_message = "weights: takes an array, not a number";
    let read_weights = |given| upload::array_operand(&labels.engine, given, error_message);
    let weights = values::optional(weights, read_weights)?;
    let size = values::optional(size, |size| read::count(size, "size:"))?;
    Ok(scatter_add::bincount(&labels, weights.as_ref(), size.unwrap_or(0))?)
}

/// `histogram(bins, range)`
fn count_bins(NoGrad(array): NoGrad, bins: Value, range: Value) -> Result<Array> {
    let count = read::count(bins, "the number of bins")?;
    if !(1..=histogram::MAX_COUNT).contains(&count) {
        raise!(
            exception_arg_error,
            "the number of bins must be from 1 to {}, not {count}",
            histogram::MAX_COUNT
        );
    }
    let Some(range) = Range::from_value(range) else {
        raise!(
            exception_type_error,
            "the range of a histogram must be a Range, not {}",
            values::describe(range)
        );
    };
    let end = |given| plain_number(given).map(|number| number.unwrap_or(Number::Float(f64::NAN)));
    let bins =
        Bins { count, low: end(range.beg()?)?, high: end(range.end()?)?, is_closed: !range.excl() };
    match histogram::histogram(&array, &bins)? {
        Some(counts) => Ok(counts),
        None => raise!(
            exception_arg_error,
            "the range of a histogram must go up from one finite number to another, not {}",
            range.inspect()
        ),
    }
}
