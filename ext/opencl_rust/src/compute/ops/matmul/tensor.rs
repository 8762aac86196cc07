//! The product of halves on NVIDIA's tensor cores: `tensor.cl`.

use crate::compute::codegen::template;
use crate::compute::error::Result;
use crate::compute::model::DType;
use crate::compute::ops::matmul::launch::{Matmul, TILE_TERMS};
use crate::compute::ops::matrix::padded::{ALIGNMENT, Pitched};
use crate::compute::ops::matrix::{Axis, Matrix};
use crate::compute::programs::{Buffer, Launcher, Lowered, map};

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

pub fn suits(launcher: &Launcher, matmul: &Matmul) -> bool {
    launcher.compiler.has_tensor_cores
        && matmul.left.dtype == DType::Half
        && launcher.compiler.has_ptx_for(&TENSOR)
}

pub fn run(launcher: &Launcher, matmul: Matmul) -> Result<()> {
    let left_copy = aligned_copy(launcher, matmul.left)?;
    let right_copy = aligned_copy(launcher, matmul.right)?;
    let matmul = Matmul {
        left: in_place_of(matmul.left, left_copy.as_ref()),
        right: in_place_of(matmul.right, right_copy.as_ref()),
        ..matmul
    };
    let tiles = matmul.tiles(TILE_SIDE, TILE_SIDE);
    let splits = (launcher.compiler.grid.units / tiles).min(matmul.k() / LEAST_SPLIT);
    matmul.in_splits(launcher, splits, TILE_TERMS, |launch| {
        let mut key = launch.key_for_slabs(&TENSOR, "array_product_tensor");
        key.group = Some(WARP * (TILE_SIDE / WARP_SIDE).pow(2));
        key.define_number("TILE_ROWS", TILE_SIDE);
        key.define_number("TILE_COLUMNS", TILE_SIDE);
        key.define_number("TILE_K", TILE_K);
        key.define_number("WARP_ROWS", WARP_SIDE);
        key.define_number("WARP_COLUMNS", WARP_SIDE);
        key.define_number("STAGES", STAGES);
        let compiled = launcher.compiler.compile(key)?;
        let work = TILE_SIDE * TILE_SIDE * launch.split / SPEED;
        launcher.run_in_slices(
            &compiled,
            tiles * launch.splits(),
            (work, DType::Half),
            &launch.args(),
        )
    })
}

/// A copy whose lines begin at whole pieces of eight, unless those of `side` do. It takes far less time than the tensor cores
/// save.
fn aligned_copy(launcher: &Launcher, side: Matrix) -> Result<Option<(Buffer, Pitched)>> {
    if side.has_aligned_lines(ALIGNMENT) {
        return Ok(None);
    }
    // A matrix that serves a whole batch is copied once.
    let once = |axis: Axis| if axis.stride == 0 { Axis::SINGLE } else { axis };
    let source = Matrix { outer: once(side.outer), inner: once(side.inner), ..side };
    let lines = Pitched::new(source.lengths());
    let buffer = launcher.scratch(&lines.shape(), side.dtype)?;
    let mut copying = Lowered::reading(source.buffer.arg(), &source.layout(), side.dtype);
    copying.write_to(buffer.arg(), &lines.matrix(buffer.as_ref(), side.dtype).layout(), side.dtype);
    map::run(launcher, copying, "")?;
    Ok(Some((buffer, lines)))
}

/// The matrices of `copy` if there is one, with the batch of `side`.
fn in_place_of<'a>(side: Matrix<'a>, copy: Option<&'a (Buffer, Pitched)>) -> Matrix<'a> {
    let Some((buffer, lines)) = copy else { return side };
    let copy = lines.matrix(buffer.as_ref(), side.dtype);
    let stretched = |own: Axis, wanted: Axis| if wanted.stride == 0 { wanted } else { own };
    Matrix {
        outer: stretched(copy.outer, side.outer),
        inner: stretched(copy.inner, side.inner),
        ..copy
    }
}
