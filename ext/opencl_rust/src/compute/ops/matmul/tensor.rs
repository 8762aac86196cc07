//! The product of halves or doubles on NVIDIA's tensor cores: `tensor.cl`.

use crate::compute::codegen::template;
use crate::compute::error::Result;
use crate::compute::model::DType;
use crate::compute::ops::matmul::launch::{MATMUL, Matmul, TILE_TERMS};
use crate::compute::ops::matrix::padded::Pitched;
use crate::compute::ops::matrix::{Axis, Matrix};
use crate::compute::programs::{Buffer, Launcher, Lowered, map};

template!(TENSOR = "tensor.cl"; includes: &[&MATMUL], is_shaped_by_ptx: true);

/// The work-items of a warp.
const WARP: usize = 32;
/// The bytes that one copy moves.
const PIECE_BYTES: usize = 16;
/// On halves, tensor cores are at least so many times as quick as the lanes beside them.
const HALF_SPEED: usize = 4;
/// K that is worth a split of its own.
const MIN_SPLIT: usize = 1024;

/// Its stages take less than the 48 KiB of local memory that the driver allows, and hold its results as halves.
#[derive(Clone, Copy)]
struct Tile {
    /// The rows and columns of a work-group, and of a warp.
    size: [usize; 2],
    warp: [usize; 2],
    /// The depth of a K-tile, and how many of those local memory holds.
    k: usize,
    stages: usize,
}

const LARGE_HALF: Tile = Tile { size: [128, 128], warp: [64, 64], k: 32, stages: 2 };
/// For a short K, where much of the time goes to writing results. More of these fit a compute unit.
const SHALLOW_HALF: Tile = Tile { size: [128, 64], warp: [64, 32], k: 32, stages: 3 };
const SMALL_HALF: Tile = Tile { size: [64, 64], warp: [32, 32], k: 32, stages: 4 };
/// For a few rows or columns, where all the time goes to reading the other side.
const FLAT_HALF: Tile = Tile { size: [16, 32], warp: [16, 16], k: 128, stages: 3 };
const TALL_HALF: Tile = Tile { size: [32, 16], ..FLAT_HALF };
const DOUBLE: Tile = Tile { size: [64, 64], warp: [32, 32], k: 16, stages: 2 };

impl Tile {
    fn of(matmul: &Matmul, units: usize) -> Self {
        let [.., rows, columns] = matmul.out.lengths();
        match matmul.left.dtype {
            DType::Double => DOUBLE,
            _ if rows <= FLAT_HALF.size[0] => FLAT_HALF,
            _ if columns <= TALL_HALF.size[1] => TALL_HALF,
            _ if rows.min(columns) <= SMALL_HALF.size[0] || LARGE_HALF.count(matmul) < units => {
                SMALL_HALF
            }
            _ if matmul.k() < MIN_SPLIT => SHALLOW_HALF,
            _ => LARGE_HALF,
        }
    }

    fn count(self, matmul: &Matmul) -> usize {
        matmul.tiles(self.size[0], self.size[1])
    }
}

pub fn suits(launcher: &Launcher, matmul: &Matmul) -> bool {
    let [.., rows, columns] = matmul.out.lengths();
    let fills_a_tile = 2 * rows.min(columns) >= DOUBLE.size[0];
    launcher.compiler.has_tensor_cores
        && (matmul.left.dtype == DType::Half
            || (matmul.left.dtype == DType::Double && fills_a_tile))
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
    let units = launcher.compiler.grid.units;
    let tile = Tile::of(&matmul, units);
    let tiles = tile.count(&matmul);
    let splits = (units / tiles).min(matmul.k() / MIN_SPLIT);
    matmul.in_splits(launcher, splits, TILE_TERMS, |launch| {
        let Tile { size: [rows, columns], warp, k, stages } = tile;
        let mut key = launch.key_for_k_tiles(&TENSOR, "array_product_tensor");
        key.group = Some(WARP * (rows / warp[0]) * (columns / warp[1]));
        key.define_number("TILE_ROWS", rows);
        key.define_number("TILE_COLUMNS", columns);
        key.define_number("TILE_K", k);
        key.define_number("WARP_ROWS", warp[0]);
        key.define_number("WARP_COLUMNS", warp[1]);
        key.define_number("STAGES", stages);
        let compiled = launcher.compiler.compile(key)?;
        let dtype = matmul.left.dtype;
        let work =
            rows * columns * launch.split / if dtype == DType::Half { HALF_SPEED } else { 1 };
        launcher.run_in_slices(&compiled, tiles * launch.splits(), (work, dtype), &launch.args())
    })
}

/// A copy whose lines begin at whole pieces, unless those of `side` do. It takes far less time than the tensor cores
/// save.
fn aligned_copy(launcher: &Launcher, side: Matrix) -> Result<Option<(Buffer, Pitched)>> {
    if side.has_aligned_lines(PIECE_BYTES / side.dtype.size()) {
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
