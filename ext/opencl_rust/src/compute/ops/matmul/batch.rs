//! Fits any number of broadcast axes into the two that the kernels have for a batch.

use crate::compute::exec::stage::Stage;
use crate::compute::exec::{Block, Dense, Elements, Engine, Term, map, runner};
use crate::compute::model::shape;
use crate::compute::ops::matmul::choice;
use crate::compute::ops::matmul::launch::Matmul;
use crate::compute::ops::matrix::{Axis, Matrix};
use crate::vm::Result;
use std::sync::Arc;

/// Whether a shape holds one matrix or vector.
fn is_single(shape: &[usize]) -> bool {
    shape::size(&shape[..shape.len().saturating_sub(2)]) == 1
}

/// Writes the products into `out`. Both sides have two axes or more, and neither is empty.
pub fn multiply(
    engine: &Engine,
    sides: [Elements; 2],
    batch: &[usize],
    out: &Dense,
    epilogue: Option<&Stage>,
) -> Result<()> {
    let axes = merged_axes(&sides, batch);
    let [outer, inner] = match axes[..] {
        [] => [[Axis::SINGLE; 2]; 2],
        [inner] => [[Axis::SINGLE; 2], inner],
        [outer, inner] => [outer, inner],
        _ => {
            let [left, right] = sides.map(|side| stretched(engine, side, batch));
            return multiply(engine, [left?, right?], batch, out, epilogue);
        }
    };
    let left_block = runner::force(engine, &sides[0].contents)?;
    let right_block = runner::force(engine, &sides[1].contents)?;
    let mut left = matrix(&sides[0], &left_block, outer[0], inner[0]);
    let mut right = matrix(&sides[1], &right_block, outer[1], inner[1]);
    if is_single(&sides[1].layout.shape) && axes.len() == 1 {
        stack(&mut left);
        right.inner.length = left.inner.length;
    }
    let lengths = [left.outer.length, left.inner.length, left.rows.length, right.columns.length];
    let out = Matrix::of_dense(out, lengths);
    choice::multiply(engine, Matmul { left, right, out, subtracts: false, epilogue })
}

/// The batch's axes as each side walks them, with neighbours joined where both sides allow it.
fn merged_axes(sides: &[Elements; 2], batch: &[usize]) -> Vec<[Axis; 2]> {
    let strides = sides.each_ref().map(|side| side.layout.stretched(batch.len() + 2));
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

/// A dense copy with a matrix for each index of the batch.
fn stretched(engine: &Engine, side: Elements, batch: &[usize]) -> Result<Elements> {
    let shape = [batch, &side.layout.shape[side.layout.shape.len() - 2..]].concat();
    Ok(map::evaluate(engine, &Term::Elements(side), &shape, "")?.elements)
}

fn matrix<'a>(side: &Elements, block: &'a Arc<Block>, outer: Axis, inner: Axis) -> Matrix<'a> {
    let mut axes = side.layout.axes().rev().map(Axis::new);
    Matrix {
        block,
        dtype: side.dtype,
        offset: side.layout.offset,
        outer,
        inner,
        columns: axes.next().unwrap_or(Axis::SINGLE),
        rows: axes.next().unwrap_or(Axis::SINGLE),
        is_conjugate: false,
    }
}
