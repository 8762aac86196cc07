//! What the solvers share: the sizes of blocks and panels, their kernels' recipes, and the update by a product.

use crate::cl::base::scalar::Scalar;
use crate::cl::program::arg::Arg;
use crate::compute::codegen::recipe::{Recipe, Template};
use crate::compute::exec::engine::Engine;
use crate::compute::ops::matrix::{self, Matrix};
use crate::compute::ops::product::choice::multiply;
use crate::compute::ops::product::launch::Product;
use crate::vm::base::Result;

/// The columns of a panel.
pub const PANEL: usize = 16;
/// With its waits between columns, one element takes as long as this many multiplications in a product.
const ELEMENT_WORK: usize = 256;
/// A panel of more rows than this takes the largest work-groups that a GPU may have.
const TALL_PANEL: usize = 256;

/// The side of the largest block that a work-group takes. It fills at most 16 KiB of local memory.
pub fn block_side(scalar: Scalar) -> usize {
    if scalar.size() == 4 { 64 } else { 32 }
}

/// Where to cut `length`, which is more than one block: at a power of two, so that blocks stay whole and aligned.
pub fn cut(length: usize) -> usize {
    length.next_power_of_two() / 2
}

/// A recipe with what `kernels/algebra/factor.cl` needs.
pub fn recipe(template: Template, name: &'static str, scalar: Scalar) -> Recipe {
    let mut recipe = matrix::recipe(template, name, scalar);
    recipe.define_number("SIDE", block_side(scalar));
    recipe.define_number("PANEL", PANEL);
    recipe
}

/// [`recipe`] for a kernel in which one work-group takes a panel of `matrix`.
pub fn panel_recipe(template: Template, name: &'static str, matrix: Matrix) -> Recipe {
    let mut recipe = recipe(template, name, matrix.scalar);
    recipe.group = Some(if matrix.rows.length > TALL_PANEL { 1024 } else { 64 });
    recipe
}

/// Launches a solver's kernel. Each work-group updates so many `elements` of `scalar`, one column after the other.
pub fn launch(
    engine: &Engine,
    recipe: Recipe,
    groups: usize,
    (elements, scalar): (usize, Scalar),
    args: &[Arg],
) -> Result<()> {
    engine.retrying(|| {
        let built = engine.compiler.built(recipe.clone())?;
        engine.run_in_slices(&built, groups, (elements * ELEMENT_WORK, scalar), args)
    })
}

/// The arguments for `MATRIX`. A workspace has no outer batch.
pub fn matrix_args(matrix: Matrix) -> [Arg; 5] {
    let [buffer, offset, _, batch, down, across] = matrix.args();
    [buffer, offset, batch, down, across]
}

/// `out -= left * right`
pub fn subtract_product(engine: &Engine, out: Matrix, left: Matrix, right: Matrix) -> Result<()> {
    multiply(engine, Product { left, right, out, subtracts: true })
}
