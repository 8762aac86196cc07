//! The native half of products, solvers, transforms and filters.

use crate::cl::base::scalar::Scalar;
use crate::compute::codegen::body::Types;
use crate::compute::exec::array::Array;
use crate::compute::model::{fourier, types};
use crate::compute::ops::fft::smooth::Transform;
use crate::compute::ops::random::{NORMAL, Stream};
use crate::compute::ops::reduce::Reduced;
use crate::compute::ops::solve::{self, Eliminated};
use crate::compute::ops::{convolve, create, fft, pieces, product};
use crate::compute::ruby::{read, upload};
use crate::vm::base::{Result, ruby};
use crate::vm::define::methods;
use crate::vm::{self, values};
use magnus::{Symbol, TryConvert, Value};

pub fn init() -> Result<()> {
    methods!(vm::class("DeviceArray")?;
        "dot" => dot / 1,
        "_partner" => partner / 2,
        "_pieces" => pieces_of / 0,
        "_noise" => noise / 1,
        "_places" => places / 1,
        "_eliminate" => eliminate / 1,
        "_substitute" => substitute / 1,
        "_cholesky" => cholesky / 0,
        "_reflect" => reflect / 1,
        "_transform" => transform / 4,
        "_quick_length" => quick_length / 1,
        "_convolve" => convolve / 4,
        "_recording?" => is_recording / 0,
    );
    Ok(())
}

fn dot(left: Array, right: Value) -> Result<Reduced> {
    let right = upload::partner(&left, right)?;
    let types = product::types_for(&left, &right);
    product::dot_in_pieces(
        &left,
        upload::must_be_array(&right, "dot takes an array, not a number")?,
        types,
    )
}

/// The array that `method` was given, on the device. Then the type in which products with it are summed, and that of
/// their result.
fn partner(own: Array, method: Symbol, given: Value) -> Result<(Array, Symbol, Symbol)> {
    let complaint = format!("{} takes an array, not a number", method.name()?);
    let other = upload::partner(&own, given)?;
    let Types { work, result } = product::types_for(&own, &other);
    let name = |scalar: Scalar| ruby().to_symbol(scalar.name());
    Ok((upload::must_be_array(&other, &complaint)?.clone(), name(work), name(result)))
}

/// Arrays whose sum it is, and whose digits the device's floats hold.
fn pieces_of(array: Array) -> Result<Value> {
    values::array(pieces::of_array(&array)?, Ok)
}

/// Normal numbers, the same at each call.
fn noise(own: Array, shape: Value) -> Result<Array> {
    Stream::new(own.engine.clone(), 0, true).draw(NORMAL, &read::shape(shape)?, Scalar::Float)
}

/// `gpu.arange(count)`
fn places(own: Array, count: usize) -> Result<Array> {
    create::arange(&own.engine, count, types::index(count))
}

fn eliminate(square: Array, sides: Value) -> Result<(Array, Array, Array)> {
    let sides = values::leaves(sides, Array::try_convert)?;
    let Eliminated { factors, pivots, solution } = solve::eliminate(&square, &sides)?;
    Ok((factors, pivots, solution))
}

fn substitute(triangle: Array, sides: Value) -> Result<Array> {
    solve::substitute(&triangle, &values::leaves(sides, Array::try_convert)?)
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
    work: Value,
) -> Result<Array> {
    convolve::convolve(&images, &weights, start.into(), size.into(), read::element_type(work)?)
}

fn is_recording(array: Array) -> Result<bool> {
    Ok(array.engine.is_recording())
}
