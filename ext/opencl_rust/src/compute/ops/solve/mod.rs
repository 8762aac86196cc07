//! Matrix factorizations (LU, Cholesky, QR, eigenvectors) and triangular solves: LAPACK's computational routines.
//!
//! The factorizations are recursive. Each halves its problem until a block or a panel is small enough for one
//! work-group, so nearly all the work is in matrix products. They work on a column-major copy of the input. Small
//! systems and eigenproblems stay in local memory from start to end.

mod batched;
mod blocks;
mod cholesky;
pub mod eigen;
mod lu;
mod qr;
mod subgroups;
pub mod system;
mod triangular;
mod workspace;

use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::model::fault::fault;
use triangular::Triangle;
use workspace::Workspace;

/// Solves `triangle * x = rhs` (LAPACK's `trtrs`), reading only the upper triangle. The arrays in `rhs` are joined side
/// by side.
pub fn solve_triangular(triangle: &Array, rhs: &[Array]) -> Result<Array> {
    let engine = &triangle.engine;
    let size = order_of(triangle)?;
    let workspace = Workspace::of(triangle, rhs)?;
    let [triangle, solution] = workspace.matrix().split_columns(size);
    triangular::solve(engine, triangle, Triangle::Upper, solution)?;
    let [_, solution] = workspace.split_columns(engine, size);
    Ok(solution)
}

/// Returns the upper Cholesky factor (`potrf`), from the upper triangle. The elements below the diagonal are
/// unspecified.
pub fn cholesky(square: &Array) -> Result<Array> {
    let engine = &square.engine;
    order_of(square)?;
    let workspace = Workspace::of(square, &[])?;
    cholesky::factor(engine, workspace.matrix())?;
    Ok(workspace.into_array(engine))
}

/// Householder QR (`geqrf`) of the first `count` columns. Returns R in those columns, with unspecified elements below
/// the diagonal, and `Q^H` times the remaining columns. No element of `tall` may be much larger than 1.
pub fn householder_r(tall: &Array, count: usize) -> Result<Array> {
    let engine = &tall.engine;
    let workspace = Workspace::of(tall, &[])?;
    let [_, _, rows, columns] = workspace.matrix().lengths();
    if count > rows.min(columns) {
        fault!(Argument, "the shape {:?} has no triangle of {count}", tall.shape());
    }
    qr::householder_qr(engine, workspace.matrix(), count)?;
    Ok(workspace.into_array(engine))
}

/// Reduced Householder QR (`geqrf`, then `ungqr`). Returns Q, with `min(rows, columns)` columns, and R as
/// [`householder_r`] gives it.
pub fn householder_q(matrix: &Array) -> Result<(Array, Array)> {
    let engine = &matrix.engine;
    let workspace = Workspace::of(matrix, &[])?;
    let [_, _, rows, columns] = workspace.matrix().lengths();
    let count = rows.min(columns);
    let reflectors = qr::householder_qr(engine, workspace.matrix(), count)?;
    let q = workspace.identity(engine, count)?;
    qr::multiply_by_q(engine, reflectors.matrix(), q.matrix(), true)?;
    Ok((q.into_array(engine), workspace.into_array(engine)))
}

/// Returns the number of rows of square matrices, or an error if they are not square.
fn order_of(square: &Array) -> Result<usize> {
    match square.shape() {
        [.., rows, columns] if rows == columns => Ok(*rows),
        shape => fault!(Argument, "the shape {shape:?} is not that of a square matrix"),
    }
}
