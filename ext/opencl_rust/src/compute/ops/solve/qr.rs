//! The R of QR, by Householder's reflections: `kernels/algebra/householder.cl`.

use crate::cl::base::scalar::Number;
use crate::cl::program::arg::Args;
use crate::compute::codegen::recipe::Template;
use crate::compute::exec::engine::{Engine, int_arg};
use crate::compute::exec::graph::Term;
use crate::compute::ops::matrix::Matrix;
use crate::compute::ops::padded::Padded;
use crate::compute::ops::product::choice::multiply;
use crate::compute::ops::product::launch::Product;
use crate::compute::ops::solve::blocks::{
    PANEL, cut, launch, matrix_args, panel_recipe, subtract_product,
};
use crate::compute::ops::solve::triangular::{self, Triangle};
use crate::vm::base::Result;

/// Makes the first `count` columns upper triangular, and reflects the others with them.
pub fn reflect(engine: &Engine, whole: Matrix, count: usize) -> Result<()> {
    let [first, others] = whole.split_columns(count);
    if first.is_empty() {
        return Ok(());
    }
    let mirrors = Padded::by_columns(engine, first.lengths(), whole.scalar)?;
    let zero = Term::number(whole.scalar, Number::Int(0))?;
    mirrors.fill(engine, &mirrors.dense.elements.layout, zero)?;
    factor(engine, first, mirrors.matrix())?;
    apply(engine, mirrors.matrix(), others)
}

/// Makes `tall` upper triangular, and writes the vector of each reflection to that column of `mirrors`.
fn factor(engine: &Engine, tall: Matrix, mirrors: Matrix) -> Result<()> {
    let [_, _, rows, columns] = tall.lengths();
    if columns <= PANEL {
        let recipe = panel_recipe(Template::Householder, "array_reflect", tall);
        let mut args = Args::from_iter(matrix_args(tall));
        args.extend(matrix_args(mirrors));
        args.extend([rows, columns].map(int_arg));
        return launch(engine, recipe, tall.batches(), (rows * columns, tall.scalar), &args);
    }
    let half = cut(columns);
    let [left, right] = tall.split_columns(half);
    let [left_mirrors, right_mirrors] = mirrors.split_columns(half);
    factor(engine, left, left_mirrors)?;
    apply(engine, left_mirrors, right)?;
    factor(engine, right.rows_in(half..rows), right_mirrors.rows_in(half..rows))
}

/// Makes all the reflections at once, as Joffrain and others do, 2006. With V for `mirrors`, V' for its adjoint and L
/// for the unit lower triangle of V'V, they are I - V L⁻¹ V'.
fn apply(engine: &Engine, mirrors: Matrix, target: Matrix) -> Result<()> {
    if target.is_empty() {
        return Ok(());
    }
    let projected = |right: Matrix| -> Result<Padded> {
        let lengths = [1, right.batches(), mirrors.columns.length, right.columns.length];
        let out = Padded::by_columns(engine, lengths, right.scalar)?;
        let left = mirrors.adjoint();
        multiply(engine, Product { left, right, out: out.matrix(), subtracts: false })?;
        Ok(out)
    };
    let overlaps = projected(mirrors)?;
    let amounts = projected(target)?;
    triangular::solve(engine, overlaps.matrix(), Triangle::UnitLower, amounts.matrix())?;
    subtract_product(engine, target, mirrors, amounts.matrix())
}
