//! QR of matrices whose elements are not much larger than 1.
//!
//! A tall matrix takes TSQR (tall-skinny QR): its rows are cut into blocks that are factored as one batch. The blocks'
//! triangles, stacked, have the same R as the whole matrix.
//!
//! ```text
//! [8192, 10]  ->  8 blocks of [1024, 10]  ->  8 triangles, stacked as [80, 10]  ->  R of [10, 10]
//! ```

use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::ops::shapes;
use crate::compute::ops::solve::{householder_q, householder_r};

/// The least number of rows in a block. With many columns, blocks are taller.
const BLOCK_ROWS: usize = 1024;

/// Returns the reduced Q and R. The diagonal of R is real and not negative.
pub fn factors(matrix: &Array) -> Result<(Array, Array)> {
    let blocks = block_count(matrix, matrix.length(-1));
    if blocks > 1 && matrix.size() > 0 {
        return tsqr(matrix, blocks);
    }
    let (q, raw_r) = householder_q(matrix)?;
    let upper = raw_r.slice(-2, 0..q.length(-1));
    let diagonal = upper.diagonal()?.expand_dims(-1);
    let phases = diagonal.equals(0)?.choose(1, diagonal.sign()?)?;
    let magnitudes = shapes::broadcast(&diagonal.abs()?, upper.shape())?;
    Ok((
        q.times(phases.transposed())?,
        upper.times(phases.conj()?)?.triu(1)?.plus(magnitudes.tril(0)?.triu(0)?)?,
    ))
}

/// Factors the first `count` columns of one matrix. Returns the first `count` rows of `Q^H matrix`: R, and beside it
/// the transformed remaining columns.
pub fn r_factor(matrix: &Array, count: usize) -> Result<Array> {
    let blocks = block_count(matrix, count);
    let triangles =
        householder_r(&row_blocks(matrix, blocks)?, count)?.slice(1, 0..count).triu(0)?;
    let stacked = triangles.reshape(&[blocks * count, matrix.length(1)])?;
    if blocks == 1 { Ok(stacked) } else { r_factor(&stacked, count) }
}

/// [`factors`] by TSQR. The rows of zeros that pad the last block stay zeros in Q, since they come last in each step.
fn tsqr(matrix: &Array, blocks: usize) -> Result<(Array, Array)> {
    let columns = matrix.length(-1);
    let in_batch = |shape: &[usize]| [matrix.batch(), shape].concat();
    let (block_qs, raw_r) = householder_q(&row_blocks(matrix, blocks)?)?;
    let triangles = raw_r.slice(-2, 0..columns).triu(0)?;
    let (stacked_q, upper) = factors(&triangles.reshape(&in_batch(&[blocks * columns, columns]))?)?;
    let q = block_qs.dot(&stacked_q.reshape(&in_batch(&[blocks, columns, columns]))?)?;
    let q = q.reshape(&in_batch(&[blocks * q.length(-2), columns]))?;
    Ok((q.slice(-2, 0..matrix.length(-2)), upper))
}

/// The number of blocks that the rows are cut into, for a QR of `count` columns.
fn block_count(matrix: &Array, count: usize) -> usize {
    (matrix.length(-2) / BLOCK_ROWS.max(4 * count)).max(1)
}

/// Reshapes the rows into a batch of `blocks` blocks, and pads the last block with zeros.
fn row_blocks(matrix: &Array, blocks: usize) -> Result<Array> {
    let (rows, columns) = (matrix.length(-2), matrix.length(-1));
    let height = rows.div_ceil(blocks);
    let filled = if blocks * height > rows {
        matrix.pad(-2, [0, blocks * height - rows])?
    } else {
        matrix.clone()
    };
    filled.reshape(&[matrix.batch(), &[blocks, height, columns]].concat())
}
