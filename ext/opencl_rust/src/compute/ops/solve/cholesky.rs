//! Cholesky's factor: `kernels/algebra/cholesky.cl`.

use crate::cl::program::arg::Args;
use crate::compute::codegen::recipe::Template;
use crate::compute::exec::engine::{Engine, int_arg};
use crate::compute::ops::matrix::Matrix;
use crate::compute::ops::solve::blocks::{
    block_side, cut, launch, matrix_args, recipe, subtract_product,
};
use crate::compute::ops::solve::triangular::{self, Triangle};
use crate::vm::base::Result;

/// Turns the upper triangle into U, where the matrix is U's adjoint times U.
pub fn factor(engine: &Engine, square: Matrix) -> Result<()> {
    let size = square.rows.length;
    if square.is_empty() {
        return Ok(());
    }
    if size <= block_side(square.scalar) {
        let recipe = recipe(Template::Cholesky, "array_cholesky", square.scalar);
        let mut args = Args::from_iter(matrix_args(square));
        args.push(int_arg(size));
        return launch(engine, recipe, square.batches(), (size * size, square.scalar), &args);
    }
    let [[top_left, top_right], [_, bottom_right]] = square.quarters(cut(size));
    factor(engine, top_left)?;
    triangular::solve(engine, top_left.adjoint(), Triangle::Lower, top_right)?;
    subtract_product(engine, bottom_right, top_right.adjoint(), top_right)?;
    factor(engine, bottom_right)
}
