//! The native half of products, solvers, transforms and filters.

use crate::compute::exec::array::Array;
use crate::compute::model::{fourier, types};
use crate::compute::ops::fft;
use crate::compute::ops::fft::smooth::Transform;
use crate::compute::ops::reduce::Reduced;
use crate::compute::ops::solve::{self, Eliminated};
use crate::compute::ops::{convolve, create, product};
use crate::compute::ruby::{read, upload};
use crate::vm;
use crate::vm::base::{Result, ruby};
use crate::vm::define::methods;
use magnus::{Symbol, Value};

pub fn init() -> Result<()> {
    methods!(vm::class("DeviceArray")?;
        "dot" => dot / 1,
        "_array_for" => array_for / 2,
        "_type_with" => type_with / 1,
        "_places" => places / 1,
        "_eliminate" => eliminate / 1,
        "_substitute" => substitute / 1,
        "_cholesky" => cholesky / 0,
        "_reflect" => reflect / 1,
        "_transform" => transform / 4,
        "_quick_length" => quick_length / 1,
        "_convolve" => convolve / 3,
        "_recording?" => is_recording / 0,
    );
    Ok(())
}

fn dot(left: Array, right: Value) -> Result<Reduced> {
    let complaint = "dot takes an array, not a number";
    product::dot(&left, &upload::array_operand(&left.engine, right, left.scalar(), complaint)?)
}

/// The array that `method` was given, on the device.
fn array_for(own: Array, method: Symbol, given: Value) -> Result<Array> {
    let complaint = format!("{} takes an array, not a number", method.name()?);
    upload::array_operand(&own.engine, given, own.scalar(), &complaint)
}

/// The type of an operation on both.
fn type_with(own: Array, other: Array) -> Result<Symbol> {
    Ok(ruby().to_symbol(types::upcast(own.scalar(), other.scalar()).name()))
}

/// `gpu.arange(count)`
fn places(own: Array, count: usize) -> Result<Array> {
    create::arange(&own.engine, count, types::index(count))
}

fn eliminate(square: Array, sides: Array) -> Result<(Array, Array, Array)> {
    let Eliminated { factors, pivots, solution } = solve::eliminate(&square, &sides)?;
    Ok((factors, pivots, solution))
}

fn substitute(triangle: Array, sides: Array) -> Result<Array> {
    solve::substitute(&triangle, &sides)
}

fn cholesky(square: Array) -> Result<Array> {
    solve::cholesky(&square)
}

fn reflect(tall: Array, count: usize) -> Result<Array> {
    solve::reflect(&tall, count)
}

fn transform(
    array: Array,
    axis: Value,
    length: usize,
    kept: usize,
    is_inverse: bool,
) -> Result<Array> {
    let axis = read::axis(axis, array.shape())?;
    fft::transform(&array, Transform { axis, length, kept, is_inverse })
}

fn quick_length(_: Array, least: usize) -> Result<usize> {
    Ok(fourier::quick_length(least))
}

fn convolve(
    images: Array,
    weights: Array,
    start: (usize, usize),
    size: (usize, usize),
) -> Result<Array> {
    convolve::convolve(&images, &weights, start.into(), size.into())
}

fn is_recording(array: Array) -> Result<bool> {
    Ok(array.engine.is_recording())
}
