//! Fits any number of broadcast axes into the two that the kernels have for a batch.

use crate::compute::error::Result;
use crate::compute::graph::Term;
use crate::compute::graph::node::Elements;
use crate::compute::model::{Layout, Shape, shape};
use crate::compute::ops::matmul::choice;
use crate::compute::ops::matmul::launch::Matmul;
use crate::compute::ops::matrix::{Axis, Matrix};
use crate::compute::programs::launcher::lost;
use crate::compute::programs::{Buffer, Job, Launcher, Primitive, Stage};

/// Launches products whose sides have two axes or more, are not empty, and [fit](fits).
pub struct Product;

impl Primitive for Product {
    fn launch(&self, launcher: &Launcher, job: Job, epilogue: Option<&Stage>) -> Result<()> {
        let [Term::Table(one), Term::Table(other)] = &job.root.operands[..] else { return lost() };
        let sides = [&one.layout, &other.layout];
        let axes = merged_axes(sides, &batch_of(sides)?);
        let [outer, inner] = match axes[..] {
            [] => [[Axis::SINGLE; 2]; 2],
            [inner] => [[Axis::SINGLE; 2], inner],
            [outer, inner] => [outer, inner],
            _ => return lost(),
        };
        let mut left = matrix(one, outer[0], inner[0]);
        let mut right = matrix(other, outer[1], inner[1]);
        if is_single(&other.layout.shape) && axes.len() == 1 {
            stack(&mut left);
            right.inner.length = left.inner.length;
        }
        let lengths =
            [left.outer.length, left.inner.length, left.rows.length, right.columns.length];
        let out = Matrix::row_major(job.out.as_ref(), job.root.dtype, lengths);
        choice::multiply(launcher, Matmul { left, right, out, subtracts: false, epilogue })
    }
}

/// The axes before the matrices, broadcast.
pub fn batch_of(sides: [&Layout; 2]) -> Result<Shape> {
    let [one, other] = sides.map(|side| &side.shape[..side.shape.len() - 2]);
    Ok(shape::broadcast(one, other)?)
}

/// Whether two axes can walk the batch of both sides. They always can if both are dense and have the whole batch.
pub fn fits(sides: [&Layout; 2]) -> Result<bool> {
    let has_few_axes = sides.iter().all(|side| side.shape.len() <= 4);
    Ok(has_few_axes || merged_axes(sides, &batch_of(sides)?).len() <= 2)
}

/// Whether a shape holds one matrix or vector.
fn is_single(shape: &[usize]) -> bool {
    shape::size(&shape[..shape.len().saturating_sub(2)]) == 1
}

/// The batch's axes as each side walks them, with neighbours joined where both sides allow it.
fn merged_axes(sides: [&Layout; 2], batch: &[usize]) -> Vec<[Axis; 2]> {
    let strides = sides.map(|side| side.stretched(batch.len() + 2));
    let mut merged: Vec<[Axis; 2]> = Vec::new();
    for (index, &length) in batch.iter().enumerate().filter(|(_, length)| **length > 1) {
        let next = strides.each_ref().map(|strides| Axis { length, stride: strides[index] });
        match merged.last_mut() {
            Some(last) if follows(last[0], next[0]) && follows(last[1], next[1]) => {
                *last = next.map(|axis| Axis { length: last[0].length * length, ..axis });
            }
            _ => merged.push(next),
        }
    }
    merged
}

/// Whether a step along `outer` is a whole walk along `inner`.
fn follows(outer: Axis, inner: Axis) -> bool {
    outer.stride == inner.stride * inner.length as isize
}

/// Makes one matrix of the rows of all, if they are evenly spaced.
fn stack(matrices: &mut Matrix) {
    if matrices.rows.length == 1 {
        matrices.rows = std::mem::replace(&mut matrices.inner, Axis::SINGLE);
    } else if follows(matrices.inner, matrices.rows) {
        matrices.rows.length *= std::mem::replace(&mut matrices.inner, Axis::SINGLE).length;
    }
}

fn matrix(side: &Elements<usize>, outer: Axis, inner: Axis) -> Matrix<'_> {
    let mut axes = side.layout.axes().rev().map(Axis::new);
    Matrix {
        buffer: Buffer::Planned(side.value),
        dtype: side.dtype,
        offset: side.layout.offset,
        outer,
        inner,
        columns: axes.next().unwrap_or(Axis::SINGLE),
        rows: axes.next().unwrap_or(Axis::SINGLE),
        is_conjugate: false,
    }
}
