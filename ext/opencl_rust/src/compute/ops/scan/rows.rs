//! The launches of `kernels/scan.cl`.

use crate::cl::base::scalar::Scalar;
use crate::cl::program::arg::{Arg, Args};
use crate::compute::exec::compiler::Built;
use crate::compute::exec::dense::Dense;
use crate::compute::exec::engine::{Engine, long_arg};
use crate::compute::exec::grid::Chunks;
use crate::compute::exec::plan::Plan;
use crate::compute::model::shape::Extent;
use crate::vm::base::Result;
use std::sync::Arc;

/// The elements that a work-item takes at a time.
const ITEMS: usize = 8;

pub struct RowScan<'a> {
    engine: &'a Engine,
    plan: Plan,
    built: Arc<Built>,
    extent: Extent,
    chunks: Chunks,
    /// The total of each chunk.
    totals: Dense,
}

impl<'a> RowScan<'a> {
    /// `plan` gives values of type `work`, and is not empty.
    pub fn new(
        engine: &'a Engine,
        plan: Plan,
        built: Arc<Built>,
        extent: Extent,
        work: Scalar,
    ) -> Result<Self> {
        let chunks = built.grid.chunks(extent.outer, extent.length, built.grid.group * ITEMS);
        let totals = Dense::new(engine, &[extent.outer * chunks.count], work)?;
        Ok(Self { engine, plan, built, extent, chunks, totals })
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
        self.plan.bind(self.engine, &mut args);
        self.engine.run(&self.built, suffix, self.totals.size(), &args)
    }
}
