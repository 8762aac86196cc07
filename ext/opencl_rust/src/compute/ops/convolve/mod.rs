//! Direct convolution, which multiplies each element by each weight: `convolve.cl`. Large weights are cut into chunks,
//! with one launch for each chunk.

use crate::compute::arrays::{Array, Dense};
use crate::compute::codegen::template;
use crate::compute::error::Result;
use crate::compute::model::fault::fault;
use crate::compute::model::{DType, dtype};
use crate::compute::ops::matrix;
use crate::compute::ops::operand::converted;
use crate::compute::programs::{LaunchArgs, long_arg, uint_arg, ulong_arg};

template!(CONVOLVE = "../matrix/number.cl", "convolve.cl");

/// The cost of one multiplication here, which reads local memory, in multiplications of a matrix product.
const LOCAL_WORK: usize = 4;

/// The rows and columns of a work-group's tile, and of the chunk of the weights that one launch takes.
struct ConvolveTiling {
    tile: [usize; 2],
    chunk: [usize; 2],
}

/// Picks the sizes for sums of `sum_bytes` bytes. Each choice takes less than 32 KiB of local memory.
fn tiling(is_one_row: bool, sum_bytes: usize) -> ConvolveTiling {
    match (is_one_row, sum_bytes) {
        (true, _) => ConvolveTiling { tile: [1, 1024], chunk: [1, 256] },
        (false, ..=4) => ConvolveTiling { tile: [32, 64], chunk: [24, 24] },
        (false, ..=8) => ConvolveTiling { tile: [16, 64], chunk: [16, 16] },
        (false, _) => ConvolveTiling { tile: [16, 64], chunk: [8, 8] },
    }
}

/// Convolves each matrix of `images` with the matrix `weights`. Returns the part of the full convolution that has
/// `size` rows and columns and begins at `start`. Both operands are converted to `work` first. Halves give floats.
pub fn convolve(
    images: &Array,
    weights: &Array,
    start: [usize; 2],
    size: [usize; 2],
    work: DType,
) -> Result<Array> {
    let engine = &images.engine;
    let (&[batches, rows, columns], &[weight_rows @ (1..), weight_columns @ (1..)]) =
        (images.shape(), weights.shape())
    else {
        fault!(Argument, "the shapes {:?} and {:?} do not match", images.shape(), weights.shape());
    };
    let out = Dense::new(
        engine,
        &[batches, size[0], size[1]],
        dtype::compute_type(dtype::sum_type(work)),
    )?;
    if out.size() == 0 {
        return Ok(Array::new(engine, out));
    }
    let images = converted(engine, images.dense()?, work)?;
    let weights = converted(engine, weights.dense()?, work)?;

    let ConvolveTiling { tile, chunk } =
        tiling(size[0] == 1 && weight_rows == 1, out.dtype().size());
    let mut key = matrix::key(&CONVOLVE, "array_convolve", work);
    key.define_number("TILE_ROWS", tile[0]);
    key.define_number("TILE_COLUMNS", tile[1]);
    key.define_number("CHUNK_ROWS", chunk[0]);
    key.define_number("CHUNK_COLUMNS", chunk[1]);
    let groups = batches * size[0].div_ceil(tile[0]) * size[1].div_ceil(tile[1]);

    for top in (0..weight_rows).step_by(chunk[0]) {
        for first in (0..weight_columns).step_by(chunk[1]) {
            let last_row = weight_rows.min(top + chunk[0]) - 1;
            let last_column = weight_columns.min(first + chunk[1]) - 1;
            let last_weight = weights.offset() + last_row * weight_columns + last_column;
            let mut args = LaunchArgs::from_iter([images.arg()]);
            args.extend([images.offset(), rows, columns].map(ulong_arg));
            args.extend([weights.arg(), ulong_arg(last_weight), ulong_arg(weight_columns)]);
            args.extend([last_row + 1 - top, last_column + 1 - first].map(uint_arg));
            args.push(long_arg(start[0].wrapping_sub(last_row) as isize));
            args.push(long_arg(start[1].wrapping_sub(last_column) as isize));
            args.extend([out.arg(), ulong_arg(size[0]), ulong_arg(size[1])]);
            args.push(uint_arg((top + first > 0).into()));
            let multiplications =
                tile[0] * tile[1] * (last_row + 1 - top) * (last_column + 1 - first);
            engine.retrying(|| {
                let compiled = engine.compiler.compile(key.clone())?;
                engine.run_in_slices(
                    &compiled,
                    groups,
                    (LOCAL_WORK * multiplications, out.dtype()),
                    &args,
                )
            })?;
        }
    }
    Ok(Array::new(engine, out))
}
