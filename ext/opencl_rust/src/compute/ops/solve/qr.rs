//! The R of QR, by Householder's reflections: `householder.cl`.

use crate::cl::base::Number;
use crate::cl::program::Args;
use crate::compute::codegen::template;
use crate::compute::exec::{Engine, Term, int_arg};
use crate::compute::ops::matmul::choice::multiply;
use crate::compute::ops::matmul::launch::Matmul;
use crate::compute::ops::matrix::Matrix;
use crate::compute::ops::matrix::padded::Padded;
use crate::compute::ops::solve::blocks::{
    PANEL, cut, launch, matrix_args, panel_key, subtract_product,
};
use crate::compute::ops::solve::triangular::{self, Triangle};
use crate::vm::Result;

template!(HOUSEHOLDER = "../matrix/number.cl", "factor.cl", "householder.cl");

/// Makes the first `count` columns upper triangular, and reflects the others with them.
pub fn reflect(engine: &Engine, whole: Matrix, count: usize) -> Result<()> {
    let [first, others] = whole.split_columns(count);
    if first.is_empty() {
        return Ok(());
    }
    let reflectors = Padded::by_columns(engine, first.lengths(), whole.dtype)?;
    let zero = Term::number(whole.dtype, Number::Int(0))?;
    reflectors.fill(engine, &reflectors.dense.elements.layout, zero)?;
    factor(engine, first, reflectors.matrix())?;
    apply(engine, reflectors.matrix(), others)
}

/// Makes `tall` upper triangular, and writes the vector of each reflection to that column of `reflectors`.
fn factor(engine: &Engine, tall: Matrix, reflectors: Matrix) -> Result<()> {
    let [_, _, rows, columns] = tall.lengths();
    if columns <= PANEL {
        let key = panel_key(&HOUSEHOLDER, "array_reflect", tall);
        let mut args = Args::from_iter(matrix_args(tall));
        args.extend(matrix_args(reflectors));
        args.extend([rows, columns].map(int_arg));
        return launch(engine, key, tall.batches(), (rows * columns, tall.dtype), &args);
    }
    let half = cut(columns);
    let [left, right] = tall.split_columns(half);
    let [left_reflectors, right_reflectors] = reflectors.split_columns(half);
    factor(engine, left, left_reflectors)?;
    apply(engine, left_reflectors, right)?;
    factor(engine, right.rows_in(half..rows), right_reflectors.rows_in(half..rows))
}

/// Makes all the reflections at once, as Joffrain and others do, 2006. With V for `reflectors`, V' for its adjoint and L
/// for the unit lower triangle of V'V, they are I - V L⁻¹ V'.
fn apply(engine: &Engine, reflectors: Matrix, target: Matrix) -> Result<()> {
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
    triangular::solve(engine, overlaps.matrix(), Triangle::UnitLower, amounts.matrix())?;
    subtract_product(engine, target, reflectors, amounts.matrix())
}
