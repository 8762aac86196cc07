//! Blocked Householder QR (LAPACK's `geqrf`), and multiplication by its Q (`unmqr`).
//!
//! Each block of columns is factored recursively, down to the panels of `householder.cl`. Its reflectors are then
//! applied to the remaining columns all at once, by matrix products.

use crate::compute::arrays::Engine;
use crate::compute::codegen::template;
use crate::compute::error::Result;
use crate::compute::ops::matmul::choice::multiply;
use crate::compute::ops::matmul::launch::Matmul;
use crate::compute::ops::matrix::Matrix;
use crate::compute::ops::matrix::padded::PaddedMatrix;
use crate::compute::ops::solve::blocks::{
    PANEL, REFLECTOR, launch, matrix_args, panel_key, split_point, subtract_product,
};
use crate::compute::ops::solve::triangular::{self, Triangle};
use crate::compute::programs::{LaunchArgs, uint_arg};
use std::ops::Range;

template!(HOUSEHOLDER = "householder.cl"; includes: &[&REFLECTOR]);

/// The number of reflectors in a block. Wider blocks would spend their time on the zeros above the reflectors.
const CPU_BLOCK: usize = 64;
const GPU_BLOCK: usize = 512;

/// The order in which reflectors are applied: first to last multiplies by `Q^H`, and last to first by Q.
#[derive(Clone, Copy, PartialEq)]
enum ReflectorOrder {
    FirstToLast,
    LastToFirst,
}

/// Overwrites the first `count` columns of `matrix` with R, and multiplies the other columns by `Q^H`. Returns the
/// Householder vectors as columns.
pub fn householder_qr(engine: &Engine, matrix: Matrix, count: usize) -> Result<PaddedMatrix> {
    let [_, batches, rows, columns] = matrix.lengths();
    let reflectors = PaddedMatrix::zeros(engine, [1, batches, rows, count], matrix.dtype)?;
    for block in blocks(engine, reflectors.matrix()) {
        let block_reflectors =
            reflectors.matrix().rows_in(block.start..rows).columns_in(block.clone());
        let rest = matrix.rows_in(block.start..rows).columns_in(block.start..columns);
        let [tall, trailing] = rest.split_columns(block.len());
        factor(engine, tall, block_reflectors)?;
        apply_reflectors(engine, block_reflectors, ReflectorOrder::FirstToLast, trailing)?;
    }
    Ok(reflectors)
}

/// Multiplies `target` by Q from the left. `is_triangular` promises that `target` has zeros below its diagonal, which
/// saves work.
pub fn multiply_by_q(
    engine: &Engine,
    reflectors: Matrix,
    target: Matrix,
    is_triangular: bool,
) -> Result<()> {
    let [_, _, rows, columns] = target.lengths();
    for block in blocks(engine, reflectors).rev() {
        let first = if is_triangular { block.start } else { 0 };
        let changed = target.rows_in(block.start..rows).columns_in(first..columns);
        let block_reflectors = reflectors.rows_in(block.start..rows).columns_in(block);
        apply_reflectors(engine, block_reflectors, ReflectorOrder::LastToFirst, changed)?;
    }
    Ok(())
}

/// The ranges of columns that make up the blocks of `reflectors`.
fn blocks(engine: &Engine, reflectors: Matrix) -> impl DoubleEndedIterator<Item = Range<usize>> {
    let count = if reflectors.is_empty() { 0 } else { reflectors.columns.length };
    let width = if engine.is_cpu_variant() { CPU_BLOCK } else { GPU_BLOCK };
    (0..count).step_by(width).map(move |first| first..count.min(first + width))
}

/// Recursively overwrites `tall` with R, and writes each Householder vector to the same column of `reflectors`.
fn factor(engine: &Engine, tall: Matrix, reflectors: Matrix) -> Result<()> {
    let [_, _, rows, columns] = tall.lengths();
    if columns <= PANEL {
        let key = panel_key(&HOUSEHOLDER, "array_reflect", tall);
        let mut args = LaunchArgs::from_iter(matrix_args(tall));
        args.extend(matrix_args(reflectors));
        args.extend([rows, columns].map(uint_arg));
        return launch(engine, key, tall.batches(), (rows * columns, tall.dtype), &args);
    }
    let half = split_point(columns);
    let [left, right] = tall.split_columns(half);
    let [left_reflectors, right_reflectors] = reflectors.split_columns(half);
    factor(engine, left, left_reflectors)?;
    apply_reflectors(engine, left_reflectors, ReflectorOrder::FirstToLast, right)?;
    factor(engine, right.rows_in(half..rows), right_reflectors.rows_in(half..rows))
}

/// Applies a block of reflectors to `target` (the job of LAPACK's `larfb`), by the UT transform of Joffrain and others,
/// 2006.
///
/// With V for `reflectors` and L for the unit lower triangle of `V^H V`, the reflectors from first to last multiply to
/// `I - V inverse(L) V^H`. From last to first, `L^H` takes the place of L.
fn apply_reflectors(
    engine: &Engine,
    reflectors: Matrix,
    order: ReflectorOrder,
    target: Matrix,
) -> Result<()> {
    if target.is_empty() {
        return Ok(());
    }
    let projected = |right: Matrix| -> Result<PaddedMatrix> {
        let lengths = [1, right.batches(), reflectors.columns.length, right.columns.length];
        let out = PaddedMatrix::column_major(engine, lengths, right.dtype)?;
        let left = reflectors.adjoint();
        multiply(
            engine,
            Matmul { left, right, out: out.matrix(), subtracts: false, epilogue: None },
        )?;
        Ok(out)
    };
    let gram = projected(reflectors)?;
    let coefficients = projected(target)?;
    let triangle = if order == ReflectorOrder::FirstToLast {
        Triangle::UnitLower
    } else {
        Triangle::UnitUpper
    };
    triangular::solve(engine, gram.matrix(), triangle, coefficients.matrix())?;
    subtract_product(engine, target, reflectors, coefficients.matrix())
}
