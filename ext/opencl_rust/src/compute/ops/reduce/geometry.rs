//! How a reduction is dealt out among work-items. It follows from the shape alone: see `reduce.cl`.

use crate::compute::graph::rows::LONGEST_ROW;
use crate::compute::model::Extent;
use crate::compute::programs::Grid;

/// The values that a work-item of the CPU shape loads at a time.
const BLOCK: usize = 256;
/// A work-item takes at least this many steps along the axis, if it has so many.
const FEWEST_STEPS: usize = 16;
/// So many steps take no longer on a GPU than the launch that would join parts.
const STEPS_FOR_A_LAUNCH: usize = 32;
/// The most steps that a work-item of the GPU shape takes, since Rusticl cuts long loops short.
const MOST_STEPS: usize = 1 << 14;
/// The work-items that read side by side on a GPU.
const WARP: usize = 32;
/// A long row, or the results that lie side by side, get this many work-items, so that there are several rounds of
/// work-groups to even out.
const FEWEST_LANES: usize = 128;

pub struct Geometry {
    pub lanes: usize,
    pub parts: usize,
    pub groups: usize,
}

fn power_of_two_up_to(number: usize) -> usize {
    1 << number.max(1).ilog2()
}

impl Geometry {
    /// For the first kernel. There is at least one result.
    pub fn new(grid: Grid, extent: Extent) -> Self {
        if grid.is_serial() { Self::on_a_cpu(grid, extent) } else { Self::on_a_gpu(grid, extent) }
    }

    /// Whether each result comes from neighbouring values, all of which one work-group takes.
    pub fn is_by_rows(grid: Grid, extent: Extent) -> bool {
        let is_short = (1..=LONGEST_ROW).contains(&extent.length);
        extent.inner == 1 && extent.outer > 0 && is_short && Self::new(grid, extent).parts == 1
    }

    fn on_a_cpu(grid: Grid, extent: Extent) -> Self {
        let Extent { outer, length, inner } = extent;
        let lanes;
        let items;
        if extent.is_across() {
            lanes = (BLOCK / inner).min(length / FEWEST_STEPS).max(1);
            items = outer * inner.div_ceil(BLOCK);
        } else {
            lanes = BLOCK.checked_div(length).unwrap_or(1).max(1);
            items = outer.div_ceil(lanes);
        }
        let groups = grid.groups_to_fill(extent.lanes().saturating_mul(length.max(1)));
        let parts = groups.div_ceil(items).min(length / BLOCK).max(1);
        Self { lanes, parts, groups }
    }

    fn on_a_gpu(grid: Grid, extent: Extent) -> Self {
        let Extent { length, inner, .. } = extent;
        let results = extent.lanes();
        let busy_items = grid.groups_to_fill(usize::MAX) * grid.group;
        // The results that lie side by side in a work-group, and the work-items that each result needs at least.
        let side_by_side = inner.next_power_of_two().min(WARP);
        let fewest = FEWEST_LANES / side_by_side;
        // The host reads the partials of a single result, and is quicker with fewer.
        let wanted = (busy_items / results.max(2)).max(fewest);
        let workers = wanted.min(length / FEWEST_STEPS);
        let lanes = power_of_two_up_to(workers.min(grid.group / side_by_side));
        let parts = match length.div_ceil(lanes) {
            ..=STEPS_FOR_A_LAUNCH => 1,
            steps => (workers / lanes).max(steps.div_ceil(MOST_STEPS)),
        };
        Self { lanes, parts, groups: results.div_ceil(grid.group / lanes) * parts }
    }

    /// For the second kernel, which joins the parts.
    pub fn finishing(&self, grid: Grid, extent: Extent) -> Self {
        let results = extent.lanes();
        let lanes = power_of_two_up_to(self.parts.min(grid.group));
        let groups = if grid.is_serial() {
            grid.groups_to_fill(results * self.parts)
        } else {
            results.div_ceil(grid.group / lanes)
        };
        Self { lanes, parts: self.parts, groups }
    }
}
