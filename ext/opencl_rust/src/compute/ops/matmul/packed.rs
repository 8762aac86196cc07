//! The matrix product for CPUs, with operands packed for the caches as in GotoBLAS: `packed.cl`.

use crate::compute::codegen::template;
use crate::compute::error::Result;
use crate::compute::model::DType;
use crate::compute::ops::matmul::launch::{MATMUL, MAX_SUM_TERMS, Matmul};
use crate::compute::ops::matmul::windows::{WINDOWS, Windows};
use crate::compute::ops::matrix;
use crate::compute::programs::{Launcher, ulong_arg};
use crate::tables::constants::CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT;

template!(PACKED = "packed.cl"; includes: &[&MATMUL]);
template!(PACKED_CONV2D = "packed.cl"; includes: &[&WINDOWS]);

/// The rows of a tile: a multiple of the kernel's `STRIP_ROWS`.
const TILE_ROWS: usize = 132;
/// The bytes in a row of a tile's sums, and in a row of a K-tile. The sums and the K-tile fit a core's L2 cache
/// together.
const ROW_BYTES: usize = 2048;
const K_TILE_BYTES: usize = 1024;
/// The width of a packed strip of the right operand, in vectors.
const STRIP_VECTORS: usize = 2;
/// Each work-group needs scratch memory, so there are only enough work-groups to balance the load among the cores.
const GROUPS_PER_CORE: usize = 2;
/// With fewer tiles per core than this, a second work-group per core would unbalance the load or force a split of K.
const MANY_TILES: usize = 4;
/// The number of multiplications that is worth starting another thread for.
const MIN_GROUP_WORK: usize = 1 << 20;

/// Enqueues the product. With `windows`, the right operand is the implicit matrix of `conv2d`.
pub fn run(launcher: &Launcher, matmul: Matmul, windows: Option<Windows>) -> Result<()> {
    let (template, name) = if windows.is_some() {
        (&PACKED_CONV2D, "array_conv2d")
    } else {
        (&PACKED, "array_product")
    };
    let number = matrix::sum_type(matmul.left.dtype);
    let floats =
        launcher.queue.device.query_or_zero::<u32>(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT) as usize;
    let vector_bytes = 4 * floats.clamp(4, 16).next_power_of_two();
    let columns = ROW_BYTES / number.size();
    let strip_bytes = K_TILE_BYTES / number.part().size() * STRIP_VECTORS * vector_bytes;
    let scratch_bytes = TILE_ROWS * (ROW_BYTES + K_TILE_BYTES) + strip_bytes;

    let tiles = matmul.tiles(TILE_ROWS, columns);
    let work = matmul.tiles(1, 1).saturating_mul(matmul.k());
    let cores = launcher.compiler.grid.units;
    let per_core = if tiles < MANY_TILES * cores { 1 } else { GROUPS_PER_CORE };
    let groups = (work / MIN_GROUP_WORK).clamp(1, per_core * cores);
    let tile_k = K_TILE_BYTES / number.size();
    let splits = (groups / tiles).min(matmul.k() / tile_k);
    matmul.with_split_k(launcher, splits, tile_k * MAX_SUM_TERMS, |launch| {
        let mut key = launch.key(template, name);
        windows.inspect(|windows| windows.define(&mut key));
        key.define_number("TILE_ROWS", TILE_ROWS);
        key.define_number("TILE_COLUMNS", columns);
        key.define_number("TILE_K", tile_k);
        key.define_number("STRIP_VECTORS", STRIP_VECTORS);
        key.define_number("VECTOR_WIDTH", vector_bytes / number.part().size());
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
