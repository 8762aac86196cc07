//! Products with a vector, and of small matrices: `direct.cl`.

use crate::compute::codegen::template;
use crate::compute::error::Result;
use crate::compute::model::DType;
use crate::compute::ops::matmul::launch::{LANE_TERMS, MATMUL, Matmul};
use crate::compute::ops::matrix;
use crate::compute::programs::{Launcher, uint_arg, ulong_arg};

template!(DIRECT = "direct.cl"; includes: &[&MATMUL]);
template!(SERIAL = "direct_cpu.cl"; includes: &[&DIRECT]);
template!(IN_LANES = "direct_gpu.cl"; includes: &[&DIRECT]);

/// A matrix of so few elements would leave most of any tile empty.
const FEW_ELEMENTS: usize = 64;
/// On a GPU, so would a matrix of no more than this along any axis.
const SMALL_SIDE: usize = 20;
/// The rows in a unit of work, in the CPU shape and in the GPU shape.
const CPU_ROWS: usize = 1024;
const GPU_ROWS: usize = 4;
/// The lanes of a long K. A GPU's then read whole cache lines along either axis.
const LANES: usize = 16;
/// Each multiplication reads memory, and so takes as long as this many in a tile.
const READ_WORK: usize = 16;
/// What a lane takes of K, if there is so much.
const LANE_K: usize = 16;
/// The indices of K that a lane of a GPU takes at a time.
const BLOCK_K: usize = 4;
/// So many work-items for each compute unit have enough loads on their way.
const BUSY_ITEMS: usize = 1024;
/// A lane takes so much of K in less time than the launch that would add up splits.
const K_FOR_A_LAUNCH: usize = 128;

pub fn suits(launcher: &Launcher, matmul: &Matmul) -> bool {
    let [_, _, rows, columns] = matmul.out.lengths();
    let narrow_side = rows.min(columns);
    let is_small = rows.max(columns).max(matmul.k()) <= SMALL_SIDE;
    let is_thin_for_gpu =
        is_small || narrow_side <= 2 || narrow_side * matmul.k() <= FEW_ELEMENTS / 2;
    narrow_side == 1 || rows * columns <= FEW_ELEMENTS || (is_thin_for_gpu && !launcher.is_serial())
}

pub fn run(launcher: &Launcher, matmul: Matmul) -> Result<()> {
    let is_wide = matmul.out.columns.length > matmul.out.rows.length;
    let matmul = if is_wide { matmul.transposed() } else { matmul };
    if launcher.is_serial() { run_serial(launcher, matmul) } else { run_in_lanes(launcher, matmul) }
}

fn run_serial(launcher: &Launcher, matmul: Matmul) -> Result<()> {
    let grid = launcher.compiler.grid;
    let units = matmul.tiles(CPU_ROWS, 1);
    let lanes = if matmul.k() < 2 * LANES { 1 } else { LANES };
    let groups = grid.groups_to_fill(matmul.tiles(1, 1).saturating_mul(matmul.k()));
    // Long rows stream from memory best, so K is cut only to give each core some work.
    let splits = (groups.min(grid.units) / units).min(matmul.k() / (LANES * LANE_K));
    matmul.in_splits(launcher, splits, lanes * LANE_TERMS, |launch| {
        let mut key = launch.key(&SERIAL, "array_product_direct");
        key.define_number("UNIT_ROWS", CPU_ROWS);
        let compiled = launcher.compiler.compile(key)?;
        let units = units * launch.splits();
        let mut args = launch.args();
        args.extend([ulong_arg(units), uint_arg(lanes)]);
        launcher.run(&compiled, "", groups.min(units), &args)
    })
}

fn run_in_lanes(launcher: &Launcher, matmul: Matmul) -> Result<()> {
    let grid = launcher.compiler.grid;
    let units = matmul.tiles(GPU_ROWS, 1);
    // Where the units are too few to keep the device busy, each gets more lanes, with less of K.
    let filling = grid.units * BUSY_ITEMS / units;
    let wanted = (matmul.k() / LANE_K).min(LANES).max(filling.min(matmul.k() / BLOCK_K));
    let lanes: usize = 1 << wanted.clamp(1, grid.group).ilog2();
    let splits = (2 * filling / lanes).min(matmul.k() / (lanes * LANE_K));
    let splits = if matmul.k() / lanes <= K_FOR_A_LAUNCH { 1 } else { splits };
    matmul.in_splits(launcher, splits, lanes * LANE_TERMS, |launch| {
        let Matmul { left, right, .. } = launch.matmul;
        let mut key = launch.key(&IN_LANES, "array_product_direct");
        key.define_number("UNIT_ROWS", GPU_ROWS);
        key.define_number("LEFT_RUN", if left.is_in_fours() { 4 } else { 1 });
        key.define_number(
            "RIGHT_RUN",
            if right.is_in_fours() && !right.is_row_major() { 4 } else { 1 },
        );
        // A second block of wide elements, or of halves in rows, takes so many registers that fewer work-groups run.
        let is_heavy = left.dtype.size() > 4 || (left.dtype == DType::Half && left.is_row_major());
        key.define_number("BLOCKS", if is_heavy { 1 } else { 2 });
        key.define_flag("LEFT_IS_K_CONTIGUOUS", left.is_row_major());
        let compiled = launcher.compiler.compile(key)?;
        let lanes = lanes.min(compiled.grid.group);
        let units = units * launch.splits();
        let mut args = launch.args();
        args.extend([ulong_arg(units), uint_arg(lanes)]);
        let slots = compiled.grid.group / lanes;
        let work = slots * GPU_ROWS * launch.split.min(matmul.k()) * READ_WORK;
        launcher.run_in_slices(
            &compiled,
            units.div_ceil(slots),
            (work, matrix::sum_type(left.dtype)),
            &args,
        )
    })
}
