//! Solves with a triangular matrix: `substitute.cl`.

use crate::compute::arrays::Engine;
use crate::compute::codegen::template;
use crate::compute::error::Result;
use crate::compute::ops::matrix::Matrix;
use crate::compute::ops::solve::blocks::{
    FACTOR, block_side, cut, key, launch, matrix_args, subtract_product,
};
use crate::compute::programs::{Args, uint_arg, ulong_arg};

template!(SUBSTITUTE = "substitute.cl"; includes: &[&FACTOR]);

/// The columns that a work-group solves, in the CPU shape and in the GPU shape.
const CPU_COLUMNS: usize = 24;
const GPU_COLUMNS: usize = 4;

/// The part of a square matrix that counts.
#[derive(Clone, Copy, PartialEq)]
pub enum Triangle {
    Lower,
    /// With ones for its diagonal.
    UnitLower,
    Upper,
    UnitUpper,
}

impl Triangle {
    fn is_upper(self) -> bool {
        matches!(self, Self::Upper | Self::UnitUpper)
    }
}

/// Turns `sides` into the x for which `square * x = sides`.
pub fn solve(engine: &Engine, square: Matrix, triangle: Triangle, sides: Matrix) -> Result<()> {
    let size = square.rows.length;
    if sides.is_empty() {
        return Ok(());
    }
    if size <= block_side(square.dtype) {
        return solve_block(engine, square, triangle, sides);
    }
    let [[top_left, top_right], [bottom_left, bottom_right]] = square.quarters(cut(size));
    let [top, bottom] = sides.split_rows(cut(size));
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

fn solve_block(engine: &Engine, square: Matrix, triangle: Triangle, sides: Matrix) -> Result<()> {
    if triangle.is_upper() {
        // With the equations and the unknowns in reverse order, it is a lower one.
        let reversed = square.upside_down().transposed().upside_down().transposed();
        let lower = if triangle == Triangle::Upper { Triangle::Lower } else { Triangle::UnitLower };
        return solve_block(engine, reversed, lower, sides.upside_down());
    }
    let columns = if engine.is_serial() { CPU_COLUMNS } else { GPU_COLUMNS };
    let mut key = key(&SUBSTITUTE, "array_substitute", square.dtype);
    key.define_number("COLUMNS", columns);
    let mut args = Args::from_iter(matrix_args(square));
    args.extend(matrix_args(sides));
    args.extend([
        uint_arg(square.rows.length),
        ulong_arg(sides.columns.length),
        uint_arg((triangle == Triangle::UnitLower).into()),
        uint_arg(square.is_conjugate.into()),
    ]);
    let groups = sides.batches() * sides.columns.length.div_ceil(columns);
    launch(engine, key, groups, (columns * square.rows.length, square.dtype), &args)
}
