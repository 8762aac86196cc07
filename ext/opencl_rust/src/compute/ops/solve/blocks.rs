//! What the blocked solvers share: the sizes of blocks and panels, kernel keys and launches, and the trailing update.
//!
//! A *block* is a square submatrix that fits local memory. A *panel* is a few adjacent columns, from the diagonal down.

use crate::compute::arrays::Engine;
use crate::compute::codegen::{KernelKey, Template, template};
use crate::compute::error::Result;
use crate::compute::model::DType;
use crate::compute::ops::matmul::choice::multiply;
use crate::compute::ops::matmul::launch::Matmul;
use crate::compute::ops::matrix::{self, Matrix, NUMBER};
use crate::compute::programs::LaunchArg;

template!(pub BLOCKS = "blocks.cl"; includes: &[&NUMBER]);
template!(pub REFLECTOR = "reflector.cl"; includes: &[&BLOCKS]);

/// The maximum number of columns in a panel.
pub const PANEL: usize = 16;
/// The cost of one element of a block or panel, in multiplications of a matrix product. It is high because of the
/// barriers between columns.
pub const ELEMENT_WORK: usize = 256;
/// A panel of more rows than this takes the largest work-groups that a GPU may have.
const TALL_PANEL: usize = 256;

/// The order of the largest block that one work-group takes. Such a block fills at most 16 KiB of local memory.
pub fn block_size(dtype: DType) -> usize {
    if dtype.size() == 4 { 64 } else { 32 }
}

/// Where a recursion splits `length`: at the largest power of two below it, so that blocks stay whole and aligned.
pub fn split_point(length: usize) -> usize {
    length.next_power_of_two() / 2
}

/// A kernel key with the macros that `blocks.cl` needs.
pub fn key(template: &'static Template, name: &'static str, dtype: DType) -> KernelKey {
    key_for_block_size(template, name, dtype, block_size(dtype))
}

/// Like [`key`], for blocks of at most `size` by `size`.
pub fn key_for_block_size(
    template: &'static Template,
    name: &'static str,
    dtype: DType,
    size: usize,
) -> KernelKey {
    let mut key = matrix::key(template, name, dtype);
    key.define_number("BLOCK_SIZE", size);
    key.define_number("PANEL", PANEL);
    key
}

/// Like [`key`], for a kernel in which one work-group factors a panel of `matrix`.
pub fn panel_key(template: &'static Template, name: &'static str, matrix: Matrix) -> KernelKey {
    let mut key = key(template, name, matrix.dtype);
    key.group = Some(if matrix.rows.length > TALL_PANEL { 1024 } else { 64 });
    key
}

/// Launches a kernel that loops over `items` with `EACH_ITEM`. One item costs about `work` multiplications.
pub fn launch_per_item(
    engine: &Engine,
    key: KernelKey,
    (items, work): (usize, usize),
    dtype: DType,
    args: &[LaunchArg],
) -> Result<()> {
    engine.retrying(|| {
        let compiled = engine.compiler.compile(key.clone())?;
        let grid = compiled.grid;
        let groups = match grid.is_cpu_variant() {
            true => grid.groups_to_fill(items.saturating_mul(work)),
            false => items.div_ceil(grid.group),
        };
        engine.run_in_slices(&compiled, groups, (grid.group * work, dtype), args)
    })
}

/// Launches `groups` work-groups of a solver's kernel, each of which updates about `elements` elements of `dtype`.
pub fn launch(
    engine: &Engine,
    key: KernelKey,
    groups: usize,
    (elements, dtype): (usize, DType),
    args: &[LaunchArg],
) -> Result<()> {
    engine.retrying(|| {
        let compiled = engine.compiler.compile(key.clone())?;
        engine.run_in_slices(&compiled, groups, (elements * ELEMENT_WORK, dtype), args)
    })
}

/// The kernel arguments for the `MATRIX` macro of `blocks.cl`. The solvers do not use the outer batch axis.
pub fn matrix_args(matrix: Matrix) -> [LaunchArg; 5] {
    let Matrix { buffer, offset, inner, rows, columns, .. } = matrix;
    [buffer.arg(), buffer.offset_arg(offset), inner.arg(), rows.arg(), columns.arg()]
}

/// Computes `out -= left * right`: `gemm` with an alpha of -1 and a beta of 1.
pub fn subtract_product(engine: &Engine, out: Matrix, left: Matrix, right: Matrix) -> Result<()> {
    multiply(engine, Matmul { left, right, out, subtracts: true, epilogue: None })
}
