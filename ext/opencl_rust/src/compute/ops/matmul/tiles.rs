//! The register-tiled matrix product for GPUs (`tiles.cl`): the table of tile sizes, and the cost model that picks a
//! tile and a number of splits of K.

use crate::compute::codegen::{Template, template};
use crate::compute::error::Result;
use crate::compute::model::DType;
use crate::compute::ops::matmul::launch::{MATMUL, MAX_TILE_TERMS, Matmul};
use crate::compute::ops::matmul::windows::{WINDOWS, Windows};
use crate::compute::ops::matrix;
use crate::compute::programs::Launcher;

template!(TILES = "tiles.cl"; includes: &[&MATMUL], has_ptx_only_sizes: true);
template!(TILES_CONV2D = "tiles.cl"; includes: &[&WINDOWS], has_ptx_only_sizes: true);

/// The tile sizes of one build of the kernel.
#[derive(Clone, Copy)]
struct TileConfig {
    /// The rows and columns of the result that a work-group computes.
    size: [usize; 2],
    /// The rows and columns that a work-item computes, in multiples of 4.
    per_item: [usize; 2],
    /// The length of K in a K-tile, in bytes.
    k_bytes: usize,
    /// The speed on a large product, relative to the other tiles.
    speed: usize,
    /// The number of split-K slices of work-items that share each K-tile. Each slice has a whole tile of sums.
    slices: usize,
}

const fn tile(size: [usize; 2], per_item: [usize; 2], k_bytes: usize, speed: usize) -> TileConfig {
    TileConfig { size, per_item, k_bytes, speed, slices: 1 }
}

/// The tiles that any device can run: none takes more than 20 KiB of local memory.
const PORTABLE: &[TileConfig] = &[
    tile([64, 64], [4, 4], 64, 55),
    tile([32, 32], [4, 4], 64, 45),
    tile([128, 16], [4, 4], 64, 40),
    tile([16, 128], [4, 4], 64, 40),
];

/// For float products that have too few of the larger tiles. Splitting K inside the work-group spares most small
/// products the launch that adds up splits.
const SLICED: TileConfig = TileConfig { slices: 16, ..tile([16, 16], [4, 4], 256, 25) };

/// Further tiles for floats on NVIDIA's GPUs. Their work-items are limited to `FLOAT_REGISTERS` registers.
const NVIDIA_FLOAT: &[TileConfig] =
    &[tile([128, 128], [8, 8], 32, 100), tile([64, 64], [8, 8], 32, 80)];
/// Further tiles for doubles on NVIDIA's GPUs.
const NVIDIA_DOUBLE: &[TileConfig] = &[tile([128, 128], [8, 8], 64, 95)];

/// With this limit of registers, two work-groups of 256 fit a compute unit, and each computes while the other waits.
const FLOAT_REGISTERS: usize = 128;

/// The number of work-items that keep a compute unit busy.
const BUSY_ITEMS: usize = 512;
/// The least length of K that is worth a split of its own.
const MIN_SPLIT: usize = 128;
/// Costs, in multiplications of one compute unit: of initializing and storing an element of the result, of adding up
/// one split of an element, and of one more launch.
const ELEMENT_COST: f64 = 32.0;
const SUM_SPLIT_COST: f64 = 70.0;
const LAUNCH_COST: f64 = 1_000_000.0;

impl TileConfig {
    /// The size of a work-group.
    fn group(self) -> usize {
        (self.size[0] / self.per_item[0]) * (self.size[1] / self.per_item[1]) * self.slices
    }

    /// The number of tiles that cover the result.
    fn count(self, matmul: &Matmul) -> usize {
        matmul.tiles(self.size[0], self.size[1])
    }

    /// The number of splits of K that would keep all compute units busy.
    fn splits_to_fill(self, matmul: &Matmul, units: usize) -> usize {
        let wanted = units * BUSY_ITEMS / (self.group() * self.count(matmul));
        wanted.min(matmul.k() / MIN_SPLIT).max(1)
    }

    /// Estimates the time that the busiest compute unit takes, in multiplications.
    fn cost(self, matmul: &Matmul, units: usize, splits: usize) -> f64 {
        let rounds = (self.count(matmul) * splits).div_ceil(units);
        let elements = (rounds * self.size[0] * self.size[1]) as f64;
        let k = matmul.k().div_ceil(splits) as f64;
        // With few work-items, a compute unit cannot hide the latency of memory.
        let busy_share = ((rounds * self.group()) as f64 / BUSY_ITEMS as f64).min(1.0).sqrt();
        let cost = elements * (k + ELEMENT_COST) * 100.0 / self.speed as f64 / busy_share;
        if splits == 1 {
            return cost;
        }
        cost + LAUNCH_COST + SUM_SPLIT_COST * (splits * matmul.tiles(1, 1)) as f64 / units as f64
    }
}

/// Returns the tile and the number of splits with the lowest estimated cost.
fn choose(
    launcher: &Launcher,
    template: &'static Template,
    matmul: &Matmul,
) -> (TileConfig, usize) {
    let units = launcher.compiler.grid.units;
    let is_tuned = launcher.compiler.has_ptx_for(template);
    let tuned = match matrix::sum_type(matmul.left.dtype) {
        DType::Float if is_tuned => NVIDIA_FLOAT,
        DType::Double if is_tuned => NVIDIA_DOUBLE,
        _ => &[],
    };
    let small = (matrix::sum_type(matmul.left.dtype) == DType::Float).then_some(&SLICED);
    let choices = tuned.iter().chain(PORTABLE).chain(small);
    choices
        .flat_map(|tile| [(*tile, 1), (*tile, tile.splits_to_fill(matmul, units))])
        .min_by_key(|(tile, splits)| tile.cost(matmul, units, *splits) as u64)
        .unwrap_or((PORTABLE[0], 1))
}

/// Enqueues the product. With `windows`, the right operand is the implicit matrix of `conv2d`.
pub fn run(launcher: &Launcher, matmul: Matmul, windows: Option<Windows>) -> Result<()> {
    let (template, name) =
        if windows.is_some() { (&TILES_CONV2D, "array_conv2d") } else { (&TILES, "array_product") };
    let (tile, splits) = choose(launcher, template, &matmul);
    matmul.with_split_k(launcher, splits, MAX_TILE_TERMS, |launch| {
        let Matmul { left, right, out, .. } = launch.matmul;
        let is_vec4_aligned = left.is_vec4_aligned()
            && out.is_vec4_aligned()
            && (windows.is_some() || right.is_vec4_aligned());
        let sums = matrix::sum_type(left.dtype);
        let mut key = launch.key_for_k_tiles(template, name);
        windows.inspect(|windows| windows.define(&mut key));
        key.group = Some(tile.group());
        key.registers =
            (sums == DType::Float && tile.per_item == [8, 8]).then_some(FLOAT_REGISTERS);
        key.define_number("TILE_ROWS", tile.size[0]);
        key.define_number("TILE_COLUMNS", tile.size[1]);
        key.define_number("TILE_K", tile.k_bytes / sums.size());
        key.define_number("WANTED_COLUMNS", tile.per_item[1]);
        key.define_number("WANTED_SLICES", tile.slices);
        key.define_number("RUN", if is_vec4_aligned { 4 } else { 1 });
        let compiled = launcher.compiler.compile(key)?;
        let mut args = launch.args();
        windows.inspect(|windows| windows.bind(&mut args));
        let work = tile.size[0] * tile.size[1] * launch.split;
        launcher.run_in_slices(
            &compiled,
            tile.count(&matmul) * launch.splits(),
            (work, sums),
            &args,
        )
    })
}
