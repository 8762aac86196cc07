//! Recursive triangular solve with many right-hand sides (BLAS's `trsm`, from the left). Blocks that fit local memory
//! go to `triangular.cl`.

use crate::compute::arrays::Engine;
use crate::compute::codegen::template;
use crate::compute::error::Result;
use crate::compute::ops::matrix::Matrix;
use crate::compute::ops::solve::blocks::{
    BLOCKS, block_size, key, launch, matrix_args, split_point, subtract_product,
};
use crate::compute::programs::{LaunchArgs, uint_arg, ulong_arg};

template!(TRIANGULAR = "triangular.cl"; includes: &[&BLOCKS]);

/// The number of right-hand sides that a work-group solves, in the CPU variant and in the GPU variant.
const CPU_COLUMNS: usize = 24;
const GPU_COLUMNS: usize = 4;

/// Which triangle of a square matrix is read: BLAS's `uplo` and `diag`.
#[derive(Clone, Copy, PartialEq)]
pub enum Triangle {
    Lower,
    /// The lower triangle, with ones in place of the diagonal.
    UnitLower,
    Upper,
    UnitUpper,
}

impl Triangle {
    fn is_upper(self) -> bool {
        matches!(self, Self::Upper | Self::UnitUpper)
    }
}

/// Overwrites `rhs` with the solution x of `square * x = rhs`.
pub fn solve(engine: &Engine, square: Matrix, triangle: Triangle, rhs: Matrix) -> Result<()> {
    let size = square.rows.length;
    if rhs.is_empty() {
        return Ok(());
    }
    if size <= block_size(square.dtype) {
        return solve_block(engine, square, triangle, rhs);
    }
    let [[top_left, top_right], [bottom_left, bottom_right]] = square.quadrants(split_point(size));
    let [top, bottom] = rhs.split_rows(split_point(size));
    if triangle.is_upper() {
        solve(engine, bottom_right, triangle, bottom)?;
        subtract_product(engine, top, top_right, bottom)?;
        solve(engine, top_left, triangle, top)
    } else {
        solve(engine, top_left, triangle, top)?;
        subtract_product(engine, bottom, bottom_left, top)?;
        solve(engine, bottom_right, triangle, bottom)
    }
}

/// [`solve`] in one launch, for a triangle that fits local memory.
fn solve_block(engine: &Engine, square: Matrix, triangle: Triangle, rhs: Matrix) -> Result<()> {
    if triangle.is_upper() {
        // With the equations and the unknowns in reverse order, an upper triangle is a lower triangle.
        let reversed = square.rows_reversed().transposed().rows_reversed().transposed();
        let lower = if triangle == Triangle::Upper { Triangle::Lower } else { Triangle::UnitLower };
        return solve_block(engine, reversed, lower, rhs.rows_reversed());
    }
    let columns = if engine.is_cpu_variant() { CPU_COLUMNS } else { GPU_COLUMNS };
    let mut key = key(&TRIANGULAR, "array_substitute", square.dtype);
    key.define_number("COLUMNS", columns);
    let mut args = LaunchArgs::from_iter(matrix_args(square));
    args.extend(matrix_args(rhs));
    args.extend([
        uint_arg(square.rows.length),
        ulong_arg(rhs.columns.length),
        uint_arg((triangle == Triangle::UnitLower).into()),
        uint_arg(square.is_conjugate.into()),
    ]);
    let groups = rhs.batches() * rhs.columns.length.div_ceil(columns);
    launch(engine, key, groups, (columns * square.rows.length, square.dtype), &args)
}
