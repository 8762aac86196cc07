//! The launches of `scan.cl`.

use crate::compute::arrays::{Dense, Engine};
use crate::compute::error::Result;
use crate::compute::model::{DType, Extent};
use crate::compute::programs::{Arg, Args, Chunks, Compiled, Lowered, long_arg};
use std::rc::Rc;

/// The elements that a work-item takes at a time.
const ITEMS: usize = 8;

pub struct RowScan<'a> {
    engine: &'a Engine,
    lowered: Lowered,
    compiled: Rc<Compiled>,
    extent: Extent,
    chunks: Chunks,
    /// The total of each chunk.
    totals: Dense,
}

impl<'a> RowScan<'a> {
    /// `lowered` gives values of type `work`, and is not empty.
    pub fn new(
        engine: &'a Engine,
        lowered: Lowered,
        compiled: Rc<Compiled>,
        extent: Extent,
        work: DType,
    ) -> Result<Self> {
        let chunks = compiled.grid.chunks(extent.outer, extent.length, compiled.grid.group * ITEMS);
        let totals = Dense::new(engine, &[extent.outer * chunks.count], work)?;
        Ok(Self { engine, lowered, compiled, extent, chunks, totals })
    }

    pub fn has_several_chunks(&self) -> bool {
        self.chunks.count > 1
    }

    /// The first pass.
    pub fn total_chunks(&self) -> Result<&Dense> {
        self.run("_totals", [])?;
        Ok(&self.totals)
    }

    /// The second pass. Only a selection reads `source`.
    pub fn finish(&self, out: &Dense, source: &Dense) -> Result<()> {
        self.run("", [out.arg(), source.arg(), long_arg(source.offset()), long_arg(out.size())])
    }

    fn run(&self, suffix: &str, first_args: impl IntoIterator<Item = Arg>) -> Result<()> {
        let mut args = Args::from_iter(first_args);
        args.push(self.totals.arg());
        args.extend([self.extent.length, self.chunks.count, self.chunks.size].map(long_arg));
        self.lowered.bind(&mut args);
        self.engine.run(&self.compiled, suffix, self.totals.size(), &args)
    }
}
