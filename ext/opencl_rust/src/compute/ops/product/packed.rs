//! The product for CPUs: `kernels/algebra/product_packed.cl`.

use crate::cl::base::scalar::Scalar;
use crate::compute::codegen::recipe::Template;
use crate::compute::exec::dense::Dense;
use crate::compute::exec::engine::{Engine, long_arg};
use crate::compute::ops::matrix;
use crate::compute::ops::product::launch::{LANE_TERMS, Product};
use crate::tables::constants::CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT;
use crate::vm::base::Result;

/// A multiple of the kernel's `STRIP_ROWS`.
const TILE_ROWS: usize = 132;
/// The bytes in a row of a tile's sums, and in one of a slab. Both fit a core's second cache together.
const ROW_BYTES: usize = 2048;
const SLAB_BYTES: usize = 1024;
/// The vectors in a line of the right operand's strip.
const STRIP_VECTORS: usize = 2;
/// Each work-group has scratch memory, so there are only enough to even out their ends.
const GROUPS_FOR_EACH_CORE: usize = 2;
/// So many multiplications are worth another thread's start.
const LEAST_WORK: usize = 1 << 20;

pub fn run(engine: &Engine, product: Product) -> Result<()> {
    let number = matrix::sum_type(product.left.scalar);
    let floats = engine.queue.device.fact::<u32>(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT) as usize;
    let vector_bytes = 4 * floats.clamp(4, 16).next_power_of_two();
    let columns = ROW_BYTES / number.size();
    let strip_bytes = SLAB_BYTES / number.part().size() * STRIP_VECTORS * vector_bytes;
    let scratch_bytes = TILE_ROWS * (ROW_BYTES + SLAB_BYTES) + strip_bytes;

    let tiles = product.tiles(TILE_ROWS, columns);
    let work = product.tiles(1, 1).saturating_mul(product.depth());
    let groups = (work / LEAST_WORK).clamp(1, GROUPS_FOR_EACH_CORE * engine.compiler.grid.units);
    let slab_depth = SLAB_BYTES / number.size();
    let shares = (groups / tiles).min(product.depth() / slab_depth);
    product.in_shares(engine, shares, slab_depth * LANE_TERMS, |launch| {
        let mut recipe = launch.recipe(Template::ProductPacked, "array_product");
        recipe.define_number("TILE_ROWS", TILE_ROWS);
        recipe.define_number("TILE_COLUMNS", columns);
        recipe.define_number("TILE_DEPTH", slab_depth);
        recipe.define_number("STRIP_VECTORS", STRIP_VECTORS);
        recipe.define_number("LANES", vector_bytes / number.part().size());
        let built = engine.compiler.built(recipe)?;
        let tiles = tiles * launch.shares();
        let groups = groups.min(tiles);
        let scratch = Dense::new(engine, &[groups, scratch_bytes], Scalar::UChar)?;
        let mut args = launch.args();
        args.extend([scratch.arg(), long_arg(tiles)]);
        engine.run(&built, "", groups, &args)
    })
}
