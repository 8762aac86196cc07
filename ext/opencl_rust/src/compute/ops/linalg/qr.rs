//! QR of matrices whose elements are not much larger than 1. The rows of a tall one are a batch of blocks first, whose
//! triangles, one above the other, have the same R as the whole: TSQR.

use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::ops::shapes;
use crate::compute::ops::solve::{householder_q, householder_r};

/// The rows of a block, for a matrix of few columns.
const BLOCK_ROWS: usize = 1024;

/// Q, and the R whose diagonal is real and not negative.
pub fn factors(matrix: &Array) -> Result<(Array, Array)> {
    let blocks = block_count(matrix, matrix.length(-1));
    if blocks > 1 && matrix.size() > 0 {
        return by_blocks(matrix, blocks);
    }
    let (basis, reflected) = householder_q(matrix)?;
    let upper = reflected.slice(-2, 0..basis.length(-1));
    let diagonal = upper.diagonal()?.expand_dims(-1);
    let phases = diagonal.equals(0)?.choose(1, diagonal.sign()?)?;
    let sizes = shapes::broadcast(&diagonal.abs()?, upper.shape())?;
    Ok((
        basis.times(phases.transposed())?,
        upper.times(phases.conj()?)?.triu(1)?.plus(sizes.tril(0)?.triu(0)?)?,
    ))
}

/// The top of R, for the QR of the first `count` columns of one matrix. The other columns are reflected with them.
pub fn triangle(matrix: &Array, count: usize) -> Result<Array> {
    let blocks = block_count(matrix, count);
    let triangles =
        householder_r(&in_blocks(matrix, blocks)?, count)?.slice(1, 0..count).triu(0)?;
    let stacked = triangles.reshape(&[blocks * count, matrix.length(1)])?;
    if blocks == 1 { Ok(stacked) } else { triangle(&stacked, count) }
}

/// The rows of zeros that fill the last block stay zeros in Q, since they come last in each step.
fn by_blocks(matrix: &Array, blocks: usize) -> Result<(Array, Array)> {
    let columns = matrix.length(-1);
    let in_batch = |shape: &[usize]| [matrix.batch(), shape].concat();
    let (bases, reflected) = householder_q(&in_blocks(matrix, blocks)?)?;
    let triangles = reflected.slice(-2, 0..columns).triu(0)?;
    let (mixing, upper) = factors(&triangles.reshape(&in_batch(&[blocks * columns, columns]))?)?;
    let basis = bases.dot(&mixing.reshape(&in_batch(&[blocks, columns, columns]))?)?;
    let basis = basis.reshape(&in_batch(&[blocks * basis.length(-2), columns]))?;
    Ok((basis.slice(-2, 0..matrix.length(-2)), upper))
}

/// Into how many blocks the rows are cut, for a QR of `count` columns.
fn block_count(matrix: &Array, count: usize) -> usize {
    (matrix.length(-2) / BLOCK_ROWS.max(4 * count)).max(1)
}

/// The rows as a batch of so many blocks. Zeros fill the last.
fn in_blocks(matrix: &Array, blocks: usize) -> Result<Array> {
    let (rows, columns) = (matrix.length(-2), matrix.length(-1));
    let height = rows.div_ceil(blocks);
    let filled = if blocks * height > rows {
        matrix.pad(-2, [0, blocks * height - rows])?
    } else {
        matrix.clone()
    };
    filled.reshape(&[matrix.batch(), &[blocks, height, columns]].concat())
}
