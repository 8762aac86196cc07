//! How a reduction is dealt out among work-items. It follows from the shape and the type alone, never from strides.

use crate::compute::graph::rows::LONGEST_ROW;
use crate::compute::model::{DType, Extent};
use crate::compute::programs::Grid;

/// The values that a work-item of the CPU shape loads at a time.
const BLOCK: usize = 256;
/// A work-item takes at least this many steps along the axis, if it has so many. Along a row of narrow values, it takes
/// the bytes of so many floats.
const MIN_STEPS: usize = 16;
/// So many steps take no longer on a GPU than the launch that would combine parts.
const STEPS_FOR_A_LAUNCH: usize = 32;
/// The most steps that a work-item of the GPU shape takes, since Rusticl cuts long loops short.
const MAX_STEPS: usize = 1 << 14;
/// A work-item of a GPU takes at most so many steps of a row that shares its launch with later work.
const MAX_ROW_STEPS: usize = 64;
/// The work-items that read side by side on a GPU.
const WARP: usize = 32;
/// A long row, or the results that lie side by side, get this many work-items, so that there are several rounds of
/// work-groups to even out.
const MIN_LANES: usize = 128;

pub struct Geometry {
    /// In the GPU shape, the work-items of a work-group that share a result. In the CPU shape, the short rows or the
    /// steps across that one block holds.
    pub lanes: usize,
    /// The work-groups that share a result.
    pub parts: usize,
    /// The results that a work-group of the GPU shape takes, or a work-item of the CPU shape at a time.
    pub band: usize,
    pub groups: usize,
}

fn power_of_two_up_to(number: usize) -> usize {
    1 << number.max(1).ilog2()
}

impl Geometry {
    /// For the first kernel, over values of type `own`. There is at least one result.
    pub fn new(grid: Grid, extent: Extent, own: DType) -> Self {
        if grid.is_serial() {
            Self::on_a_cpu(grid, extent)
        } else {
            Self::on_a_gpu(grid, extent, own)
        }
    }

    /// The grid for results that stay on the device. One wide work-group takes a long row in the time of a launch or
    /// two, and then needs no second launch.
    pub fn grid_for(grid: Grid, extent: Extent) -> Grid {
        let usual = if extent.outer < 2 * grid.units { STEPS_FOR_A_LAUNCH } else { MAX_ROW_STEPS };
        let lengths = usual * grid.group + 1..=MAX_ROW_STEPS * grid.widest_group;
        let is_long_row =
            !grid.is_serial() && !extent.is_across() && lengths.contains(&extent.length);
        if is_long_row { grid.with_group(grid.widest_group) } else { grid }
    }

    /// Whether each result comes from neighbouring values, all of which one work-group takes.
    pub fn is_by_rows(grid: Grid, extent: Extent, own: DType) -> bool {
        let grid = Self::grid_for(grid, extent);
        let longest = if grid.is_serial() { LONGEST_ROW } else { MAX_ROW_STEPS * grid.group };
        let is_short = (1..=longest).contains(&extent.length);
        extent.inner == 1 && extent.outer > 0 && is_short && Self::new(grid, extent, own).parts == 1
    }

    fn on_a_cpu(grid: Grid, extent: Extent) -> Self {
        let Extent { outer, length, inner } = extent;
        let lanes;
        let items;
        if extent.is_across() {
            lanes = (BLOCK / inner).min(length / MIN_STEPS).max(1);
            items = outer * inner.div_ceil(BLOCK);
        } else {
            lanes = BLOCK.checked_div(length).unwrap_or(1).max(1);
            items = outer.div_ceil(lanes);
        }
        let groups = grid.groups_to_fill(extent.lanes().saturating_mul(length.max(1)));
        let parts = groups.div_ceil(items).min(length / BLOCK).max(1);
        Self { lanes, parts, band: lanes, groups }
    }

    fn on_a_gpu(grid: Grid, extent: Extent, own: DType) -> Self {
        let Extent { length, inner, .. } = extent;
        let results = extent.lanes();
        if grid.is_wide() {
            return Self { lanes: grid.group, parts: 1, band: 1, groups: results };
        }
        let busy_items = grid.groups_to_fill(usize::MAX) * grid.group;
        // The results that lie side by side in a work-group. A few are all taken at once, so that it reads one run.
        let side_by_side =
            if inner <= grid.group / 2 { inner.next_power_of_two() } else { WARP.min(grid.group) };
        // The host reads the partials of a single result, and is quicker with fewer.
        let wanted = (busy_items / results.max(2)).max(MIN_LANES / side_by_side);
        let min_steps =
            if extent.is_across() { MIN_STEPS } else { MIN_STEPS * 4 / own.size().min(4) };
        let workers = wanted.min(length / min_steps);
        let lanes = power_of_two_up_to(workers.min(grid.group / side_by_side));
        let parts = match length.div_ceil(lanes) {
            steps if steps <= STEPS_FOR_A_LAUNCH => 1,
            steps => (workers / lanes).max(steps.div_ceil(MAX_STEPS)),
        };
        let mut band = grid.group / lanes;
        if !extent.is_across() {
            band *= grid.rounds(results.div_ceil(band), band.saturating_mul(length));
        }
        Self { lanes, parts, band, groups: results.div_ceil(band) * parts }
    }

    /// For the second kernel, which combines the parts.
    pub fn finishing(&self, grid: Grid, extent: Extent) -> Self {
        let results = extent.lanes();
        let lanes = power_of_two_up_to(self.parts.min(grid.group));
        let band = grid.group / lanes;
        let groups = if grid.is_serial() {
            grid.groups_to_fill(results * self.parts)
        } else {
            results.div_ceil(band)
        };
        Self { lanes, parts: self.parts, band, groups }
    }
}
