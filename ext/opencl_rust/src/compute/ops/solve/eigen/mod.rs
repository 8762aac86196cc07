//! The eigenvalues and eigenvectors of Hermitian matrices.
//!
//! Reflections make a matrix tridiagonal, whose eigenvectors are found by halves and then reflected back. Tiny matrices
//! are rotated in registers: `jacobi.cl`.

mod halves;
mod tridiagonal;

use crate::compute::arrays::{Array, Dense, Engine, apply};
use crate::compute::codegen::template;
use crate::compute::error::Result;
use crate::compute::model::methods::MULTIPLY;
use crate::compute::ops::matrix::Matrix;
use crate::compute::ops::solve::blocks::{key, launch_each, matrix_args};
use crate::compute::ops::solve::workspace::Workspace;
use crate::compute::ops::solve::{qr, side_of};
use crate::compute::programs::{Args, int_arg, long_arg};
use tridiagonal::Tridiagonal;

template!(JACOBI = "../../matrix/number.cl", "../factor.cl", "jacobi.cl");

/// The largest side that `jacobi.cl` takes.
const SMALL: usize = 4;
/// About as many multiplications as it makes for one matrix.
const JACOBI_WORK: usize = 1 << 12;

/// The values in rising order, and a column for the vector of each. Unless the matrices are tiny, both triangles
/// are read, all elements are finite, and the largest of each matrix is near 1.
pub fn decompose(hermitian: &Array) -> Result<(Array, Array)> {
    let engine = &hermitian.engine;
    let size = side_of(hermitian)?;
    let workspace = Workspace::of(hermitian, &[])?;
    let matrix = workspace.matrix();
    let values = Dense::new(engine, &[workspace.batch(), &[size]].concat(), matrix.dtype.part())?;
    if size > SMALL && !matrix.is_empty() {
        let tridiagonal = Tridiagonal::of(engine, matrix)?;
        let real_vectors = halves::decompose(engine, &tridiagonal, &values)?;
        let factors = [tridiagonal.phases(), real_vectors.term(real_vectors.matrix())];
        workspace.fill(engine, apply(engine, &MULTIPLY.operation, matrix.dtype, factors)?)?;
        qr::undo(engine, tridiagonal.reflectors(), matrix.rows_in(1..size), false)?;
    } else if !matrix.is_empty() {
        rotate(engine, matrix, &values)?;
    }
    Ok((Array::new(engine, values), workspace.into_array(engine)))
}

/// Turns tiny matrices into their vectors.
fn rotate(engine: &Engine, matrix: Matrix, values: &Dense) -> Result<()> {
    let mut key = key(&JACOBI, "array_jacobi", matrix.dtype);
    key.define_number("SMALL", SMALL);
    key.group = Some(64);
    let mut args = Args::from_iter(matrix_args(matrix));
    args.extend([values.arg(), int_arg(matrix.rows.length), long_arg(matrix.batches())]);
    launch_each(engine, key, (matrix.batches(), JACOBI_WORK), matrix.dtype, &args)
}
