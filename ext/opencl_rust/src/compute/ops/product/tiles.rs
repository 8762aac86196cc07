//! The product for GPUs, and the sizes of its tiles: `kernels/algebra/product_tiles.cl`.

use crate::cl::base::scalar::Scalar;
use crate::compute::codegen::recipe::Template;
use crate::compute::exec::engine::Engine;
use crate::compute::ops::matrix;
use crate::compute::ops::product::launch::{Product, TILE_TERMS};
use crate::vm::base::Result;

#[derive(Clone, Copy)]
struct Tile {
    /// The rows and columns of a work-group.
    size: [usize; 2],
    /// The rows and columns of a work-item, in multiples of 4.
    own: [usize; 2],
    /// The bytes of a slab along the depth.
    slab_bytes: usize,
    /// Its speed on a large product, against the others of its table.
    speed: usize,
}

const fn tile(size: [usize; 2], own: [usize; 2], slab_bytes: usize, speed: usize) -> Tile {
    Tile { size, own, slab_bytes, speed }
}

/// Any device runs these: none takes more than 20 KiB of local memory.
const PORTABLE: &[Tile] = &[
    tile([64, 64], [4, 4], 64, 55),
    tile([32, 32], [4, 4], 64, 45),
    tile([128, 16], [4, 4], 64, 40),
    tile([16, 128], [4, 4], 64, 40),
];

/// What NVIDIA's GPUs have besides, for floats. Their work-items are held to `FLOAT_REGISTERS`.
const NVIDIA_FLOAT: &[Tile] = &[tile([128, 128], [8, 8], 32, 100), tile([64, 64], [8, 8], 32, 80)];
/// The same for doubles.
const NVIDIA_DOUBLE: &[Tile] = &[tile([128, 128], [8, 8], 64, 95)];

/// With so few, two work-groups of 256 share a compute unit, and each works while the other waits.
const FLOAT_REGISTERS: usize = 128;

/// The work-items that keep a compute unit busy.
const BUSY_ITEMS: usize = 512;
/// The depth that is worth a share of its own.
const LEAST_SHARE: usize = 128;
/// Costs, in multiplications of one compute unit: of starting and storing an element, of adding up one share of it,
/// and of one more launch.
const ELEMENT_COST: f64 = 32.0;
const JOIN_COST: f64 = 70.0;
const LAUNCH_COST: f64 = 500_000.0;

impl Tile {
    fn group(self) -> usize {
        (self.size[0] / self.own[0]) * (self.size[1] / self.own[1])
    }

    fn count(self, product: &Product) -> usize {
        product.tiles(self.size[0], self.size[1])
    }

    /// The shares that would keep all compute units busy.
    fn shares_to_fill(self, product: &Product, units: usize) -> usize {
        let wanted = units * BUSY_ITEMS / (self.group() * self.count(product));
        wanted.min(product.depth() / LEAST_SHARE).max(1)
    }

    /// How long the busiest compute unit takes.
    fn cost(self, product: &Product, units: usize, shares: usize) -> f64 {
        let rounds = (self.count(product) * shares).div_ceil(units);
        let elements = (rounds * self.size[0] * self.size[1]) as f64;
        let depth = product.depth().div_ceil(shares) as f64;
        // With few work-items, a unit waits for memory.
        let busy_share = ((rounds * self.group()) as f64 / BUSY_ITEMS as f64).min(1.0).sqrt();
        let cost = elements * (depth + ELEMENT_COST) * 100.0 / self.speed as f64 / busy_share;
        if shares == 1 {
            return cost;
        }
        cost + LAUNCH_COST + JOIN_COST * (shares * product.tiles(1, 1)) as f64 / units as f64
    }
}

/// The tile and the number of shares that should be quickest.
fn choose(engine: &Engine, product: &Product) -> (Tile, usize) {
    let units = engine.compiler.grid.units;
    let is_tuned = engine.compiler.has_ptx_for(Template::ProductTiles);
    let own = match matrix::sum_type(product.left.scalar) {
        Scalar::Float if is_tuned => NVIDIA_FLOAT,
        Scalar::Double if is_tuned => NVIDIA_DOUBLE,
        _ => &[],
    };
    let choices = own.iter().chain(PORTABLE);
    choices
        .flat_map(|tile| [(*tile, 1), (*tile, tile.shares_to_fill(product, units))])
        .min_by_key(|(tile, shares)| tile.cost(product, units, *shares) as u64)
        .unwrap_or((PORTABLE[0], 1))
}

pub fn run(engine: &Engine, product: Product) -> Result<()> {
    let (tile, shares) = choose(engine, &product);
    product.in_shares(engine, shares, TILE_TERMS, |launch| {
        let Product { left, right, out, .. } = launch.product;
        let is_in_fours = [left, right, out].iter().all(|matrix| matrix.is_in_fours());
        let sums = matrix::sum_type(left.scalar);
        let mut recipe = launch.recipe_for_slabs(Template::ProductTiles, "array_product");
        recipe.group = Some(tile.group());
        recipe.registers = (sums == Scalar::Float && tile.own == [8, 8]).then_some(FLOAT_REGISTERS);
        recipe.define_number("TILE_ROWS", tile.size[0]);
        recipe.define_number("TILE_COLUMNS", tile.size[1]);
        recipe.define_number("TILE_DEPTH", tile.slab_bytes / sums.size());
        recipe.define_number("WANTED_COLUMNS", tile.own[1]);
        recipe.define_number("RUN", if is_in_fours { 4 } else { 1 });
        let built = engine.compiler.built(recipe)?;
        let work = tile.size[0] * tile.size[1] * launch.share;
        engine.run_in_slices(
            &built,
            tile.count(&product) * launch.shares(),
            (work, sums),
            &launch.args(),
        )
    })
}
