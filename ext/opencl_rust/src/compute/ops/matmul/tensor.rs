//! The product of halves on NVIDIA's tensor cores: `tensor.cl`.

use crate::compute::codegen::template;
use crate::compute::exec::Engine;
use crate::compute::ops::matmul::dtype::DType;
use crate::compute::ops::matmul::launch::{Matmul, TILE_TERMS};
use crate::compute::ops::matrix::padded::{ALIGNMENT, Padded};
use crate::compute::ops::matrix::{Axis, Matrix};
use crate::vm::Result;

template!(TENSOR = "../matrix/number.cl", "matmul.cl", "tensor.cl"; is_shaped_by_ptx: true);

/// The work-items of a warp.
const WARP: usize = 32;
/// The rows and columns of a work-group's tile, and of a warp's.
const TILE_SIDE: usize = 128;
const WARP_SIDE: usize = 64;
/// The slabs in local memory take 32 KiB. The driver allows less than 48.
const TILE_K: usize = 32;
const STAGES: usize = 2;
/// Tensor cores are at least so many times as quick as the lanes beside them.
const SPEED: usize = 4;
/// K that is worth a split of its own.
const LEAST_SPLIT: usize = 1024;

pub fn suits(engine: &Engine, matmul: &Matmul) -> bool {
    engine.compiler.has_tensor_cores
        && matmul.left.dtype == DType::Half
        && engine.compiler.has_ptx_for(&TENSOR)
}

pub fn run(engine: &Engine, matmul: Matmul) -> Result<()> {
    let left_copy = aligned_copy(engine, matmul.left)?;
    let right_copy = aligned_copy(engine, matmul.right)?;
    let matmul = Matmul {
        left: in_place_of(matmul.left, left_copy.as_ref()),
        right: in_place_of(matmul.right, right_copy.as_ref()),
        ..matmul
    };
    let tiles = matmul.tiles(TILE_SIDE, TILE_SIDE);
    let splits = (engine.compiler.grid.units / tiles).min(matmul.k() / LEAST_SPLIT);
    matmul.in_splits(engine, splits, TILE_TERMS, |launch| {
        let mut key = launch.key_for_slabs(&TENSOR, "array_product_tensor");
        key.group = Some(WARP * (TILE_SIDE / WARP_SIDE).pow(2));
        key.define_number("TILE_ROWS", TILE_SIDE);
        key.define_number("TILE_COLUMNS", TILE_SIDE);
        key.define_number("TILE_K", TILE_K);
        key.define_number("WARP_ROWS", WARP_SIDE);
        key.define_number("WARP_COLUMNS", WARP_SIDE);
        key.define_number("STAGES", STAGES);
        let compiled = engine.compiler.compile(key)?;
        let work = TILE_SIDE * TILE_SIDE * launch.split / SPEED;
        engine.run_in_slices(
            &compiled,
            tiles * launch.splits(),
            (work, DType::Half),
            &launch.args(),
        )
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
    let copy = Padded::by_rows(engine, source.lengths(), side.dtype)?;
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
