//! The eigenvalues and eigenvectors of a real symmetric tridiagonal matrix by divide and conquer (LAPACK's `stedc`).
//!
//! The merges run bottom up. At each level, `divide_conquer.cl` solves the rank-1 update that joins two neighbouring
//! blocks, and a batched matrix product multiplies the blocks' eigenvectors by those of the update. For 6 rows:
//!
//! ```text
//! width 1:  [0] [1] [2] [3] [4] [5]  ->  [0 1] [2 3] [4 5]
//! width 2:  [0 1] [2 3] [4 5]        ->  [0 1 2 3] [4 5]
//! width 4:  [0 1 2 3] [4 5]          ->  [0 1 2 3 4 5]
//! ```

use crate::compute::arrays::{Dense, Engine, Term, map};
use crate::compute::codegen::template;
use crate::compute::error::Result;
use crate::compute::model::DType;
use crate::compute::ops::matmul::choice::multiply;
use crate::compute::ops::matmul::launch::Matmul;
use crate::compute::ops::matrix::padded::PaddedMatrix;
use crate::compute::ops::matrix::{Matrix, MatrixAxis};
use crate::compute::ops::solve::blocks::{BLOCKS, key, launch_per_item, matrix_args};
use crate::compute::ops::solve::eigen::tridiagonal::Tridiagonal;
use crate::compute::programs::{LaunchArgs, uint_arg, ulong_arg};

template!(MERGE = "divide_conquer.cl"; includes: &[&BLOCKS]);

/// The steps of a merge as the kernel numbers them, each with its cost in multiplications per row and unit of width.
const STEPS: [(usize, usize); 4] = [(0, 1), (1, 256), (2, 32), (3, 64)];
/// The number of lists that the steps pass to each other: the poles, z, the roots' offsets and the recomputed z.
const LISTS: usize = 4;
/// The padding after each list, which a load of eight elements may read.
const LIST_PADDING: usize = 8;

/// Writes the eigenvalues to `values` in ascending order, and returns the eigenvectors as columns.
pub fn eigh(engine: &Engine, tridiagonal: &Tridiagonal, values: &Dense) -> Result<PaddedMatrix> {
    let dtype = values.dtype();
    let rows = values.size();
    let size = values.shape().last().copied().unwrap_or(1);
    let lists =
        map::evaluate(engine, &Term::integer(dtype, 0)?, &[LISTS, rows + LIST_PADDING], "fill")?;
    let indices = Dense::new(engine, &[2, rows], DType::UInt)?;
    let mut key = key(&MERGE, "array_merge_halves", dtype);
    key.define_number("LIST_PADDING", LIST_PADDING);
    key.group = Some(64);
    // The eigenvector matrix is block diagonal, so each row stores only the columns of its own block.
    let lengths = |width: usize| [1, rows / size, size, size.min(width)];
    let mut vectors = PaddedMatrix::column_major(engine, lengths(1), dtype)?;
    for width in (0..size.next_power_of_two().ilog2()).map(|level| 1 << level) {
        let updates = PaddedMatrix::zeros(engine, lengths(2 * width), dtype)?;
        for (step, work) in STEPS {
            let mut args = LaunchArgs::from_iter(matrix_args(vectors.matrix()));
            args.extend(matrix_args(updates.matrix()));
            args.extend(
                [&tridiagonal.diagonal, &tridiagonal.subdiagonal, values, &lists, &indices]
                    .map(Dense::arg),
            );
            args.extend([ulong_arg(rows), uint_arg(size), uint_arg(width), uint_arg(step)]);
            launch_per_item(engine, key.clone(), (rows, work * width), dtype, &args)?;
        }
        if width == 1 {
            vectors = updates;
        } else {
            let merged = PaddedMatrix::column_major(engine, lengths(2 * width), dtype)?;
            update_vectors(engine, vectors.matrix(), updates.matrix(), merged.matrix())?;
            vectors = merged;
        }
    }
    Ok(vectors)
}

/// Multiplies each block of `vectors` by the same rows of `updates`, into `merged`. The last block may be smaller.
fn update_vectors(engine: &Engine, vectors: Matrix, updates: Matrix, merged: Matrix) -> Result<()> {
    let [_, _, size, width] = vectors.lengths();
    let full_blocks = size / width;
    for (first, count, block_rows) in
        [(0, full_blocks, width), (full_blocks * width, 1, size % width)]
    {
        let [left, right, out] = [vectors, updates, merged].map(|band| Matrix {
            outer: band.inner,
            inner: MatrixAxis { length: count, stride: width as isize },
            ..band.rows_in(first..first + block_rows)
        });
        let left = left.columns_in(0..block_rows);
        multiply(engine, Matmul { left, right, out, subtracts: false, epilogue: None })?;
    }
    Ok(())
}
