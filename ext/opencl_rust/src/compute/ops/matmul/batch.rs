//! Launches a deferred matrix product, after fitting its broadcast batch axes into the two that the kernels have.
//!
//! Neighbouring batch axes merge where one stride walks both, in both operands. If the whole batch shares one right
//! matrix, the left matrices are stacked into one tall matrix where their strides allow it:
//!
//! ```text
//! [8, 4, 100, 30] x [30, 50]  ->  a batch of 32 times [100, 30] x [30, 50]  ->  [3200, 30] x [30, 50]
//! ```

use crate::compute::error::Result;
use crate::compute::graph::TermOf;
use crate::compute::graph::node::ElementsOf;
use crate::compute::model::{Layout, Shape, shape};
use crate::compute::ops::matmul::choice;
use crate::compute::ops::matmul::launch::Matmul;
use crate::compute::ops::matrix::{Matrix, MatrixAxis};
use crate::compute::programs::launcher::broken_plan;
use crate::compute::programs::{BufferRef, KernelJob, Launcher, Primitive, Stage};

/// The primitive for matrix products. Both operands have at least two axes, are not empty, and [fit](fits).
pub struct Product;

impl Primitive for Product {
    fn launch(&self, launcher: &Launcher, job: KernelJob, epilogue: Option<&Stage>) -> Result<()> {
        let [TermOf::Table(left_operand), TermOf::Table(right_operand)] = &job.root.operands[..]
        else {
            return broken_plan();
        };
        let operands = [&left_operand.layout, &right_operand.layout];
        let axes = merged_axes(operands, &broadcast_batch(operands)?);
        let [outer, inner] = match axes[..] {
            [] => [[MatrixAxis::SINGLE; 2]; 2],
            [inner] => [[MatrixAxis::SINGLE; 2], inner],
            [outer, inner] => [outer, inner],
            _ => return broken_plan(),
        };
        let mut left = matrix(left_operand, outer[0], inner[0]);
        let mut right = matrix(right_operand, outer[1], inner[1]);
        if is_single(&right_operand.layout.shape) && axes.len() == 1 {
            stack_rows(&mut left);
            right.inner.length = left.inner.length;
        }
        let lengths =
            [left.outer.length, left.inner.length, left.rows.length, right.columns.length];
        let out = Matrix::row_major(job.out.as_ref(), job.root.dtype, lengths);
        choice::multiply(launcher, Matmul { left, right, out, subtracts: false, epilogue })
    }
}

/// The broadcast shape of the operands' batch axes, which are all but the last two.
pub fn broadcast_batch(operands: [&Layout; 2]) -> Result<Shape> {
    let [left_operand, right_operand] =
        operands.map(|operand| &operand.shape[..operand.shape.len() - 2]);
    Ok(shape::broadcast(left_operand, right_operand)?)
}

/// Whether two axes can walk the batch of both operands. That always holds if both are dense and have the whole batch.
pub fn fits(operands: [&Layout; 2]) -> Result<bool> {
    let has_few_axes = operands.iter().all(|operand| operand.shape.len() <= 4);
    Ok(has_few_axes || merged_axes(operands, &broadcast_batch(operands)?).len() <= 2)
}

/// Whether a shape holds a single matrix or vector.
fn is_single(shape: &[usize]) -> bool {
    shape::size(&shape[..shape.len().saturating_sub(2)]) == 1
}

/// The batch axes, each with the strides of both operands. Neighbours are merged where both operands allow it.
fn merged_axes(operands: [&Layout; 2], batch: &[usize]) -> Vec<[MatrixAxis; 2]> {
    let strides = operands.map(|operand| operand.broadcast_strides(batch.len() + 2));
    let mut merged: Vec<[MatrixAxis; 2]> = Vec::new();
    for (index, &length) in batch.iter().enumerate().filter(|(_, length)| **length > 1) {
        let next = strides.each_ref().map(|strides| MatrixAxis { length, stride: strides[index] });
        match merged.last_mut() {
            Some(last) if are_mergeable(last[0], next[0]) && are_mergeable(last[1], next[1]) => {
                *last = next.map(|axis| MatrixAxis { length: last[0].length * length, ..axis });
            }
            _ => merged.push(next),
        }
    }
    merged
}

/// Whether one step along `outer` equals a whole walk along `inner`, so that a single axis can replace both.
fn are_mergeable(outer: MatrixAxis, inner: MatrixAxis) -> bool {
    outer.stride == inner.stride * inner.length as isize
}

/// Folds the inner batch axis into the rows, if all rows of the batch are evenly spaced.
fn stack_rows(matrices: &mut Matrix) {
    if matrices.rows.length == 1 {
        matrices.rows = std::mem::replace(&mut matrices.inner, MatrixAxis::SINGLE);
    } else if are_mergeable(matrices.inner, matrices.rows) {
        matrices.rows.length *= std::mem::replace(&mut matrices.inner, MatrixAxis::SINGLE).length;
    }
}

/// Views the last two axes of `operand` as matrices with the given batch axes.
fn matrix(operand: &ElementsOf<usize>, outer: MatrixAxis, inner: MatrixAxis) -> Matrix<'_> {
    let mut axes = operand.layout.axes().rev().map(MatrixAxis::new);
    Matrix {
        buffer: BufferRef::Planned(operand.value),
        dtype: operand.dtype,
        offset: operand.layout.offset,
        outer,
        inner,
        columns: axes.next().unwrap_or(MatrixAxis::SINGLE),
        rows: axes.next().unwrap_or(MatrixAxis::SINGLE),
        is_conjugate: false,
    }
}
