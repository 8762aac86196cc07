//! Scans in which neighbouring work-items go along one row: `chunks.cl`.

use crate::compute::arrays::{Dense, Engine};
use crate::compute::codegen::template;
use crate::compute::error::Result;
use crate::compute::model::{DType, Extent};
use crate::compute::ops::reduce::reducer::WARP;
use crate::compute::programs::parameters::parameters;
use crate::compute::programs::{Arg, Args, Compiled, Lowered};
use std::rc::Rc;

parameters!(
    /// How rows are dealt out among work-groups.
    ROWS_STRUCT: struct Rows {
        count: ulong,
        length: ulong,
        /// The chunks of one row, and the elements of each but the last.
        chunks: ulong,
        chunk_size: ulong,
        /// The work-items that share a chunk: a power of two.
        lanes: uint,
    }
);

template!(pub CHUNKS = "chunks.cl"; includes: &[&WARP, &ROWS_STRUCT]);
template!(pub ROWS = "rows.cl"; includes: &[&CHUNKS], suffixes: &["", "_totals"]);

/// The elements that a work-item takes at a time.
pub const ITEMS: usize = 8;

pub struct RowScan<'a> {
    engine: &'a Engine,
    lowered: Lowered,
    compiled: Rc<Compiled>,
    rows: Rows,
    groups: usize,
    /// The total of each chunk, if a work-group takes one.
    totals: Dense,
}

impl<'a> RowScan<'a> {
    /// `lowered` is not empty. A total takes the room of so many elements of a type.
    pub fn new(
        engine: &'a Engine,
        lowered: Lowered,
        compiled: Rc<Compiled>,
        Extent { outer, length, .. }: Extent,
        (members, dtype): (usize, DType),
    ) -> Result<Self> {
        let grid = compiled.grid;
        let chunks = grid.chunks(outer, length, grid.group * ITEMS);
        let wanted =
            if outer == 1 { grid.group } else { length.div_ceil(ITEMS).next_power_of_two() };
        let lanes = wanted.max(2).min(grid.group);
        let rows =
            Rows { count: outer, length, chunks: chunks.count, chunk_size: chunks.size, lanes };
        let groups = outer.div_ceil(grid.group / lanes) * chunks.count;
        let totals =
            Dense::new(engine, &[if lanes == grid.group { groups } else { 1 } * members], dtype)?;
        Ok(Self { engine, lowered, compiled, rows, groups, totals })
    }

    pub fn has_several_chunks(&self) -> bool {
        self.rows.chunks > 1
    }

    /// The first pass.
    pub fn total_chunks(&self) -> Result<&Dense> {
        self.run("_totals", [])?;
        Ok(&self.totals)
    }

    /// The second pass, with the arguments that come before the totals.
    pub fn finish(&self, first_args: impl IntoIterator<Item = Arg>) -> Result<()> {
        self.run("", first_args)
    }

    fn run(&self, suffix: &str, first_args: impl IntoIterator<Item = Arg>) -> Result<()> {
        let mut args = Args::from_iter(first_args);
        args.push(self.totals.arg());
        self.rows.bind(&mut args);
        self.lowered.bind(&mut args);
        self.engine.run(&self.compiled, suffix, self.groups, &args)
    }
}
