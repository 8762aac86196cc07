//! Factors of matrices, and the solutions that they give.
//!
//! Each method halves its problem until a block or a panel is small enough for one work-group, so nearly all the work
//! is in products. All work on a copy whose columns are contiguous. Small matrices stay in local memory from start to end.

mod batched;
mod blocks;
mod cholesky;
pub mod eigen;
mod lu;
mod qr;
pub mod system;
mod teams;
mod triangular;
mod workspace;

use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::model::fault::fault;
use triangular::Triangle;
use workspace::Workspace;

/// Solves `triangle * x = sides`, where only the upper triangle counts.
pub fn solve_triangular(triangle: &Array, sides: &[Array]) -> Result<Array> {
    let engine = &triangle.engine;
    let size = side_of(triangle)?;
    let workspace = Workspace::of(triangle, sides)?;
    let [triangle, solution] = workspace.matrix().split_columns(size);
    triangular::solve(engine, triangle, Triangle::Upper, solution)?;
    let [_, solution] = workspace.split_columns(engine, size);
    Ok(solution)
}

/// Cholesky's upper factor, from the upper triangle. What lies below the diagonal means nothing.
pub fn cholesky(square: &Array) -> Result<Array> {
    let engine = &square.engine;
    side_of(square)?;
    let workspace = Workspace::of(square, &[])?;
    cholesky::factor(engine, workspace.matrix())?;
    Ok(workspace.into_array(engine))
}

/// The matrix after the reflections that make its first `count` columns upper triangular. What lies below the diagonal
/// of those means nothing. No element may be much larger than 1.
pub fn householder_r(tall: &Array, count: usize) -> Result<Array> {
    let engine = &tall.engine;
    let workspace = Workspace::of(tall, &[])?;
    let [_, _, rows, columns] = workspace.matrix().lengths();
    if count > rows.min(columns) {
        fault!(Argument, "the shape {:?} has no triangle of {count}", tall.shape());
    }
    qr::reflect(engine, workspace.matrix(), count)?;
    Ok(workspace.into_array(engine))
}

/// Q with as many columns as the matrix has rows or columns, whichever are fewer. Then what [`householder_r`] gives.
pub fn householder_q(matrix: &Array) -> Result<(Array, Array)> {
    let engine = &matrix.engine;
    let workspace = Workspace::of(matrix, &[])?;
    let [_, _, rows, columns] = workspace.matrix().lengths();
    let count = rows.min(columns);
    let reflectors = qr::reflect(engine, workspace.matrix(), count)?;
    let basis = workspace.identity(engine, count)?;
    qr::undo(engine, reflectors.matrix(), basis.matrix(), true)?;
    Ok((basis.into_array(engine), workspace.into_array(engine)))
}

fn side_of(square: &Array) -> Result<usize> {
    match square.shape() {
        [.., rows, columns] if rows == columns => Ok(*rows),
        shape => fault!(Argument, "the shape {shape:?} is not that of a square matrix"),
    }
}
