//! What the solvers share: the sizes of blocks and panels, their kernels' keys, and the update by a product.

use crate::compute::arrays::Engine;
use crate::compute::codegen::{KernelKey, Template, template};
use crate::compute::error::Result;
use crate::compute::model::DType;
use crate::compute::ops::matmul::choice::multiply;
use crate::compute::ops::matmul::launch::Matmul;
use crate::compute::ops::matrix::{self, Matrix, NUMBER};
use crate::compute::programs::Arg;

template!(pub FACTOR = "factor.cl"; includes: &[&NUMBER]);

/// The columns of a panel.
pub const PANEL: usize = 16;
/// With its waits between columns, one element takes as long as this many multiplications in a product.
pub const ELEMENT_WORK: usize = 256;
/// A panel of more rows than this takes the largest work-groups that a GPU may have.
const TALL_PANEL: usize = 256;

/// The side of the largest block that a work-group takes. It fills at most 16 KiB of local memory.
pub fn block_side(dtype: DType) -> usize {
    if dtype.size() == 4 { 64 } else { 32 }
}

/// Where to cut `length`, which is more than one block: at a power of two, so that blocks stay whole and aligned.
pub fn cut(length: usize) -> usize {
    length.next_power_of_two() / 2
}

/// A key with what `factor.cl` needs.
pub fn key(template: &'static Template, name: &'static str, dtype: DType) -> KernelKey {
    key_for_side(template, name, dtype, block_side(dtype))
}

/// [`key`] for blocks of at most this `side`.
pub fn key_for_side(
    template: &'static Template,
    name: &'static str,
    dtype: DType,
    side: usize,
) -> KernelKey {
    let mut key = matrix::key(template, name, dtype);
    key.define_number("SIDE", side);
    key.define_number("PANEL", PANEL);
    key
}

/// [`key`] for a kernel in which one work-group takes a panel of `matrix`.
pub fn panel_key(template: &'static Template, name: &'static str, matrix: Matrix) -> KernelKey {
    let mut key = key(template, name, matrix.dtype);
    key.group = Some(if matrix.rows.length > TALL_PANEL { 1024 } else { 64 });
    key
}

/// Launches a kernel that has a work-item for each of `items`, and takes `work` steps for one.
pub fn launch_each(
    engine: &Engine,
    key: KernelKey,
    (items, work): (usize, usize),
    dtype: DType,
    args: &[Arg],
) -> Result<()> {
    engine.retrying(|| {
        let compiled = engine.compiler.compile(key.clone())?;
        let grid = compiled.grid;
        let groups = match grid.is_serial() {
            true => grid.groups_to_fill(items.saturating_mul(work)),
            false => items.div_ceil(grid.group),
        };
        engine.run_in_slices(&compiled, groups, (grid.group * work, dtype), args)
    })
}

/// Launches a solver's kernel. Each work-group updates so many `elements` of `dtype`, one column after the other.
pub fn launch(
    engine: &Engine,
    key: KernelKey,
    groups: usize,
    (elements, dtype): (usize, DType),
    args: &[Arg],
) -> Result<()> {
    engine.retrying(|| {
        let compiled = engine.compiler.compile(key.clone())?;
        engine.run_in_slices(&compiled, groups, (elements * ELEMENT_WORK, dtype), args)
    })
}

/// The arguments for `MATRIX`. A workspace has no outer batch.
pub fn matrix_args(matrix: Matrix) -> [Arg; 5] {
    let Matrix { buffer, offset, inner, rows, columns, .. } = matrix;
    [buffer.arg(), buffer.offset_arg(offset), inner.arg(), rows.arg(), columns.arg()]
}

/// `out -= left * right`
pub fn subtract_product(engine: &Engine, out: Matrix, left: Matrix, right: Matrix) -> Result<()> {
    multiply(engine, Matmul { left, right, out, subtracts: true, epilogue: None })
}
