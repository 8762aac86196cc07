//! Cholesky's factor: `cholesky.cl`.

use crate::compute::arrays::Engine;
use crate::compute::codegen::template;
use crate::compute::error::Result;
use crate::compute::ops::matrix::Matrix;
use crate::compute::ops::solve::blocks::{
    FACTOR, block_side, cut, key_for_side, launch, matrix_args, subtract_product,
};
use crate::compute::ops::solve::triangular::{self, Triangle};
use crate::compute::programs::{Args, uint_arg};

template!(CHOLESKY = "cholesky.cl"; includes: &[&FACTOR]);

/// The smallest blocks that the kernel is built for.
const MIN_SIDE: usize = 16;

/// Turns the upper triangle into U, where the matrix is U's adjoint times U.
pub fn factor(engine: &Engine, square: Matrix) -> Result<()> {
    let size = square.rows.length;
    if square.is_empty() {
        return Ok(());
    }
    if size <= block_side(square.dtype) {
        // Many small matrices are quickest with as little local memory and as few work-items as serve each.
        let is_crowded = !engine.is_serial() && square.batches() > engine.compiler.grid.units;
        let side = if is_crowded {
            size.next_power_of_two().max(MIN_SIDE)
        } else {
            block_side(square.dtype)
        };
        let mut key = key_for_side(&CHOLESKY, "array_cholesky", square.dtype, side);
        key.group = is_crowded.then_some(2 * side);
        let mut args = Args::from_iter(matrix_args(square));
        args.push(uint_arg(size));
        return launch(engine, key, square.batches(), (size * size, square.dtype), &args);
    }
    let [[top_left, top_right], [_, bottom_right]] = square.quarters(cut(size));
    factor(engine, top_left)?;
    triangular::solve(engine, top_left.adjoint(), Triangle::Lower, top_right)?;
    subtract_product(engine, bottom_right, top_right.adjoint(), top_right)?;
    factor(engine, bottom_right)
}
