//! Cholesky's factor: `cholesky.cl`.

use crate::compute::arrays::Engine;
use crate::compute::codegen::template;
use crate::compute::error::Result;
use crate::compute::ops::matrix::Matrix;
use crate::compute::ops::solve::blocks::{
    block_side, cut, key, launch, matrix_args, subtract_product,
};
use crate::compute::ops::solve::triangular::{self, Triangle};
use crate::compute::programs::{Args, int_arg};

template!(CHOLESKY = "../matrix/number.cl", "factor.cl", "cholesky.cl");

/// Turns the upper triangle into U, where the matrix is U's adjoint times U.
pub fn factor(engine: &Engine, square: Matrix) -> Result<()> {
    let size = square.rows.length;
    if square.is_empty() {
        return Ok(());
    }
    if size <= block_side(square.dtype) {
        let key = key(&CHOLESKY, "array_cholesky", square.dtype);
        let mut args = Args::from_iter(matrix_args(square));
        args.push(int_arg(size));
        return launch(engine, key, square.batches(), (size * size, square.dtype), &args);
    }
    let [[top_left, top_right], [_, bottom_right]] = square.quarters(cut(size));
    factor(engine, top_left)?;
    triangular::solve(engine, top_left.adjoint(), Triangle::Lower, top_right)?;
    subtract_product(engine, bottom_right, top_right.adjoint(), top_right)?;
    factor(engine, bottom_right)
}
