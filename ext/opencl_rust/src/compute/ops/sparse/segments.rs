//! Segmented sums, from which sparse products are made: `segments.cl`.

use crate::compute::arrays::{Array, Dense};
use crate::compute::codegen::template;
use crate::compute::error::Result;
use crate::compute::model::fault::fault;
use crate::compute::model::shape;
use crate::compute::ops::matrix;
use crate::compute::programs::{LaunchArgs, ulong_arg};

template!(SEGMENTS = "../matrix/number.cl", "segments.cl");

/// On a GPU, this many work-items share each sum if the rows are narrow and the segments have at least half as many
/// entries on average.
const SUM_ITEMS: usize = 8;

/// The entries of a sparse matrix, row by row.
pub struct CsrEntries {
    /// The column of each entry as an `:int`, which selects a row of the dense operand.
    pub columns: Array,
    /// The value of each entry. In a product, it has the type of the dense operand.
    pub values: Array,
}

/// Returns the sum of `rows` over each segment, from one element of `starts` (`:long`) to the next. With `entries`, the
/// segments are ranges of entries, and each entry stands for its value times the row that its column selects.
pub fn sum_segments(rows: &Array, starts: &Array, entries: Option<CsrEntries>) -> Result<Array> {
    let engine = &rows.engine;
    let (Some((length, rest)), Some(segments)) =
        (rows.shape().split_first(), starts.size().checked_sub(1))
    else {
        fault!(Argument, "there are no runs to add up");
    };
    let out = Dense::new(engine, &[&[segments], rest].concat(), rows.dtype())?;
    let mut inputs = vec![rows.dense()?, starts.dense()?];
    if let Some(CsrEntries { columns, values }) = &entries {
        inputs.extend([columns.dense()?, values.dense()?]);
    }
    let width = shape::size(rest);
    let count = entries.as_ref().map_or(*length, |entries| entries.values.size());
    let is_shared =
        !engine.is_cpu_variant() && width < SUM_ITEMS && 2 * count >= SUM_ITEMS * segments;
    let mut key = matrix::key(&SEGMENTS, "array_sum_runs", rows.dtype());
    key.define_flag("HAS_ENTRIES", entries.is_some());
    key.define_flag("IS_VECTOR", width == 1);
    key.define_number("MAX_SUM_ITEMS", if is_shared { SUM_ITEMS } else { 1 });
    let mut args = LaunchArgs::from_iter([out.arg(), ulong_arg(segments), ulong_arg(width)]);
    args.extend(inputs.iter().flat_map(|input| [input.arg(), ulong_arg(input.offset())]));
    let items = match engine.is_cpu_variant() {
        true => (segments + count).saturating_mul(width),
        false => out.size() * if is_shared { SUM_ITEMS } else { 1 },
    };
    if out.size() > 0 {
        engine.retrying(|| {
            let compiled = engine.compiler.compile(key.clone())?;
            engine.run(&compiled, "", compiled.grid.groups_to_cover(items), &args)
        })?;
    }
    Ok(Array::new(engine, out))
}
