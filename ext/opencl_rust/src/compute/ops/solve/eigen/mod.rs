//! The eigenvalues and eigenvectors of Hermitian matrices.
//!
//! Reflections make a matrix tridiagonal, whose eigenvectors are found by halves and then reflected back. Small matrices
//! take one launch: `small.cl`. Tiny ones are rotated in registers: `jacobi.cl`.

mod halves;
mod tridiagonal;

use crate::compute::arrays::{Array, Dense, Engine, apply};
use crate::compute::codegen::template;
use crate::compute::error::Result;
use crate::compute::model::methods::MULTIPLY;
use crate::compute::ops::matrix::Matrix;
use crate::compute::ops::solve::batched::Batched;
use crate::compute::ops::solve::blocks::{FACTOR, key, key_for_side, launch_each, matrix_args};
use crate::compute::ops::solve::teams::{self, Load, TEAMS};
use crate::compute::ops::solve::workspace::Workspace;
use crate::compute::ops::solve::{qr, side_of};
use crate::compute::programs::{Args, uint_arg, ulong_arg};
use tridiagonal::Tridiagonal;

template!(IN_LOCAL_MEMORY = "small.cl"; includes: &[&FACTOR, &TEAMS]);
template!(JACOBI = "jacobi.cl"; includes: &[&FACTOR]);

/// The largest side that `jacobi.cl` takes.
const SMALL: usize = 4;
/// About as many multiplications as it makes for one matrix.
const JACOBI_WORK: usize = 1 << 12;

/// Whether [`eigh`] reads only the lower triangles of these square matrices of floats, at any scale.
pub fn takes_any_matrix(square: &Array) -> bool {
    square.shape().last().is_some_and(|size| *size <= SMALL || load(square, *size).is_some())
}

/// What `small.cl` does with matrices of this `size`, and the bytes of its local memory, if it takes them.
fn load(square: &Array, size: usize) -> Option<(Load, usize)> {
    if !(SMALL + 1..=teams::GROUP).contains(&size) || square.size() == 0 {
        return None;
    }
    let (dtype, matrices) = (square.dtype(), square.size() / (size * size));
    let load = Load {
        dtype,
        matrices,
        room: ((size | 1) + 5) * size,
        lanes: size,
        work: 64 * size.pow(3),
    };
    let bytes = load.room_bytes(&square.engine)?;
    Some((load, bytes))
}

/// The values in rising order, and a column for the vector of each. Unless it [`takes_any_matrix`], both triangles
/// are read, all elements are finite, and the largest of each matrix is near 1.
pub fn eigh(hermitian: &Array) -> Result<(Array, Array)> {
    let engine = &hermitian.engine;
    let size = side_of(hermitian)?;
    if let Some((load, bytes)) = load(hermitian, size) {
        return in_local_memory(hermitian, &load, bytes);
    }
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

fn in_local_memory(hermitian: &Array, load: &Load, bytes: usize) -> Result<(Array, Array)> {
    let (engine, shape, size) = (&hermitian.engine, hermitian.shape(), load.lanes);
    let given = Batched::of(hermitian, &shape[..shape.len() - 2])?;
    let values = Dense::new(engine, &shape[..shape.len() - 1], load.dtype.part())?;
    let vectors = Dense::new(engine, shape, load.dtype)?;
    let mut args = Args::from_iter(matrix_args(given.matrix()));
    args.extend([values.arg(), vectors.arg(), uint_arg(size)]);
    let key = key_for_side(&IN_LOCAL_MEMORY, "array_eigh_small", load.dtype, teams::GROUP);
    load.launch(engine, key, bytes, &args)?;
    Ok((Array::new(engine, values), Array::new(engine, vectors)))
}

/// Turns tiny matrices into their vectors.
fn rotate(engine: &Engine, matrix: Matrix, values: &Dense) -> Result<()> {
    let mut key = key(&JACOBI, "array_jacobi", matrix.dtype);
    key.define_number("SMALL", SMALL);
    key.group = Some(64);
    let mut args = Args::from_iter(matrix_args(matrix));
    args.extend([values.arg(), uint_arg(matrix.rows.length), ulong_arg(matrix.batches())]);
    launch_each(engine, key, (matrix.batches(), JACOBI_WORK), matrix.dtype, &args)
}
