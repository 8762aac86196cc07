//! The product for CPUs: `packed.cl`.

use crate::compute::codegen::template;
use crate::compute::error::Result;
use crate::compute::model::DType;
use crate::compute::ops::matmul::launch::{LANE_TERMS, MATMUL, Matmul};
use crate::compute::ops::matmul::windows::{WINDOWS, Windows};
use crate::compute::ops::matrix;
use crate::compute::programs::{Launcher, ulong_arg};
use crate::tables::constants::CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT;

template!(PACKED = "packed.cl"; includes: &[&MATMUL]);
template!(OF_WINDOWS = "packed.cl"; includes: &[&WINDOWS]);

/// A multiple of the kernel's `STRIP_ROWS`.
const TILE_ROWS: usize = 132;
/// The bytes in a row of a tile's sums, and in one of a K-tile. Both fit a core's second cache together.
const ROW_BYTES: usize = 2048;
const K_TILE_BYTES: usize = 1024;
/// The vectors in a line of the right operand's strip.
const STRIP_VECTORS: usize = 2;
/// Each work-group has scratch memory, so there are only enough to even out their ends.
const GROUPS_FOR_EACH_CORE: usize = 2;
/// With fewer tiles than this for each core, a second work-group would leave them uneven, or take a split of K.
const MANY_TILES: usize = 4;
/// So many multiplications are worth another thread's start.
const LEAST_WORK: usize = 1 << 20;

pub fn run(launcher: &Launcher, matmul: Matmul, windows: Option<Windows>) -> Result<()> {
    let (template, name) =
        if windows.is_some() { (&OF_WINDOWS, "array_conv2d") } else { (&PACKED, "array_product") };
    let number = matrix::sum_type(matmul.left.dtype);
    let floats = launcher.queue.device.fact::<u32>(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT) as usize;
    let vector_bytes = 4 * floats.clamp(4, 16).next_power_of_two();
    let columns = ROW_BYTES / number.size();
    let strip_bytes = K_TILE_BYTES / number.part().size() * STRIP_VECTORS * vector_bytes;
    let scratch_bytes = TILE_ROWS * (ROW_BYTES + K_TILE_BYTES) + strip_bytes;

    let tiles = matmul.tiles(TILE_ROWS, columns);
    let work = matmul.tiles(1, 1).saturating_mul(matmul.k());
    let cores = launcher.compiler.grid.units;
    let for_each_core = if tiles < MANY_TILES * cores { 1 } else { GROUPS_FOR_EACH_CORE };
    let groups = (work / LEAST_WORK).clamp(1, for_each_core * cores);
    let tile_k = K_TILE_BYTES / number.size();
    let splits = (groups / tiles).min(matmul.k() / tile_k);
    matmul.in_splits(launcher, splits, tile_k * LANE_TERMS, |launch| {
        let mut key = launch.key(template, name);
        windows.inspect(|windows| windows.define(&mut key));
        key.define_number("TILE_ROWS", TILE_ROWS);
        key.define_number("TILE_COLUMNS", columns);
        key.define_number("TILE_K", tile_k);
        key.define_number("STRIP_VECTORS", STRIP_VECTORS);
        key.define_number("LANES", vector_bytes / number.part().size());
        let compiled = launcher.compiler.compile(key)?;
        let tiles = tiles * launch.splits();
        let groups = groups.min(tiles);
        let scratch = launcher.scratch(&[groups, scratch_bytes], DType::UChar)?;
        let mut args = launch.args();
        args.extend([scratch.arg(), ulong_arg(tiles)]);
        windows.inspect(|windows| windows.bind(&mut args));
        launcher.run(&compiled, "", groups, &args)
    })
}
