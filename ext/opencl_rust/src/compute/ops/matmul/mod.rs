//! Inner products and matrix products: NumPy's `matmul`, BLAS's `dot`, `gemv` and `gemm`.
//!
//! This file checks shapes and types and defers the product. `choice.rs` later picks one of four kernels: `direct` for
//! vectors and small matrices, `packed` for CPUs, `tensor` for NVIDIA's tensor cores, and `tiles` for other products on
//! a GPU. K is always the length that is summed over.

mod batch;
pub mod choice;
mod direct;
pub mod launch;
mod packed;
pub mod small_k;
mod tensor;
mod tiles;
pub mod windowed;
mod windows;

use crate::cl::base::Number;
use crate::compute::arrays::{Array, Elements, Engine, Term, apply, defer, deferral, map};
use crate::compute::error::Result;
use crate::compute::graph::Types;
use crate::compute::model::fault::fault;
use crate::compute::model::methods::ADD;
use crate::compute::model::reduction::DOT;
use crate::compute::model::{Checked, DType, Operation, Shape, dtype, shape};
use crate::compute::ops::elementwise::{ReceiverSide, binary, creation, split_integers};
use crate::compute::ops::matmul::batch::Product;
use crate::compute::ops::operand::{Operand, convert};
use crate::compute::ops::reduce::{self, Axes, Reduced};

/// Integers are multiplied in 64 bits.
static WIDE_PRODUCT: Operation = Operation::new("", "(ulong)$a * (ulong)$b");
static PRODUCT: Operation = Operation::new("", "$a * $b").complex("$W_multiply($a, $b)");

/// The product of [`dot`], for any operand types. On a device without doubles, a wide integer operand of a float
/// product is split into several float pieces whose products are added, so that its high digits can cancel.
pub fn dot_in_pieces(left: &Array, right: &Array, types: Types) -> Result<Reduced> {
    if left.engine.has_doubles || !types.work.is_float() {
        return dot(left, right, types);
    }
    let mut total = None;
    for rows in split_integers::split(left)? {
        for columns in split_integers::split(right)? {
            total =
                Some(match (total, dot(&rows, &columns, types)?) {
                    (Some(Reduced::Array(earlier)), Reduced::Array(part)) => Reduced::Array(
                        binary(&ADD, earlier, ReceiverSide::Left, &Operand::Array(part))?,
                    ),
                    (Some(Reduced::Number(Some(earlier))), Reduced::Number(Some(part))) => {
                        let [real, imaginary] =
                            [0, 1].map(|at| earlier.parts()[at] + part.parts()[at]);
                        let is_complex = types.result.is_complex();
                        Reduced::Number(Some(if is_complex {
                            Number::Complex(real, imaginary)
                        } else {
                            Number::Float(real)
                        }))
                    }
                    (_, first) => first,
                });
        }
    }
    Ok(total.unwrap_or(Reduced::Number(None)))
}

/// The product by the rules of NumPy's `matmul`. The last two axes of each operand are a matrix, and the other axes
/// broadcast. A vector on the left is one row, and a vector on the right is one column.
fn dot(left: &Array, right: &Array, Types { work, result }: Types) -> Result<Reduced> {
    let engine = &left.engine;
    let shape = result_shape(left.shape(), right.shape())?;
    if shape.is_empty() {
        return inner_product(left, right, work);
    }
    if left.size() == 0 || right.size() == 0 {
        return creation::full(engine, &shape, Number::Int(0), result).map(Reduced::Array);
    }
    let mut rows = operand(left, work)?;
    let mut columns = operand(right, work)?;
    if left.shape().len() == 1 {
        rows.layout.shape.insert(0, 1);
        rows.layout.strides.insert(0, 0);
    }
    if right.shape().len() == 1 {
        columns.layout.push_axis(1, 0);
    }
    let mut operands = [rows, columns];
    if small_k::suits(&operands, &shape) {
        let sums = convert(engine, small_k::sums(engine, &operands, work)?, result)?;
        return defer(engine, sums)?.reshape(&shape).map(Reduced::Array);
    }
    if !batch::fits([&operands[0].layout, &operands[1].layout])? {
        let batch = batch::broadcast_batch([&operands[0].layout, &operands[1].layout])?;
        for matrices in &mut operands {
            *matrices = broadcast_copy(engine, matrices, &batch)?;
        }
    }
    let sums = deferral::add_product(engine, &Product, (dtype::sum_type(work), shape), operands)?;
    defer(engine, convert(engine, Term::Elements(sums), result)?).map(Reduced::Array)
}

/// A dense copy of `matrices`, with one matrix for each index of `batch`.
fn broadcast_copy(engine: &Engine, matrices: &Elements, batch: &[usize]) -> Result<Elements> {
    let shape = [batch, &matrices.layout.shape[matrices.layout.shape.len() - 2..]].concat();
    Ok(map::evaluate(engine, &Term::Elements(matrices.clone()), &shape, "")?.elements)
}

/// The type in which the product of `left` and `right` is computed, and the type of its result.
pub fn types_for(left: &Array, right: &Operand) -> Types {
    let common = right.promoted_with(left.dtype());
    let work = left.engine.keeping_digits(common, [left.dtype(), right.dtype()]);
    Types { work: dtype::numeric(work), result: dtype::sum_type(common) }
}

/// The shape of the product of arrays with these shapes, or an error if they do not match.
pub fn result_shape(left: &[usize], right: &[usize]) -> Checked<Shape> {
    let (left_batch, left_matrix) = left.split_at(left.len().saturating_sub(2));
    let (right_batch, right_matrix) = right.split_at(right.len().saturating_sub(2));
    let mismatch = || format!("the shapes {left:?} and {right:?} do not match for dot");
    if left_matrix.last() != right_matrix.first() {
        fault!(Argument, "{}: the left's rows must be as long as the right's columns", mismatch());
    }
    let Ok(batch) = shape::broadcast(left_batch, right_batch) else {
        fault!(Argument, "{}: the axes before the last two must broadcast", mismatch());
    };
    let rows = left_matrix.iter().rev().skip(1);
    let columns = right_matrix.iter().skip(1);
    Ok(batch.iter().chain(rows).chain(columns).copied().collect())
}

/// The inner product of two vectors. It is a reduction, so the pending work of both vectors fuses into it.
fn inner_product(left: &Array, right: &Array, work: DType) -> Result<Reduced> {
    let engine = &left.engine;
    let operation = if work.is_float() { &PRODUCT } else { &WIDE_PRODUCT };
    let result = dtype::sum_type(work);
    let types = Types { work, result: dtype::compute_type(result) };
    let products = apply(engine, operation, types, [left.term()?, right.term()?])?;
    reduce::reduce_to(engine, &DOT, products, Axes { listed: vec![0], are_kept: false }, result)
}

/// The elements of `array` in the type `work`. They are copied only if they need converting.
fn operand(array: &Array, work: DType) -> Result<Elements> {
    match convert(&array.engine, array.term()?, work)? {
        Term::Elements(elements) => Ok(elements),
        other => Ok(map::evaluate(&array.engine, &other, array.shape(), "")?.elements),
    }
}
