//! The eigenvalues and eigenvectors of Hermitian matrices. The method depends on the size:
//!
//! - Up to 4 rows: Jacobi rotations in registers (`jacobi.cl`).
//! - If a matrix fits local memory: tridiagonal reduction and QL iteration in one launch, like LAPACK's `heev`
//!   (`small.cl`).
//! - Otherwise, like `heevd`: tridiagonal reduction (`hetrd`), divide and conquer (`stedc`), and back-transformation of
//!   the eigenvectors by the reflectors (`unmtr`).

mod divide_conquer;
mod tridiagonal;

use crate::compute::arrays::{Array, Dense, Engine, apply};
use crate::compute::codegen::template;
use crate::compute::error::Result;
use crate::compute::model::methods::MULTIPLY;
use crate::compute::ops::matrix::Matrix;
use crate::compute::ops::solve::batched::FlatBatch;
use crate::compute::ops::solve::blocks::{
    BLOCKS, REFLECTOR, key, key_for_block_size, launch_per_item, matrix_args,
};
use crate::compute::ops::solve::subgroups::{self, SUBGROUPS, SmallBatch};
use crate::compute::ops::solve::workspace::Workspace;
use crate::compute::ops::solve::{order_of, qr};
use crate::compute::programs::{LaunchArgs, uint_arg, ulong_arg};
use tridiagonal::Tridiagonal;

template!(IN_LOCAL_MEMORY = "small.cl"; includes: &[&REFLECTOR, &SUBGROUPS]);
template!(JACOBI = "jacobi.cl"; includes: &[&BLOCKS]);

/// The largest order that `jacobi.cl` takes.
const MAX_JACOBI_SIZE: usize = 4;
/// The approximate number of multiplications that `jacobi.cl` makes for one matrix.
const JACOBI_WORK: usize = 1 << 12;

/// Whether [`eigh`] picks a kernel for these square float matrices that reads only the lower triangle and does its own
/// scaling. If not, the caller must fill both triangles and scale the matrices.
pub fn accepts_unscaled_lower(square: &Array) -> bool {
    square
        .shape()
        .last()
        .is_some_and(|size| *size <= MAX_JACOBI_SIZE || small_batch(square, *size).is_some())
}

/// The batch as `small.cl` takes it, and the bytes of local memory to build that kernel with. Returns `None` if the
/// kernel does not take matrices of this `size`.
fn small_batch(square: &Array, size: usize) -> Option<(SmallBatch, usize)> {
    if !(MAX_JACOBI_SIZE + 1..=subgroups::GROUP_SIZE).contains(&size) || square.size() == 0 {
        return None;
    }
    let (dtype, matrices) = (square.dtype(), square.size() / (size * size));
    let batch = SmallBatch {
        dtype,
        matrices,
        local_elements: ((size | 1) + 5) * size,
        useful_items: size,
        work: 64 * size.pow(3),
    };
    let bytes = batch.local_memory_bytes(&square.engine)?;
    Some((batch, bytes))
}

/// Returns the eigenvalues in ascending order, and the eigenvectors as columns.
///
/// Unless [`accepts_unscaled_lower`] holds, both triangles are read, all elements must be finite, and the largest
/// element of each matrix must be near 1.
pub fn eigh(hermitian: &Array) -> Result<(Array, Array)> {
    let engine = &hermitian.engine;
    let size = order_of(hermitian)?;
    if let Some((batch, bytes)) = small_batch(hermitian, size) {
        return in_local_memory(hermitian, &batch, bytes);
    }
    let workspace = Workspace::of(hermitian, &[])?;
    let matrix = workspace.matrix();
    let values = Dense::new(engine, &[workspace.batch(), &[size]].concat(), matrix.dtype.part())?;
    if size > MAX_JACOBI_SIZE && !matrix.is_empty() {
        let tridiagonal = Tridiagonal::of(engine, matrix)?;
        let real_vectors = divide_conquer::eigh(engine, &tridiagonal, &values)?;
        let factors = [tridiagonal.phases(), real_vectors.term(real_vectors.matrix())];
        workspace.fill(engine, apply(engine, &MULTIPLY.operation, matrix.dtype, factors)?)?;
        qr::multiply_by_q(engine, tridiagonal.reflectors(), matrix.rows_in(1..size), false)?;
    } else if !matrix.is_empty() {
        jacobi(engine, matrix, &values)?;
    }
    Ok((Array::new(engine, values), workspace.into_array(engine)))
}

/// [`eigh`] by `small.cl`, built with `bytes` of local memory.
fn in_local_memory(hermitian: &Array, batch: &SmallBatch, bytes: usize) -> Result<(Array, Array)> {
    let (engine, shape, size) = (&hermitian.engine, hermitian.shape(), batch.useful_items);
    let input = FlatBatch::of(hermitian, &shape[..shape.len() - 2])?;
    let values = Dense::new(engine, &shape[..shape.len() - 1], batch.dtype.part())?;
    let vectors = Dense::new(engine, shape, batch.dtype)?;
    let mut args = LaunchArgs::from_iter(matrix_args(input.matrix()));
    args.extend([values.arg(), vectors.arg(), uint_arg(size)]);
    let key = key_for_block_size(
        &IN_LOCAL_MEMORY,
        "array_eigh_small",
        batch.dtype,
        subgroups::GROUP_SIZE,
    );
    batch.launch(engine, key, bytes, &args)?;
    Ok((Array::new(engine, values), Array::new(engine, vectors)))
}

/// Overwrites tiny matrices with their eigenvectors, and writes their eigenvalues to `values`.
fn jacobi(engine: &Engine, matrix: Matrix, values: &Dense) -> Result<()> {
    let mut key = key(&JACOBI, "array_jacobi", matrix.dtype);
    key.define_number("MAX_SIZE", MAX_JACOBI_SIZE);
    key.group = Some(64);
    let mut args = LaunchArgs::from_iter(matrix_args(matrix));
    args.extend([values.arg(), uint_arg(matrix.rows.length), ulong_arg(matrix.batches())]);
    launch_per_item(engine, key, (matrix.batches(), JACOBI_WORK), matrix.dtype, &args)
}
