//! The product for GPUs, and the sizes of its tiles: `tiles.cl`.

use crate::compute::codegen::{Template, template};
use crate::compute::error::Result;
use crate::compute::model::DType;
use crate::compute::ops::matmul::launch::{MATMUL, Matmul, TILE_TERMS};
use crate::compute::ops::matmul::windows::{WINDOWS, Windows};
use crate::compute::ops::matrix;
use crate::compute::programs::Launcher;

template!(TILES = "tiles.cl"; includes: &[&MATMUL], is_shaped_by_ptx: true);
template!(OF_WINDOWS = "tiles.cl"; includes: &[&WINDOWS], is_shaped_by_ptx: true);

#[derive(Clone, Copy)]
struct Tile {
    /// The rows and columns of a work-group.
    size: [usize; 2],
    /// The rows and columns of a work-item, in multiples of 4.
    own: [usize; 2],
    /// The bytes of one line of a K-tile.
    k_bytes: usize,
    /// Its speed on a large product, against the others of its table.
    speed: usize,
    /// The split-K slices of work-items that share each K-tile, each with a whole tile of sums.
    slices: usize,
}

const fn tile(size: [usize; 2], own: [usize; 2], k_bytes: usize, speed: usize) -> Tile {
    Tile { size, own, k_bytes, speed, slices: 1 }
}

/// Any device runs these: none takes more than 20 KiB of local memory.
const PORTABLE: &[Tile] = &[
    tile([64, 64], [4, 4], 64, 55),
    tile([32, 32], [4, 4], 64, 45),
    tile([128, 16], [4, 4], 64, 40),
    tile([16, 128], [4, 4], 64, 40),
];

/// For floats, where other tiles would be too few. It spares most small products the launch that joins splits.
const SLICED: Tile = Tile { slices: 16, ..tile([16, 16], [4, 4], 256, 25) };

/// What NVIDIA's GPUs have besides, for floats. Their work-items are held to `FLOAT_REGISTERS`.
const NVIDIA_FLOAT: &[Tile] = &[tile([128, 128], [8, 8], 32, 100), tile([64, 64], [8, 8], 32, 80)];
/// The same for doubles.
const NVIDIA_DOUBLE: &[Tile] = &[tile([128, 128], [8, 8], 64, 95)];

/// With so few, two work-groups of 256 share a compute unit, and each works while the other waits.
const FLOAT_REGISTERS: usize = 128;

/// The work-items that keep a compute unit busy.
const BUSY_ITEMS: usize = 512;
/// K that is worth a split of its own.
const MIN_SPLIT: usize = 128;
/// Costs, in multiplications of one compute unit: of starting and storing an element, of adding up one split of it,
/// and of one more launch.
const ELEMENT_COST: f64 = 32.0;
const JOIN_COST: f64 = 70.0;
const LAUNCH_COST: f64 = 1_000_000.0;

impl Tile {
    fn group(self) -> usize {
        (self.size[0] / self.own[0]) * (self.size[1] / self.own[1]) * self.slices
    }

    fn count(self, matmul: &Matmul) -> usize {
        matmul.tiles(self.size[0], self.size[1])
    }

    /// The splits that would keep all compute units busy.
    fn splits_to_fill(self, matmul: &Matmul, units: usize) -> usize {
        let wanted = units * BUSY_ITEMS / (self.group() * self.count(matmul));
        wanted.min(matmul.k() / MIN_SPLIT).max(1)
    }

    /// How long the busiest compute unit takes.
    fn cost(self, matmul: &Matmul, units: usize, splits: usize) -> f64 {
        let rounds = (self.count(matmul) * splits).div_ceil(units);
        let elements = (rounds * self.size[0] * self.size[1]) as f64;
        let k = matmul.k().div_ceil(splits) as f64;
        // With few work-items, a unit waits for memory.
        let busy_share = ((rounds * self.group()) as f64 / BUSY_ITEMS as f64).min(1.0).sqrt();
        let cost = elements * (k + ELEMENT_COST) * 100.0 / self.speed as f64 / busy_share;
        if splits == 1 {
            return cost;
        }
        cost + LAUNCH_COST + JOIN_COST * (splits * matmul.tiles(1, 1)) as f64 / units as f64
    }
}

/// The tile and the number of splits that should be quickest.
fn choose(launcher: &Launcher, template: &'static Template, matmul: &Matmul) -> (Tile, usize) {
    let units = launcher.compiler.grid.units;
    let is_tuned = launcher.compiler.has_ptx_for(template);
    let own = match matrix::sum_type(matmul.left.dtype) {
        DType::Float if is_tuned => NVIDIA_FLOAT,
        DType::Double if is_tuned => NVIDIA_DOUBLE,
        _ => &[],
    };
    let small = (matrix::sum_type(matmul.left.dtype) == DType::Float).then_some(&SLICED);
    let choices = own.iter().chain(PORTABLE).chain(small);
    choices
        .flat_map(|tile| [(*tile, 1), (*tile, tile.splits_to_fill(matmul, units))])
        .min_by_key(|(tile, splits)| tile.cost(matmul, units, *splits) as u64)
        .unwrap_or((PORTABLE[0], 1))
}

pub fn run(launcher: &Launcher, matmul: Matmul, windows: Option<Windows>) -> Result<()> {
    let (template, name) =
        if windows.is_some() { (&OF_WINDOWS, "array_conv2d") } else { (&TILES, "array_product") };
    let (tile, splits) = choose(launcher, template, &matmul);
    matmul.in_splits(launcher, splits, TILE_TERMS, |launch| {
        let Matmul { left, right, out, .. } = launch.matmul;
        let is_in_fours =
            left.is_in_fours() && out.is_in_fours() && (windows.is_some() || right.is_in_fours());
        let sums = matrix::sum_type(left.dtype);
        let mut key = launch.key_for_k_tiles(template, name);
        windows.inspect(|windows| windows.define(&mut key));
        key.group = Some(tile.group());
        key.registers = (sums == DType::Float && tile.own == [8, 8]).then_some(FLOAT_REGISTERS);
        key.define_number("TILE_ROWS", tile.size[0]);
        key.define_number("TILE_COLUMNS", tile.size[1]);
        key.define_number("TILE_K", tile.k_bytes / sums.size());
        key.define_number("WANTED_COLUMNS", tile.own[1]);
        key.define_number("WANTED_SLICES", tile.slices);
        key.define_number("RUN", if is_in_fours { 4 } else { 1 });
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
