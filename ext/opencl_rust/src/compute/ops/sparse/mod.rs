//! Sparse matrices in compressed sparse row (CSR) format: building one from coordinates, and multiplying by one.
//!
//! Both are segmented sums, where a segment is a row's entries or the duplicates of one entry. A long segment is cut
//! into pieces, whose sums form the segments of the next level:
//!
//! ```text
//! starts = [0, 600, 610]  ->  level 0: [0, 256, 512, 600, 610]  ->  level 1: [0, 3, 4]
//! ```

mod segments;

use crate::cl::base::Number;
use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::graph::Types;
use crate::compute::model::fault::fault;
use crate::compute::model::reduction::{MAX, MIN};
use crate::compute::model::{DType, dtype};
use crate::compute::ops::elementwise::creation;
use crate::compute::ops::notation::arange;
use crate::compute::ops::order::unique::head_flags;
use crate::compute::ops::scan::{self, ScanKind, select};
use crate::compute::ops::sort::search::search;
pub use segments::CsrEntries;
use segments::sum_segments;

/// A longer segment is summed in pieces, so that no work-item has much more to do than another.
const MAX_SEGMENT: usize = 256;

/// A matrix in CSR format.
pub struct CsrMatrix {
    /// The index of each row's first entry, followed by the number of entries: SciPy's `indptr`.
    pub starts: Array,
    pub entries: CsrEntries,
    /// The starts of the segments at each level of a product's sum, from [`segment_levels`].
    pub levels: Vec<Array>,
}

/// Builds a CSR matrix from the row, the column and the value of each entry (COO format). Duplicates are summed.
pub fn csr_from_coo(
    [rows, columns, values]: [Array; 3],
    [height, width]: [usize; 2],
) -> Result<CsrMatrix> {
    let engine = &values.engine;
    if rows.rank() != 1 || rows.shape() != columns.shape() || rows.shape() != values.shape() {
        let shapes = [rows.shape(), columns.shape(), values.shape()];
        fault!(Argument, "sparse takes three lists of one length, not the shapes {shapes:?}");
    }
    let flat_indices = checked_indices(&rows, height, "row")?
        .times(width)?
        .plus(checked_indices(&columns, width, "column")?)?;
    let order = flat_indices.sort_index(0)?;
    let flat_indices = flat_indices.take_clamped(&order, 0)?;
    let firsts = select::nonzero_indices(&head_flags(&flat_indices)?)?.cast(DType::Long)?;
    let end = creation::full(engine, &[1], Number::Int(flat_indices.size() as i128), DType::Long)?;
    let values = sum_duplicates(&values.take_clamped(&order, 0)?, &firsts.concatenate(&end, 0)?)?
        .materialized()?;
    let flat_indices = flat_indices.take_clamped(&firsts, 0)?;
    let row_starts = creation::arange(engine, height + 1, DType::Long)?.times(width)?;
    let starts = search(&flat_indices, &row_starts, false)?.cast(DType::Long)?.materialized()?;
    let columns = flat_indices.modulo(width.max(1))?.cast(DType::Int)?.materialized()?;
    Ok(CsrMatrix {
        levels: segment_levels(&starts)?,
        starts,
        entries: CsrEntries { columns, values },
    })
}

/// Multiplies the CSR matrix with this `shape`, `levels` and `entries` by the dense vector or matrix `other`.
pub fn dot(
    shape: [usize; 2],
    levels: &[Array],
    entries: CsrEntries,
    other: &Array,
    types: Types,
) -> Result<Array> {
    if other.rank() > 2 || other.length(0) != shape[1] {
        fault!(
            Argument,
            "the shapes {shape:?} and {:?} do not match for dot: a sparse matrix takes a vector or a matrix with a row \
             for each of its columns",
            other.shape()
        );
    }
    let work = dtype::compute_type(if types.work.is_float() { types.work } else { types.result });
    let entries = CsrEntries { values: entries.values.cast(work)?, ..entries };
    sum_levels(other.cast(work)?, levels, Some(entries))?.cast(types.result)
}

/// Cuts the segments that begin at `starts` into pieces of at most [`MAX_SEGMENT`], recursively. Returns the starts for
/// each level of the sum. The last level has one segment for each of the original segments.
fn segment_levels(starts: &Array) -> Result<Vec<Array>> {
    let pieces = starts.diff()?.plus(MAX_SEGMENT - 1)?.over(MAX_SEGMENT)?;
    if !pieces.greater(1)?.any()? {
        return Ok(vec![starts.clone().materialized()?]);
    }
    let firsts = scan::accumulate(&pieces, ScanKind::Sum, None)?.pad(0, [1, 0])?;
    let count = firsts.slice(0, pieces.size()..firsts.size()).item()?.whole().unwrap_or(0) as usize;
    let piece = arange(&starts.engine, count + 1)?.cast(DType::Long)?;
    let segment = search(&firsts, &piece, true)?.minus(1)?;
    let piece_starts = starts
        .minus(firsts.times(MAX_SEGMENT)?)?
        .take_clamped(&segment, 0)?
        .plus(piece.times(MAX_SEGMENT)?)?;
    Ok([vec![piece_starts.materialized()?], segment_levels(&firsts)?].concat())
}

/// Sums `rows` through the `levels` of [`segment_levels`]. The first level reads them through `entries`, if given.
fn sum_levels(rows: Array, levels: &[Array], mut entries: Option<CsrEntries>) -> Result<Array> {
    levels.iter().try_fold(rows, |sums, starts| sum_segments(&sums, starts, entries.take()))
}

/// Sums each segment of `values`, into the type that `sum` gives.
fn sum_duplicates(values: &Array, starts: &Array) -> Result<Array> {
    let total = dtype::sum_type(values.dtype());
    if starts.size() > values.size() {
        return values.cast(total);
    }
    sum_levels(values.cast(dtype::compute_type(total))?, &segment_levels(starts)?, None)?
        .cast(total)
}

/// Casts row or column `indices` to `:long`. Fails unless they are integers inside an axis of this `length`.
fn checked_indices(indices: &Array, length: usize, name: &str) -> Result<Array> {
    if indices.size() > 0 {
        if indices.dtype().is_float() || indices.is_mask() {
            fault!(Type, "the {name}s must be integers, not :{}", indices.dtype().name());
        }
        for end in [&MIN, &MAX] {
            let index = indices.reduce_all(end)?.whole().unwrap_or(0);
            if !(0..length as i128).contains(&index) {
                fault!(Index, "{name} {index} is out of range for {length} {name}s");
            }
        }
    }
    indices.cast(DType::Long)
}
