//! Scans along a strided axis, or along very short rows: `across.cl`. Neighbouring work-items take neighbouring lanes,
//! where a *lane* is the elements of one scan.

use crate::compute::arrays::{Dense, Engine};
use crate::compute::codegen::template;
use crate::compute::error::Result;
use crate::compute::model::{DType, Extent};
use crate::compute::programs::parameters::parameters;
use crate::compute::programs::{Compiled, LaunchArg, LaunchArgs, Lowered};
use std::rc::Rc;

parameters!(
    /// The kernels' parameters: a scan's [`Extent`], whose axis is cut into `parts` of `part_length` steps.
    WALK: struct Walk {
        outer: ulong,
        length: ulong,
        inner: ulong,
        parts: ulong,
        part_length: ulong,
        is_of_totals: uint,
    }
);

template!(pub ACROSS = "across.cl"; includes: &[&WALK], suffixes: &["", "_totals"]);

/// How many lanes a work-item of the CPU variant walks side by side. It equals `WIDTH` in `across.cl`.
const CPU_WIDTH: usize = 64;
/// The limits of the steps in one part. The upper limit keeps a float sum accurate, and keeps loops short for Rusticl.
const MIN_STEPS: usize = 32;
const MAX_STEPS: usize = 1 << 10;

/// The built kernels of `across.cl`, with their input.
pub struct AcrossScan<'a> {
    pub engine: &'a Engine,
    pub lowered: Lowered,
    pub compiled: Rc<Compiled>,
    /// The size of the reducer's `Partial`.
    pub partial_bytes: usize,
}

impl AcrossScan<'_> {
    /// Returns how the axis is cut into parts, and the number of work-groups to launch.
    fn walk(&self, extent: Extent, is_of_totals: bool) -> (Walk, usize) {
        let grid = self.compiled.grid;
        let Extent { outer, length, inner } = extent;
        let size = extent.lanes() * length;
        let walkers = outer * inner.div_ceil(if grid.is_cpu_variant() { CPU_WIDTH } else { 1 });
        let wanted_parts = (grid.groups_to_fill(size) * grid.group / walkers).max(1);
        let part_length = length.div_ceil(wanted_parts).clamp(MIN_STEPS, MAX_STEPS);
        let parts = length.div_ceil(part_length);
        let groups =
            grid.groups_to_cover(if grid.is_cpu_variant() { size } else { walkers * parts });
        (
            Walk { outer, length, inner, parts, part_length, is_of_totals: is_of_totals.into() },
            groups,
        )
    }

    /// Runs only the first pass, and returns the total of each part. The reducer's partial must be one value of
    /// `dtype`.
    pub fn total_parts(&self, extent: Extent, dtype: DType) -> Result<Dense> {
        let (walk, groups) = self.walk(extent, false);
        let totals = Dense::new(self.engine, &[extent.lanes() * walk.parts], dtype)?;
        // That pass uses only the third of the four buffers.
        let mut args = LaunchArgs::from_elem(totals.arg(), 4);
        walk.bind(&mut args);
        self.lowered.bind(&mut args);
        self.engine.run(&self.compiled, "_totals", groups, &args)?;
        Ok(totals)
    }

    /// Scans the input values into `out`. With a `source`, it scans the partials in that buffer instead: this is how it
    /// recurses on the totals of the parts.
    pub fn run(&self, extent: Extent, source: Option<LaunchArg>, out: LaunchArg) -> Result<()> {
        let (walk @ Walk { parts, .. }, groups) = self.walk(extent, source.is_some());
        let count = if parts > 1 { extent.lanes() * parts } else { 1 };
        let partials = || self.engine.scratch(&[count, self.partial_bytes], DType::UChar);
        let (totals, ends) = (partials()?, partials()?);
        let mut args =
            LaunchArgs::from_iter([source.unwrap_or(ends.arg()), out, totals.arg(), ends.arg()]);
        walk.bind(&mut args);
        self.lowered.bind(&mut args);
        if parts > 1 {
            self.engine.run(&self.compiled, "_totals", groups, &args)?;
            self.run(Extent { length: parts, ..extent }, Some(totals.arg()), ends.arg())?;
        }
        self.engine.run(&self.compiled, "", groups, &args)
    }
}
