//! Matrix-vector products and products of small matrices, which read their operands directly: `direct.cl`.
//!
//! A tile is a few rows of one result column. Its K is dealt out to *slices*, which are partial sums: vector elements
//! on a CPU, and work-items on a GPU. A long K may also be cut into *splits*, which a second launch adds up.

use crate::compute::codegen::template;
use crate::compute::error::Result;
use crate::compute::model::DType;
use crate::compute::ops::matmul::launch::{MATMUL, MAX_SUM_TERMS, Matmul};
use crate::compute::ops::matrix;
use crate::compute::programs::{Launcher, uint_arg, ulong_arg};

template!(DIRECT = "direct.cl"; includes: &[&MATMUL]);
template!(DIRECT_CPU = "direct_cpu.cl"; includes: &[&DIRECT]);
template!(DIRECT_GPU = "direct_gpu.cl"; includes: &[&DIRECT]);

/// A result of at most this many elements would leave most of a tile of the other kernels empty.
const FEW_ELEMENTS: usize = 64;
/// On a GPU, the same holds for a product whose rows, columns and K are all at most this.
const SMALL_SIDE: usize = 20;
/// The rows of a tile, in the CPU variant and in the GPU variant.
const CPU_ROWS: usize = 1024;
const GPU_ROWS: usize = 4;
/// The number of slices for a long K. With this many, a GPU reads whole cache lines along either axis.
const SLICES: usize = 16;
/// The cost of one multiplication here, which reads global memory, in multiplications of the tiled kernel.
const READ_WORK: usize = 16;
/// The length of K that a slice should get, if K is long enough.
const SLICE_K: usize = 16;
/// The indices of K that a slice takes at a time on a GPU.
const BLOCK_K: usize = 4;
/// The work-items per compute unit that keep enough loads in flight.
const BUSY_ITEMS: usize = 1024;
/// A slice sums this much of K in less time than the extra launch that adds up splits would take.
const MAX_UNSPLIT_SLICE_K: usize = 128;

/// Whether the product is so thin or small that the direct kernel should compute it.
pub fn suits(launcher: &Launcher, matmul: &Matmul) -> bool {
    let [_, _, rows, columns] = matmul.out.lengths();
    let narrow_side = rows.min(columns);
    let is_small = rows.max(columns).max(matmul.k()) <= SMALL_SIDE;
    let is_thin_for_gpu =
        is_small || narrow_side <= 2 || narrow_side * matmul.k() <= FEW_ELEMENTS / 2;
    narrow_side == 1
        || rows * columns <= FEW_ELEMENTS
        || (is_thin_for_gpu && !launcher.is_cpu_variant())
}

/// Enqueues the product, transposed if need be so that the result is at least as tall as it is wide.
pub fn run(launcher: &Launcher, matmul: Matmul) -> Result<()> {
    let is_wide = matmul.out.columns.length > matmul.out.rows.length;
    let matmul = if is_wide { matmul.transposed() } else { matmul };
    if launcher.is_cpu_variant() { run_cpu(launcher, matmul) } else { run_gpu(launcher, matmul) }
}

fn run_cpu(launcher: &Launcher, matmul: Matmul) -> Result<()> {
    let grid = launcher.compiler.grid;
    let tiles = matmul.tiles(CPU_ROWS, 1);
    let slices = if matmul.k() < 2 * SLICES { 1 } else { SLICES };
    let groups = grid.groups_to_fill(matmul.tiles(1, 1).saturating_mul(matmul.k()));
    // Long rows stream from memory best, so K is split only as far as needed to give each core some work.
    let splits = (groups.min(grid.units) / tiles).min(matmul.k() / (SLICES * SLICE_K));
    matmul.with_split_k(launcher, splits, slices * MAX_SUM_TERMS, |launch| {
        let mut key = launch.key(&DIRECT_CPU, "array_product_direct");
        key.define_number("TILE_ROWS", CPU_ROWS);
        let compiled = launcher.compiler.compile(key)?;
        let tiles = tiles * launch.splits();
        let mut args = launch.args();
        args.extend([ulong_arg(tiles), uint_arg(slices)]);
        launcher.run(&compiled, "", groups.min(tiles), &args)
    })
}

fn run_gpu(launcher: &Launcher, matmul: Matmul) -> Result<()> {
    let grid = launcher.compiler.grid;
    let tiles = matmul.tiles(GPU_ROWS, 1);
    // Where the tiles are too few to keep the device busy, each tile gets more slices, with less of K in each.
    let items_per_tile = grid.units * BUSY_ITEMS / tiles;
    let wanted = (matmul.k() / SLICE_K).min(SLICES).max(items_per_tile.min(matmul.k() / BLOCK_K));
    let slices: usize = 1 << wanted.clamp(1, grid.group).ilog2();
    let splits = (2 * items_per_tile / slices).min(matmul.k() / (slices * SLICE_K));
    let splits = if matmul.k() / slices <= MAX_UNSPLIT_SLICE_K { 1 } else { splits };
    matmul.with_split_k(launcher, splits, slices * MAX_SUM_TERMS, |launch| {
        let Matmul { left, right, .. } = launch.matmul;
        let mut key = launch.key(&DIRECT_GPU, "array_product_direct");
        key.define_number("TILE_ROWS", GPU_ROWS);
        key.define_number("LEFT_RUN", if left.is_vec4_aligned() { 4 } else { 1 });
        key.define_number(
            "RIGHT_RUN",
            if right.is_vec4_aligned() && !right.is_row_major() { 4 } else { 1 },
        );
        // Loading a second block of wide elements, or of row-major halves, takes so many registers that fewer
        // work-groups run at once.
        let needs_many_registers =
            left.dtype.size() > 4 || (left.dtype == DType::Half && left.is_row_major());
        key.define_number("BLOCKS", if needs_many_registers { 1 } else { 2 });
        key.define_flag("LEFT_IS_K_CONTIGUOUS", left.is_row_major());
        let compiled = launcher.compiler.compile(key)?;
        let slices = slices.min(compiled.grid.group);
        let tiles = tiles * launch.splits();
        let mut args = launch.args();
        args.extend([ulong_arg(tiles), uint_arg(slices)]);
        let tiles_per_group = compiled.grid.group / slices;
        let work = tiles_per_group * GPU_ROWS * launch.split.min(matmul.k()) * READ_WORK;
        launcher.run_in_slices(
            &compiled,
            tiles.div_ceil(tiles_per_group),
            (work, matrix::sum_type(left.dtype)),
            &args,
        )
    })
}
