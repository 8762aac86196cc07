//! The launches of `scan_across.cl`.

use crate::compute::arrays::{Dense, Engine};
use crate::compute::error::Result;
use crate::compute::model::Extent;
use crate::compute::programs::{Args, Compiled, Lowered, long_arg};
use std::rc::Rc;

/// The lanes that a work-item of the CPU shape walks side by side.
const CPU_WIDTH: usize = 64;
/// The bounds of one work-item's steps. The upper one keeps a float sum close, and Rusticl's loops short.
const FEWEST_STEPS: usize = 32;
const MOST_STEPS: usize = 1 << 10;

pub struct Walk<'a> {
    engine: &'a Engine,
    lowered: &'a Lowered,
    compiled: &'a Rc<Compiled>,
    extent: Extent,
    /// The steps of one part.
    share: usize,
    parts: usize,
    groups: usize,
}

impl<'a> Walk<'a> {
    pub fn new(
        engine: &'a Engine,
        lowered: &'a Lowered,
        compiled: &'a Rc<Compiled>,
        extent: Extent,
    ) -> Self {
        let grid = compiled.grid;
        let Extent { outer, length, inner } = extent;
        let size = extent.lanes() * length;
        let walkers = outer * inner.div_ceil(if grid.is_serial() { CPU_WIDTH } else { 1 });
        let wanted_parts = (grid.groups_to_fill(size) * grid.group / walkers).max(1);
        let share = length.div_ceil(wanted_parts).clamp(FEWEST_STEPS, MOST_STEPS);
        let parts = length.div_ceil(share);
        let groups = grid.groups_to_cover(if grid.is_serial() { size } else { walkers * parts });
        Self { engine, lowered, compiled, extent, share, parts, groups }
    }

    /// How the totals of the parts lie, if a lane has more than one.
    pub fn extent_of_parts(&self) -> Option<Extent> {
        (self.parts > 1).then_some(Extent { length: self.parts, ..self.extent })
    }

    pub fn run(&self, suffix: &str, out: &Dense, totals: &Dense, ends: &Dense) -> Result<()> {
        let Extent { outer, length, inner } = self.extent;
        let mut args = Args::from_iter([out.arg(), totals.arg(), ends.arg()]);
        args.extend([outer, length, inner, self.parts, self.share].map(long_arg));
        self.lowered.bind(&mut args);
        self.engine.run(self.compiled, suffix, self.groups, &args)
    }
}
