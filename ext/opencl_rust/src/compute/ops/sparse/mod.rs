//! Sparse matrices, which keep their entries row by row.

mod runs;

use crate::cl::base::Number;
use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::graph::Types;
use crate::compute::model::fault::fault;
use crate::compute::model::reduction::{MAX, MIN};
use crate::compute::model::{DType, dtype};
use crate::compute::ops::elementwise::makers;
use crate::compute::ops::notation::arange;
use crate::compute::ops::order::groups::firsts;
use crate::compute::ops::scan::{self, Running, select};
use crate::compute::ops::sort::search::search;
pub use runs::Entries;
use runs::sum_runs;

/// A longer run is added up in pieces, so that no work-item has much more to do than another.
const LONGEST_RUN: usize = 256;

/// A matrix in the format CSR.
pub struct Compressed {
    /// Where the entries of each row start, and where the last end.
    pub starts: Array,
    pub entries: Entries,
    /// See [`short_runs`].
    pub levels: Vec<Array>,
}

/// From the row, the column and the value of each entry. Repeats are added up.
pub fn compress(
    [rows, columns, values]: [Array; 3],
    [height, width]: [usize; 2],
) -> Result<Compressed> {
    let engine = &values.engine;
    if rows.rank() != 1 || rows.shape() != columns.shape() || rows.shape() != values.shape() {
        let shapes = [rows.shape(), columns.shape(), values.shape()];
        fault!(Argument, "sparse takes three lists of one length, not the shapes {shapes:?}");
    }
    let places =
        checked(&rows, height, "row")?.times(width)?.plus(checked(&columns, width, "column")?)?;
    let order = places.sort_index(0)?;
    let places = places.pick(&order, 0)?;
    let firsts = select::places(&firsts(&places)?)?.cast(DType::Long)?;
    let end = makers::full(engine, &[1], Number::Int(places.size() as i128), DType::Long)?;
    let values = sum_repeats(&values.pick(&order, 0)?, &firsts.followed_by(&end, 0)?)?.stored()?;
    let places = places.pick(&firsts, 0)?;
    let row_starts = makers::arange(engine, height + 1, DType::Long)?.times(width)?;
    let starts = search(&places, &row_starts, false)?.cast(DType::Long)?.stored()?;
    let columns = places.modulo(width.max(1))?.cast(DType::Int)?.stored()?;
    Ok(Compressed { levels: short_runs(&starts)?, starts, entries: Entries { columns, values } })
}

/// The product of a matrix of this `shape` with a vector or a matrix.
pub fn dot(
    shape: [usize; 2],
    levels: &[Array],
    entries: Entries,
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
    let work = dtype::computed(if types.work.is_float() { types.work } else { types.result });
    let entries = Entries { values: entries.values.cast(work)?, ..entries };
    sum_levels(other.cast(work)?, levels, Some(entries))?.cast(types.result)
}

/// The starts of runs that are none too long, then those of the runs of their sums, and so on up to the given `starts`.
fn short_runs(starts: &Array) -> Result<Vec<Array>> {
    let pieces = starts.differences()?.plus(LONGEST_RUN - 1)?.over(LONGEST_RUN)?;
    if !pieces.greater(1)?.any()? {
        return Ok(vec![starts.clone().stored()?]);
    }
    let firsts = scan::accumulate(&pieces, Running::Sum, None)?.pad(0, [1, 0])?;
    let count = firsts.slice(0, pieces.size()..firsts.size()).item()?.whole().unwrap_or(0) as usize;
    let piece = arange(&starts.engine, count + 1)?.cast(DType::Long)?;
    let run = search(&firsts, &piece, true)?.minus(1)?;
    let piece_starts =
        starts.minus(firsts.times(LONGEST_RUN)?)?.pick(&run, 0)?.plus(piece.times(LONGEST_RUN)?)?;
    Ok([vec![piece_starts.stored()?], short_runs(&firsts)?].concat())
}

/// Adds up `rows` through the `levels` of [`short_runs`]. The first level goes through the `entries`, if there are any.
fn sum_levels(rows: Array, levels: &[Array], mut entries: Option<Entries>) -> Result<Array> {
    levels.iter().try_fold(rows, |sums, starts| sum_runs(&sums, starts, entries.take()))
}

/// The sums of the runs, in the type that any sum has.
fn sum_repeats(values: &Array, starts: &Array) -> Result<Array> {
    let total = dtype::total(values.dtype());
    if starts.size() > values.size() {
        return values.cast(total);
    }
    sum_levels(values.cast(dtype::computed(total))?, &short_runs(starts)?, None)?.cast(total)
}

/// The indices of the entries' rows or columns as `:long`, if they lie inside an axis of this `length`.
fn checked(indices: &Array, length: usize, name: &str) -> Result<Array> {
    if indices.size() > 0 {
        if indices.dtype().is_float() || indices.is_mask() {
            fault!(Type, "the {name}s must be integers, not :{}", indices.dtype().name());
        }
        for end in [&MIN, &MAX] {
            let index = indices.total(end)?.whole().unwrap_or(0);
            if !(0..length as i128).contains(&index) {
                fault!(Index, "{name} {index} is out of range for {length} {name}s");
            }
        }
    }
    indices.cast(DType::Long)
}
