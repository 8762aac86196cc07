//! Products with a vector, and of small matrices: `kernels/algebra/product_direct.cl`.

use crate::compute::codegen::recipe::Template;
use crate::compute::exec::engine::{Engine, int_arg, long_arg};
use crate::compute::ops::matrix;
use crate::compute::ops::product::launch::{LANE_TERMS, Product};
use crate::vm::base::Result;

/// A matrix of so few elements would leave most of any tile empty.
const FEW_ELEMENTS: usize = 64;
/// The rows in a unit of work, in the CPU shape and in the GPU shape.
const CPU_ROWS: usize = 1024;
const GPU_ROWS: usize = 4;
/// The lanes of a long depth. A GPU's then read whole cache lines along either axis.
const LANES: usize = 16;
/// Each multiplication reads memory, and so takes as long as this many in a tile.
const READ_WORK: usize = 16;
/// What a lane takes of a depth, if there is so much.
const LANE_DEPTH: usize = 16;

pub fn suits(engine: &Engine, product: &Product) -> bool {
    let [_, _, rows, columns] = product.out.lengths();
    let narrow_side = rows.min(columns);
    let is_thin_for_gpu = narrow_side <= 2 || narrow_side * product.depth() <= FEW_ELEMENTS / 2;
    narrow_side == 1 || rows * columns <= FEW_ELEMENTS || (is_thin_for_gpu && !engine.is_serial())
}

pub fn run(engine: &Engine, product: Product) -> Result<()> {
    let is_wide = product.out.columns.length > product.out.rows.length;
    let product = if is_wide { product.transposed() } else { product };
    if engine.is_serial() { run_serial(engine, product) } else { run_in_lanes(engine, product) }
}

fn run_serial(engine: &Engine, product: Product) -> Result<()> {
    let grid = engine.compiler.grid;
    let units = product.tiles(CPU_ROWS, 1);
    let lanes = if product.depth() < 2 * LANES { 1 } else { LANES };
    let groups = grid.groups_to_fill(product.tiles(1, 1).saturating_mul(product.depth()));
    // Long rows stream from memory best, so the depth is cut only to give each core some work.
    let shares = (groups.min(grid.units) / units).min(product.depth() / (LANES * LANE_DEPTH));
    product.in_shares(engine, shares, lanes * LANE_TERMS, |launch| {
        let mut recipe = launch.recipe(Template::ProductDirectCpu, "array_product_direct");
        recipe.define_number("UNIT_ROWS", CPU_ROWS);
        let built = engine.compiler.built(recipe)?;
        let units = units * launch.shares();
        let mut args = launch.args();
        args.extend([long_arg(units), int_arg(lanes)]);
        engine.run(&built, "", groups.min(units), &args)
    })
}

fn run_in_lanes(engine: &Engine, product: Product) -> Result<()> {
    let grid = engine.compiler.grid;
    let units = product.tiles(GPU_ROWS, 1);
    let most_lanes = (grid.group / units).max(LANES);
    let lanes: usize = 1 << (product.depth() / LANE_DEPTH).clamp(1, most_lanes).ilog2();
    let shares = (grid.groups_to_fill(usize::MAX) * grid.group / (units * lanes))
        .min(product.depth() / (2 * lanes * LANE_DEPTH));
    product.in_shares(engine, shares, lanes * LANE_TERMS, |launch| {
        let left = launch.product.left;
        let mut recipe = launch.recipe(Template::ProductDirectGpu, "array_product_direct");
        recipe.define_number("UNIT_ROWS", GPU_ROWS);
        recipe.define_number("RUN", if left.is_in_fours() { 4 } else { 1 });
        recipe.define_flag("LEFT_IS_DEEP", left.is_row_major());
        let built = engine.compiler.built(recipe)?;
        let lanes = lanes.min(built.grid.group);
        let units = units * launch.shares();
        let mut args = launch.args();
        args.extend([long_arg(units), int_arg(lanes)]);
        let slots = built.grid.group / lanes;
        let work = slots * GPU_ROWS * launch.share.min(product.depth()) * READ_WORK;
        engine.run_in_slices(
            &built,
            units.div_ceil(slots),
            (work, matrix::sum_type(left.scalar)),
            &args,
        )
    })
}
