//! Sums over the runs of a list, of which a sparse product is made: `runs.cl`.

use crate::compute::arrays::{Array, Dense};
use crate::compute::codegen::template;
use crate::compute::error::Result;
use crate::compute::model::fault::fault;
use crate::compute::model::shape;
use crate::compute::ops::matrix;
use crate::compute::programs::{Args, ulong_arg};

template!(RUNS = "../matrix/number.cl", "runs.cl");

/// On a GPU so many work-items share a run, if the runs have half as many entries on average.
const LANES: usize = 8;

/// The entries of a sparse matrix, row by row.
pub struct Entries {
    /// `:int`, each of which names a row of what is multiplied.
    pub columns: Array,
    /// They have the type of what is multiplied.
    pub values: Array,
}

/// For each run from one of the `:long` `starts` to the next, the sum of those `rows`. With `entries`, a run is of
/// those, and each stands for its value times a row.
pub fn sum_runs(rows: &Array, starts: &Array, entries: Option<Entries>) -> Result<Array> {
    let engine = &rows.engine;
    let (Some((length, rest)), Some(runs)) =
        (rows.shape().split_first(), starts.size().checked_sub(1))
    else {
        fault!(Argument, "there are no runs to add up");
    };
    let out = Dense::new(engine, &[&[runs], rest].concat(), rows.dtype())?;
    let mut inputs = vec![rows.dense()?, starts.dense()?];
    if let Some(Entries { columns, values }) = &entries {
        inputs.extend([columns.dense()?, values.dense()?]);
    }
    let width = shape::size(rest);
    let count = entries.as_ref().map_or(*length, |entries| entries.values.size());
    let is_shared = !engine.is_serial() && width < LANES && 2 * count >= LANES * runs;
    let mut key = matrix::key(&RUNS, "array_sum_runs", rows.dtype());
    key.define_flag("HAS_ENTRIES", entries.is_some());
    key.define_flag("IS_VECTOR", width == 1);
    key.define_number("MOST_LANES", if is_shared { LANES } else { 1 });
    let mut args = Args::from_iter([out.arg(), ulong_arg(runs), ulong_arg(width)]);
    args.extend(inputs.iter().flat_map(|input| [input.arg(), ulong_arg(input.offset())]));
    let items = match engine.is_serial() {
        true => (runs + count).saturating_mul(width),
        false => out.size() * if is_shared { LANES } else { 1 },
    };
    if out.size() > 0 {
        engine.retrying(|| {
            let compiled = engine.compiler.compile(key.clone())?;
            engine.run(&compiled, "", compiled.grid.groups_to_cover(items), &args)
        })?;
    }
    Ok(Array::new(engine, out))
}
