//! The product of halves or doubles on NVIDIA's tensor cores: `tensor.cl`.

use crate::compute::codegen::template;
use crate::compute::error::Result;
use crate::compute::model::DType;
use crate::compute::ops::matmul::launch::{MATMUL, MAX_TILE_TERMS, Matmul};
use crate::compute::ops::matrix::padded::PitchedLayout;
use crate::compute::ops::matrix::{Matrix, MatrixAxis};
use crate::compute::programs::{BufferRef, Launcher, Lowered, map};

template!(TENSOR = "tensor.cl"; includes: &[&MATMUL], has_ptx_only_sizes: true);

/// The number of work-items in a warp.
const WARP: usize = 32;
/// The bytes that one asynchronous copy moves.
const PIECE_BYTES: usize = 16;
/// On halves, the tensor cores are at least this many times as quick as the ordinary cores.
const HALF_SPEEDUP: usize = 4;
/// The least length of K that is worth a split of its own.
const MIN_SPLIT: usize = 1024;

/// The tile sizes of one build of the kernel. The stages must take less than the 48 KiB of local memory that the driver
/// allows, and be large enough to hold the tile's results as halves.
#[derive(Clone, Copy)]
struct TensorTile {
    /// The rows and columns of the result that a work-group computes.
    size: [usize; 2],
    /// The rows and columns that a warp computes.
    warp: [usize; 2],
    /// The length of K in a K-tile.
    k: usize,
    /// The number of K-tiles of each operand that local memory holds.
    stages: usize,
}

const LARGE_HALF: TensorTile = TensorTile { size: [128, 128], warp: [64, 64], k: 32, stages: 2 };
/// For a short K, where much of the time goes to writing results. More of these tiles fit a compute unit.
const SHALLOW_HALF: TensorTile = TensorTile { size: [128, 64], warp: [64, 32], k: 32, stages: 3 };
const SMALL_HALF: TensorTile = TensorTile { size: [64, 64], warp: [32, 32], k: 32, stages: 4 };
/// For a few rows or columns, where all the time goes to reading the other operand.
const FLAT_HALF: TensorTile = TensorTile { size: [16, 32], warp: [16, 16], k: 128, stages: 3 };
const TALL_HALF: TensorTile = TensorTile { size: [32, 16], ..FLAT_HALF };
const DOUBLE: TensorTile = TensorTile { size: [64, 64], warp: [32, 32], k: 16, stages: 2 };

impl TensorTile {
    /// Picks the tile for a product, on a device with `units` compute units.
    fn choose(matmul: &Matmul, units: usize) -> Self {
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

/// Whether the device has tensor cores, and the product's type and size can use them.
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
        left: copy_or_original(matmul.left, left_copy.as_ref()),
        right: copy_or_original(matmul.right, right_copy.as_ref()),
        ..matmul
    };
    let units = launcher.compiler.grid.units;
    let tile = TensorTile::choose(&matmul, units);
    let tiles = tile.count(&matmul);
    let splits = (units / tiles).min(matmul.k() / MIN_SPLIT);
    matmul.with_split_k(launcher, splits, MAX_TILE_TERMS, |launch| {
        let TensorTile { size: [rows, columns], warp, k, stages } = tile;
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
            rows * columns * launch.split / if dtype == DType::Half { HALF_SPEEDUP } else { 1 };
        launcher.run_in_slices(&compiled, tiles * launch.splits(), (work, dtype), &launch.args())
    })
}

/// Copies `operand` so that its rows begin at multiples of 16 bytes. Returns `None` if its rows or columns are already
/// contiguous and so aligned. The copy takes far less time than the tensor cores save.
fn aligned_copy(
    launcher: &Launcher,
    operand: Matrix,
) -> Result<Option<(BufferRef, PitchedLayout)>> {
    if operand.has_aligned_lines(PIECE_BYTES / operand.dtype.size()) {
        return Ok(None);
    }
    // A matrix that is broadcast over the batch is copied once.
    let unbroadcast = |axis: MatrixAxis| if axis.stride == 0 { MatrixAxis::SINGLE } else { axis };
    let source =
        Matrix { outer: unbroadcast(operand.outer), inner: unbroadcast(operand.inner), ..operand };
    let lines = PitchedLayout::new(source.lengths());
    let buffer = launcher.scratch(&lines.shape(), operand.dtype)?;
    let mut copying = Lowered::reading(source.buffer.arg(), &source.layout(), operand.dtype);
    copying.write_to(
        buffer.arg(),
        &lines.matrix(buffer.as_ref(), operand.dtype).layout(),
        operand.dtype,
    );
    map::run(launcher, copying, "")?;
    Ok(Some((buffer, lines)))
}

/// A view of `copy`, broadcast over the batch as `operand` is, or `operand` itself if there is no copy.
fn copy_or_original<'a>(
    operand: Matrix<'a>,
    copy: Option<&'a (BufferRef, PitchedLayout)>,
) -> Matrix<'a> {
    let Some((buffer, lines)) = copy else { return operand };
    let copy = lines.matrix(buffer.as_ref(), operand.dtype);
    let broadcast = |of_copy: MatrixAxis, original: MatrixAxis| {
        if original.stride == 0 { original } else { of_copy }
    };
    Matrix {
        outer: broadcast(copy.outer, operand.outer),
        inner: broadcast(copy.inner, operand.inner),
        ..copy
    }
}
