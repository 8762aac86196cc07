//! QR by Householder's reflections: `householder.cl`.

use crate::compute::arrays::Engine;
use crate::compute::codegen::template;
use crate::compute::error::Result;
use crate::compute::ops::matmul::choice::multiply;
use crate::compute::ops::matmul::launch::Matmul;
use crate::compute::ops::matrix::Matrix;
use crate::compute::ops::matrix::padded::Padded;
use crate::compute::ops::solve::blocks::{
    FACTOR, PANEL, cut, launch, matrix_args, panel_key, subtract_product,
};
use crate::compute::ops::solve::triangular::{self, Triangle};
use crate::compute::programs::{Args, uint_arg};
use std::ops::Range;

template!(HOUSEHOLDER = "householder.cl"; includes: &[&FACTOR]);

/// So many reflections are made at once. More would spend their time on the zeros above the reflectors.
const CPU_BLOCK: usize = 64;
const GPU_BLOCK: usize = 512;

/// In which order reflections are made.
#[derive(Clone, Copy, PartialEq)]
enum Order {
    FirstToLast,
    LastToFirst,
}

/// Makes the first `count` columns upper triangular, and reflects the others with them. It gives the reflectors.
pub fn reflect(engine: &Engine, whole: Matrix, count: usize) -> Result<Padded> {
    let [_, batches, rows, columns] = whole.lengths();
    let reflectors = Padded::zeros(engine, [1, batches, rows, count], whole.dtype)?;
    for block in blocks(engine, reflectors.matrix()) {
        let own = reflectors.matrix().rows_in(block.start..rows).columns_in(block.clone());
        let rest = whole.rows_in(block.start..rows).columns_in(block.start..columns);
        let [tall, others] = rest.split_columns(block.len());
        factor(engine, tall, own)?;
        apply(engine, own, Order::FirstToLast, others)?;
    }
    Ok(reflectors)
}

/// Multiplies `target` by Q, which undoes the reflections. If it `is_triangular`, with zeros below its diagonal, that is
/// less work.
pub fn undo(
    engine: &Engine,
    reflectors: Matrix,
    target: Matrix,
    is_triangular: bool,
) -> Result<()> {
    let [_, _, rows, columns] = target.lengths();
    for block in blocks(engine, reflectors).rev() {
        let first = if is_triangular { block.start } else { 0 };
        let changed = target.rows_in(block.start..rows).columns_in(first..columns);
        let own = reflectors.rows_in(block.start..rows).columns_in(block);
        apply(engine, own, Order::LastToFirst, changed)?;
    }
    Ok(())
}

fn blocks(engine: &Engine, reflectors: Matrix) -> impl DoubleEndedIterator<Item = Range<usize>> {
    let count = if reflectors.is_empty() { 0 } else { reflectors.columns.length };
    let width = if engine.is_serial() { CPU_BLOCK } else { GPU_BLOCK };
    (0..count).step_by(width).map(move |first| first..count.min(first + width))
}

/// Makes `tall` upper triangular, and writes the vector of each reflection to that column of `reflectors`.
fn factor(engine: &Engine, tall: Matrix, reflectors: Matrix) -> Result<()> {
    let [_, _, rows, columns] = tall.lengths();
    if columns <= PANEL {
        let key = panel_key(&HOUSEHOLDER, "array_reflect", tall);
        let mut args = Args::from_iter(matrix_args(tall));
        args.extend(matrix_args(reflectors));
        args.extend([rows, columns].map(uint_arg));
        return launch(engine, key, tall.batches(), (rows * columns, tall.dtype), &args);
    }
    let half = cut(columns);
    let [left, right] = tall.split_columns(half);
    let [left_reflectors, right_reflectors] = reflectors.split_columns(half);
    factor(engine, left, left_reflectors)?;
    apply(engine, left_reflectors, Order::FirstToLast, right)?;
    factor(engine, right.rows_in(half..rows), right_reflectors.rows_in(half..rows))
}

/// Makes all the reflections at once, as Joffrain and others do, 2006. With V for `reflectors`, V' for its adjoint and L
/// for the unit lower triangle of V'V, they are I - V L⁻¹ V'. From last to first, L's adjoint takes its place.
fn apply(engine: &Engine, reflectors: Matrix, order: Order, target: Matrix) -> Result<()> {
    if target.is_empty() {
        return Ok(());
    }
    let projected = |right: Matrix| -> Result<Padded> {
        let lengths = [1, right.batches(), reflectors.columns.length, right.columns.length];
        let out = Padded::by_columns(engine, lengths, right.dtype)?;
        let left = reflectors.adjoint();
        multiply(
            engine,
            Matmul { left, right, out: out.matrix(), subtracts: false, epilogue: None },
        )?;
        Ok(out)
    };
    let overlaps = projected(reflectors)?;
    let amounts = projected(target)?;
    let triangle =
        if order == Order::FirstToLast { Triangle::UnitLower } else { Triangle::UnitUpper };
    triangular::solve(engine, overlaps.matrix(), triangle, amounts.matrix())?;
    subtract_product(engine, target, reflectors, amounts.matrix())
}
