//! Chooses the kernels of a scan, and launches them.

use crate::compute::arrays::{Dense, Engine, Term, flush};
use crate::compute::codegen::{KernelKey, Template};
use crate::compute::error::Result;
use crate::compute::model::{DType, Extent};
use crate::compute::ops::reduce::reducer::Reducer;
use crate::compute::ops::scan::across::{ACROSS, AcrossScan};
use crate::compute::ops::scan::rows::{ITEMS, ROWS, RowScan};
use crate::compute::programs::{Compiled, Lowered};
use std::rc::Rc;

/// A scan's operator, with what its kernels need to be built.
pub struct Scanner<'a> {
    pub engine: &'a Engine,
    /// The operation's part of the kernels' names.
    pub name: &'static str,
    pub reducer: Reducer,
    /// Whether to add floats in an order in which the running sums of non-negative values never fall.
    pub is_monotonic: bool,
    /// The user's C that [`Reducer::Ordered`] calls, and otherwise empty.
    pub users_text: &'a str,
}

impl Scanner<'_> {
    /// Writes the inclusive scan of `values`, which must not be empty, into `out`.
    pub fn scan(&self, values: &Term, extent: Extent, out: &Dense) -> Result<()> {
        let (engine, partial_bytes) = (self.engine, self.reducer.partial_bytes(values.dtype()));
        // A row of at most `ITEMS` elements lies in a cache line or two, so one work-item can take it alone.
        if extent.is_across() || (extent.length <= ITEMS && extent.outer > 1) {
            let (lowered, compiled) = self.compile(&ACROSS, values, out.dtype())?;
            return AcrossScan { engine, lowered, compiled, partial_bytes }.run(
                extent,
                None,
                out.arg(),
            );
        }
        let (lowered, compiled) = self.compile(&ROWS, values, out.dtype())?;
        let rows = RowScan::new(engine, lowered, compiled, extent, (partial_bytes, DType::UChar))?;
        if rows.has_several_chunks() {
            rows.total_chunks()?;
        }
        rows.finish([out.arg()])
    }

    /// Runs only the first pass of a scan, and returns the totals of consecutive runs of the axis, in order. The axis
    /// becomes shorter, unless its length is already 1. The reducer's partial must be a single value.
    pub fn total_runs(&self, values: &Term, extent: Extent) -> Result<Dense> {
        let (engine, work) = (self.engine, values.dtype());
        let fills_a_tile = extent.outer == 1 || extent.length >= ITEMS * engine.compiler.grid.group;
        if extent.is_across() || !fills_a_tile {
            let (lowered, compiled) = self.compile(&ACROSS, values, work)?;
            return AcrossScan { engine, lowered, compiled, partial_bytes: work.size() }
                .total_parts(extent, work);
        }
        let (lowered, compiled) = self.compile(&ROWS, values, work)?;
        RowScan::new(engine, lowered, compiled, extent, (1, work))?.total_chunks().cloned()
    }

    fn compile(
        &self,
        template: &'static Template,
        values: &Term,
        out: DType,
    ) -> Result<(Lowered, Rc<Compiled>)> {
        let engine = self.engine;
        let lowered = flush::reading(engine, values)?;
        let mut key = KernelKey::new(template, self.name, Some(lowered.body()));
        self.reducer.plug_into(&mut key, engine, values.dtype(), out);
        key.user_code = self.users_text.into();
        key.define_flag("IS_MONOTONIC", self.is_monotonic);
        key.define_flag("IS_STAGED", !engine.is_cpu_variant() && out.size() == 8);
        Ok((lowered, engine.compiler.compile(key)?))
    }
}
