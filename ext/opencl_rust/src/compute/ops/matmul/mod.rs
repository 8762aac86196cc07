//! Inner products and matrix products.

mod batch;
pub mod choice;
mod direct;
pub mod launch;
mod packed;
pub mod short;
mod tensor;
mod tiles;
pub mod windowed;
mod windows;

use crate::cl::base::Number;
use crate::compute::arrays::{Array, Elements, Engine, Term, apply, defer, fusion, map};
use crate::compute::error::Result;
use crate::compute::graph::Types;
use crate::compute::model::fault::fault;
use crate::compute::model::methods::ADD;
use crate::compute::model::reduction::DOT;
use crate::compute::model::{Checked, DType, Operation, Shape, dtype, shape};
use crate::compute::ops::elementwise::{Side, binary, makers, pieces};
use crate::compute::ops::matmul::batch::Product;
use crate::compute::ops::operand::{Operand, convert};
use crate::compute::ops::reduce::{self, Axes, Reduced};

/// Integers are multiplied in 64 bits.
static WIDE_PRODUCT: Operation = Operation::new("", "(ulong)$a * (ulong)$b");
static PRODUCT: Operation = Operation::new("", "$a * $b").complex("$W_multiply($a, $b)");

/// [`dot`]. With no doubles, wide integers meet floats a piece at a time, so that their high digits can cancel.
pub fn dot_in_pieces(left: &Array, right: &Array, types: Types) -> Result<Reduced> {
    if left.engine.has_doubles || !types.work.is_float() {
        return dot(left, right, types);
    }
    let mut total = None;
    for rows in pieces::of_array(left)? {
        for columns in pieces::of_array(right)? {
            total = Some(match (total, dot(&rows, &columns, types)?) {
                (Some(Reduced::Array(earlier)), Reduced::Array(part)) => {
                    Reduced::Array(binary(&ADD, earlier, Side::Left, &Operand::Array(part))?)
                }
                (Some(Reduced::Number(Some(earlier))), Reduced::Number(Some(part))) => {
                    let [real, imaginary] = [0, 1].map(|at| earlier.parts()[at] + part.parts()[at]);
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

/// The last two axes of each side are a matrix, and the others broadcast. A vector on the left is one row, and on the
/// right one column.
fn dot(left: &Array, right: &Array, Types { work, result }: Types) -> Result<Reduced> {
    let engine = &left.engine;
    let shape = result_shape(left.shape(), right.shape())?;
    if shape.is_empty() {
        return inner_product(left, right, work);
    }
    if left.size() == 0 || right.size() == 0 {
        return makers::full(engine, &shape, Number::Int(0), result).map(Reduced::Array);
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
    let mut sides = [rows, columns];
    if short::suits(&sides, &shape) {
        let sums = convert(engine, short::sums(engine, &sides, work)?, result)?;
        return defer(engine, sums)?.reshape(&shape).map(Reduced::Array);
    }
    if !batch::fits([&sides[0].layout, &sides[1].layout])? {
        let batch = batch::batch_of([&sides[0].layout, &sides[1].layout])?;
        for side in &mut sides {
            *side = stretched(engine, side, &batch)?;
        }
    }
    let sums = fusion::add_product(engine, &Product, (dtype::total(work), shape), sides)?;
    defer(engine, convert(engine, Term::Elements(sums), result)?).map(Reduced::Array)
}

/// A dense copy with a matrix for each index of the batch.
fn stretched(engine: &Engine, side: &Elements, batch: &[usize]) -> Result<Elements> {
    let shape = [batch, &side.layout.shape[side.layout.shape.len() - 2..]].concat();
    Ok(map::evaluate(engine, &Term::Elements(side.clone()), &shape, "")?.elements)
}

/// The types in which sums of products of `own` and `other` are computed, and given.
pub fn types_for(own: &Array, other: &Operand) -> Types {
    let common = other.beside(own.dtype());
    let work = own.engine.keeping_digits(common, [own.dtype(), other.dtype()]);
    Types { work: dtype::numeric(work), result: dtype::total(common) }
}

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

/// It takes in the pending work of both vectors.
fn inner_product(left: &Array, right: &Array, work: DType) -> Result<Reduced> {
    let engine = &left.engine;
    let operation = if work.is_float() { &PRODUCT } else { &WIDE_PRODUCT };
    let result = dtype::total(work);
    let types = Types { work, result: dtype::computed(result) };
    let products = apply(engine, operation, types, [left.term()?, right.term()?])?;
    reduce::reduce_to(engine, &DOT, products, Axes { listed: vec![0], are_kept: false }, result)
}

/// The elements as `work`, where they lie now.
fn operand(array: &Array, work: DType) -> Result<Elements> {
    match convert(&array.engine, array.term()?, work)? {
        Term::Elements(elements) => Ok(elements),
        other => Ok(map::evaluate(&array.engine, &other, array.shape(), "")?.elements),
    }
}
