//! The product of halves on NVIDIA's tensor cores: `kernels/algebra/product_tensor.cl`.

use crate::cl::base::scalar::Scalar;
use crate::compute::codegen::recipe::Template;
use crate::compute::exec::engine::Engine;
use crate::compute::ops::matrix::{Axis, Matrix};
use crate::compute::ops::padded::{ALIGNMENT, Padded};
use crate::compute::ops::product::launch::{Product, TILE_TERMS};
use crate::vm::base::Result;

/// The work-items of a warp.
const WARP: usize = 32;
/// The rows and columns of a work-group's tile, and of a warp's.
const TILE_SIDE: usize = 128;
const WARP_SIDE: usize = 64;
/// The slabs in local memory take 32 KiB. The driver allows less than 48.
const TILE_DEPTH: usize = 32;
const STAGES: usize = 2;
/// Tensor cores are at least so many times as quick as the lanes beside them.
const SPEED: usize = 4;
/// The depth that is worth a share of its own.
const LEAST_SHARE: usize = 1024;

pub fn suits(engine: &Engine, product: &Product) -> bool {
    engine.compiler.has_tensor_cores
        && product.left.scalar == Scalar::Half
        && engine.compiler.has_ptx_for(Template::ProductTensor)
}

pub fn run(engine: &Engine, product: Product) -> Result<()> {
    let left_copy = aligned_copy(engine, product.left)?;
    let right_copy = aligned_copy(engine, product.right)?;
    let product = Product {
        left: in_place_of(product.left, left_copy.as_ref()),
        right: in_place_of(product.right, right_copy.as_ref()),
        ..product
    };
    let tiles = product.tiles(TILE_SIDE, TILE_SIDE);
    let shares = (engine.compiler.grid.units / tiles).min(product.depth() / LEAST_SHARE);
    product.in_shares(engine, shares, TILE_TERMS, |launch| {
        let mut recipe = launch.recipe_for_slabs(Template::ProductTensor, "array_product_tensor");
        recipe.group = Some(WARP * (TILE_SIDE / WARP_SIDE).pow(2));
        recipe.define_number("TILE_ROWS", TILE_SIDE);
        recipe.define_number("TILE_COLUMNS", TILE_SIDE);
        recipe.define_number("TILE_DEPTH", TILE_DEPTH);
        recipe.define_number("WARP_ROWS", WARP_SIDE);
        recipe.define_number("WARP_COLUMNS", WARP_SIDE);
        recipe.define_number("STAGES", STAGES);
        let built = engine.compiler.built(recipe)?;
        let work = TILE_SIDE * TILE_SIDE * launch.share / SPEED;
        engine.run_in_slices(&built, tiles * launch.shares(), (work, Scalar::Half), &launch.args())
    })
}

/// A copy whose lines begin at whole pieces of eight, unless those of `side` do. It takes far less time than the tensor cores
/// save.
fn aligned_copy(engine: &Engine, side: Matrix) -> Result<Option<Padded>> {
    if side.has_aligned_lines(ALIGNMENT) {
        return Ok(None);
    }
    // A matrix that serves a whole batch is copied once.
    let once = |axis: Axis| if axis.stride == 0 { Axis::SINGLE } else { axis };
    let source = Matrix { outer: once(side.outer), inner: once(side.inner), ..side };
    let copy = Padded::by_rows(engine, source.lengths(), side.scalar)?;
    copy.fill(engine, &copy.matrix().layout(), source.term())?;
    Ok(Some(copy))
}

/// The matrices of `copy` if there is one, with the batch of `side`.
fn in_place_of<'a>(side: Matrix<'a>, copy: Option<&'a Padded>) -> Matrix<'a> {
    let Some(copy) = copy.map(Padded::matrix) else { return side };
    let stretched = |own: Axis, wanted: Axis| if wanted.stride == 0 { wanted } else { own };
    Matrix {
        outer: stretched(copy.outer, side.outer),
        inner: stretched(copy.inner, side.inner),
        ..copy
    }
}
