//! The native half of products, solvers, transforms and filters.

use crate::compute::arrays::Array;
use crate::compute::graph::Types;
use crate::compute::model::{DType, dtype, fourier};
use crate::compute::ops::elementwise::{makers, pieces};
use crate::compute::ops::fft::smooth::Transform;
use crate::compute::ops::random::{NORMAL, Stream};
use crate::compute::ops::reduce::Reduced;
use crate::compute::ops::solve::{self, Eliminated};
use crate::compute::ops::{convolve, fft, matmul, sparse};
use crate::compute::ruby::{read, upload};
use crate::vm::{self, Result, methods, natives, ruby, values};
use magnus::{Symbol, TryConvert, Value};

pub fn init() -> Result<()> {
    methods!(vm::class("DeviceArray")?; "dot" => dot / 1);
    natives!(
        "partner" => partner / 3,
        "pieces" => pieces_of / 1,
        "noise" => noise / 2,
        "arange" => arange / 2,
        "eliminate" => eliminate / 2,
        "plain_inverse" => plain_inverse / 1,
        "substitute" => substitute / 2,
        "cholesky" => cholesky / 1,
        "reflect" => reflect / 2,
        "orthogonalize" => orthogonalize / 1,
        "decompose" => decompose / 1,
        "sum_runs" => sum_runs / 4,
        "transform" => transform / 5,
        "quick_length" => quick_length / 1,
        "convolve" => convolve / 5,
    );
    Ok(())
}

fn dot(left: Array, right: Value) -> Result<Reduced> {
    let right = upload::partner(&left, right)?;
    let types = matmul::types_for(&left, &right);
    Ok(matmul::dot_in_pieces(
        &left,
        upload::must_be_array(&right, "dot takes an array, not a number")?,
        types,
    )?)
}

/// The array that `method` was given, on the device. Then the type in which products with it are summed, and that of
/// their result.
fn partner(own: Array, method: Symbol, given: Value) -> Result<(Array, Symbol, Symbol)> {
    let complaint = format!("{} takes an array, not a number", method.name()?);
    let other = upload::partner(&own, given)?;
    let Types { work, result } = matmul::types_for(&own, &other);
    let name = |dtype: DType| ruby().to_symbol(dtype.name());
    Ok((upload::must_be_array(&other, &complaint)?.clone(), name(work), name(result)))
}

/// Arrays whose sum it is, and whose digits the device's floats hold.
fn pieces_of(array: Array) -> Result<Value> {
    values::array(pieces::of_array(&array)?, Ok)
}

/// Normal numbers, the same at each call.
fn noise(own: Array, shape: Value) -> Result<Array> {
    Ok(Stream::new(own.engine.clone(), 0).draw(&NORMAL, &read::shape(shape)?, DType::Float)?)
}

/// `gpu.arange(count)`
fn arange(own: Array, count: usize) -> Result<Array> {
    Ok(makers::arange(&own.engine, count, dtype::index(count))?)
}

fn eliminate(square: Array, sides: Value) -> Result<(Array, Array, Array)> {
    let sides = values::leaves(sides, Array::try_convert)?;
    let Eliminated { factors, pivots, solution } = solve::eliminate(&square, &sides)?;
    Ok((factors, pivots, solution))
}

fn plain_inverse(square: Array) -> Result<Option<Array>> {
    Ok(solve::small::plain_inverse(&square)?)
}

fn substitute(triangle: Array, sides: Value) -> Result<Array> {
    Ok(solve::substitute(&triangle, &values::leaves(sides, Array::try_convert)?)?)
}

fn cholesky(square: Array) -> Result<Array> {
    Ok(solve::cholesky(&square)?)
}

fn reflect(tall: Array, count: usize) -> Result<Array> {
    Ok(solve::reflect(&tall, count)?)
}

fn orthogonalize(matrix: Array) -> Result<(Array, Array)> {
    Ok(solve::orthogonalize(&matrix)?)
}

fn decompose(hermitian: Array) -> Result<(Array, Array)> {
    Ok(solve::eigen::decompose(&hermitian)?)
}

fn sum_runs(
    rows: Array,
    starts: Array,
    columns: Option<Array>,
    values: Option<Array>,
) -> Result<Array> {
    let entries = columns.zip(values).map(|(columns, values)| sparse::Entries { columns, values });
    Ok(sparse::sum_runs(&rows, &starts, entries)?)
}

fn transform(
    array: Array,
    axis: Value,
    length: usize,
    kept: usize,
    is_inverse: bool,
) -> Result<Array> {
    let axis = read::axis(axis, array.shape())?;
    Ok(fft::transform(&array, Transform { axis, length, kept, is_inverse })?)
}

fn quick_length(least: usize) -> Result<usize> {
    Ok(fourier::quick_length(least))
}

fn convolve(
    images: Array,
    weights: Array,
    start: (usize, usize),
    size: (usize, usize),
    work: Value,
) -> Result<Array> {
    Ok(convolve::convolve(&images, &weights, start.into(), size.into(), read::element_type(work)?)?)
}
