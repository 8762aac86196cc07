//! Recursive Cholesky factorization (LAPACK's `potrf`). Blocks that fit local memory go to `cholesky.cl`.

use crate::compute::arrays::Engine;
use crate::compute::codegen::template;
use crate::compute::error::Result;
use crate::compute::ops::matrix::Matrix;
use crate::compute::ops::solve::blocks::{
    BLOCKS, block_size, key_for_block_size, launch, matrix_args, split_point, subtract_product,
};
use crate::compute::ops::solve::triangular::{self, Triangle};
use crate::compute::programs::{LaunchArgs, uint_arg};

template!(CHOLESKY = "cholesky.cl"; includes: &[&BLOCKS]);

/// The smallest block size that the kernel is built for.
const MIN_SIDE: usize = 16;

/// Overwrites the upper triangle of the matrix A with U, where `A = U^H U`.
pub fn factor(engine: &Engine, square: Matrix) -> Result<()> {
    let size = square.rows.length;
    if square.is_empty() {
        return Ok(());
    }
    if size <= block_size(square.dtype) {
        // With more matrices than compute units, the smallest block and work-group that fit are quickest, because more
        // work-groups then run at once.
        let is_large_batch =
            !engine.is_cpu_variant() && square.batches() > engine.compiler.grid.units;
        let block = if is_large_batch {
            size.next_power_of_two().max(MIN_SIDE)
        } else {
            block_size(square.dtype)
        };
        let mut key = key_for_block_size(&CHOLESKY, "array_cholesky", square.dtype, block);
        key.group = is_large_batch.then_some(2 * block);
        let mut args = LaunchArgs::from_iter(matrix_args(square));
        args.push(uint_arg(size));
        return launch(engine, key, square.batches(), (size * size, square.dtype), &args);
    }
    let [[top_left, top_right], [_, bottom_right]] = square.quadrants(split_point(size));
    factor(engine, top_left)?;
    triangular::solve(engine, top_left.adjoint(), Triangle::Lower, top_right)?;
    subtract_product(engine, bottom_right, top_right.adjoint(), top_right)?;
    factor(engine, bottom_right)
}
