//! Scans in which neighbouring work-items take neighbouring lanes: `across.cl`.

use crate::compute::arrays::{Dense, Engine};
use crate::compute::codegen::template;
use crate::compute::error::Result;
use crate::compute::model::{DType, Extent};
use crate::compute::programs::parameters::parameters;
use crate::compute::programs::{Arg, Args, Compiled, Lowered};
use std::rc::Rc;

parameters!(
    /// A scan's [`Extent`], whose axis is cut into `parts` of `share` steps.
    WALK: struct Walk {
        outer: ulong,
        length: ulong,
        inner: ulong,
        parts: ulong,
        share: ulong,
        is_of_totals: uint,
    }
);

template!(pub ACROSS = "across.cl"; includes: &[&WALK], suffixes: &["", "_totals"]);

/// The lanes that a work-item of the CPU shape walks side by side.
const CPU_WIDTH: usize = 64;
/// The bounds of one work-item's steps. The upper one keeps a float sum close, and Rusticl's loops short.
const MIN_STEPS: usize = 32;
const MAX_STEPS: usize = 1 << 10;

pub struct AcrossScan<'a> {
    pub engine: &'a Engine,
    pub lowered: Lowered,
    pub compiled: Rc<Compiled>,
    /// Those of the reducer's `Partial`.
    pub partial_bytes: usize,
}

impl AcrossScan<'_> {
    /// How the axis is cut into parts, and the work-groups for those.
    fn walk(&self, extent: Extent, is_of_totals: bool) -> (Walk, usize) {
        let grid = self.compiled.grid;
        let Extent { outer, length, inner } = extent;
        let size = extent.lanes() * length;
        let walkers = outer * inner.div_ceil(if grid.is_serial() { CPU_WIDTH } else { 1 });
        let wanted_parts = (grid.groups_to_fill(size) * grid.group / walkers).max(1);
        let share = length.div_ceil(wanted_parts).clamp(MIN_STEPS, MAX_STEPS);
        let parts = length.div_ceil(share);
        let groups = grid.groups_to_cover(if grid.is_serial() { size } else { walkers * parts });
        (Walk { outer, length, inner, parts, share, is_of_totals: is_of_totals.into() }, groups)
    }

    /// The first pass alone, for partials that are values of this `dtype`.
    pub fn total_parts(&self, extent: Extent, dtype: DType) -> Result<Dense> {
        let (walk, groups) = self.walk(extent, false);
        let totals = Dense::new(self.engine, &[extent.lanes() * walk.parts], dtype)?;
        // That pass uses only the third of its buffers.
        let mut args = Args::from_elem(totals.arg(), 4);
        walk.bind(&mut args);
        self.lowered.bind(&mut args);
        self.engine.run(&self.compiled, "_totals", groups, &args)?;
        Ok(totals)
    }

    /// Scans the values into `out`, or else the partials of `source`.
    pub fn run(&self, extent: Extent, source: Option<Arg>, out: Arg) -> Result<()> {
        let (walk @ Walk { parts, .. }, groups) = self.walk(extent, source.is_some());
        let count = if parts > 1 { extent.lanes() * parts } else { 1 };
        let partials = || self.engine.scratch(&[count, self.partial_bytes], DType::UChar);
        let (totals, ends) = (partials()?, partials()?);
        let mut args =
            Args::from_iter([source.unwrap_or(ends.arg()), out, totals.arg(), ends.arg()]);
        walk.bind(&mut args);
        self.lowered.bind(&mut args);
        if parts > 1 {
            self.engine.run(&self.compiled, "_totals", groups, &args)?;
            self.run(Extent { length: parts, ..extent }, Some(totals.arg()), ends.arg())?;
        }
        self.engine.run(&self.compiled, "", groups, &args)
    }
}
