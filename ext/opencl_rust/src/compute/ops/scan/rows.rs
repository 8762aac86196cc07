//! Scans along contiguous rows, in which neighbouring work-items take neighbouring elements: `chunks.cl` and `rows.cl`.

use crate::compute::arrays::{Dense, Engine};
use crate::compute::codegen::template;
use crate::compute::error::Result;
use crate::compute::model::{DType, Extent};
use crate::compute::ops::reduce::reducer::WARP;
use crate::compute::programs::parameters::parameters;
use crate::compute::programs::{Compiled, LaunchArg, LaunchArgs, Lowered};
use std::rc::Rc;

parameters!(
    /// The kernels' parameters: how `count` rows of `length` elements are divided among work-groups.
    ROW_CHUNKS: struct RowChunks {
        count: ulong,
        length: ulong,
        /// The number of chunks in a row.
        chunks: ulong,
        /// The elements in each chunk but the last.
        chunk_size: ulong,
        /// How many work-items share a chunk: a power of two.
        subgroup_size: uint,
    }
);

template!(pub CHUNKS = "chunks.cl"; includes: &[&WARP, &ROW_CHUNKS]);
template!(pub ROWS = "rows.cl"; includes: &[&CHUNKS], suffixes: &["", "_totals"]);

/// How many contiguous elements a work-item takes at a time. It equals `ITEMS` in `chunks.cl`.
pub const ITEMS: usize = 8;

/// The two passes of a scan or a compaction along rows, with their kernels built.
pub struct RowScan<'a> {
    engine: &'a Engine,
    lowered: Lowered,
    compiled: Rc<Compiled>,
    rows: RowChunks,
    groups: usize,
    /// The total of each chunk, where a chunk has a whole work-group. Otherwise it is a placeholder.
    totals: Dense,
}

impl<'a> RowScan<'a> {
    /// Divides the rows of `lowered`, which must not be empty. A chunk's total takes `total_length` elements of
    /// `dtype`.
    pub fn new(
        engine: &'a Engine,
        lowered: Lowered,
        compiled: Rc<Compiled>,
        Extent { outer, length, .. }: Extent,
        (total_length, dtype): (usize, DType),
    ) -> Result<Self> {
        let grid = compiled.grid;
        let chunks = grid.chunks(outer, length, grid.group * ITEMS);
        let wanted =
            if outer == 1 { grid.group } else { length.div_ceil(ITEMS).next_power_of_two() };
        let subgroup_size = wanted.max(2).min(grid.group);
        let rows = RowChunks {
            count: outer,
            length,
            chunks: chunks.count,
            chunk_size: chunks.size,
            subgroup_size,
        };
        let groups = outer.div_ceil(grid.group / subgroup_size) * chunks.count;
        let totals = Dense::new(
            engine,
            &[if subgroup_size == grid.group { groups } else { 1 } * total_length],
            dtype,
        )?;
        Ok(Self { engine, lowered, compiled, rows, groups, totals })
    }

    pub fn has_several_chunks(&self) -> bool {
        self.rows.chunks > 1
    }

    /// Runs the first pass, and returns the total of each chunk.
    pub fn total_chunks(&self) -> Result<&Dense> {
        self.run("_totals", [])?;
        Ok(&self.totals)
    }

    /// Runs the second pass. `first_args` are the kernel's arguments before the totals.
    pub fn finish(&self, first_args: impl IntoIterator<Item = LaunchArg>) -> Result<()> {
        self.run("", first_args)
    }

    fn run(&self, suffix: &str, first_args: impl IntoIterator<Item = LaunchArg>) -> Result<()> {
        let mut args = LaunchArgs::from_iter(first_args);
        args.push(self.totals.arg());
        self.rows.bind(&mut args);
        self.lowered.bind(&mut args);
        self.engine.run(&self.compiled, suffix, self.groups, &args)
    }
}
