//! How a reduction is divided among work-items and work-groups. The division depends only on the shape and the type,
//! never on strides, so that the order of a sum does not depend on fusion.
//!
//! The input is seen as (outer, length, inner), and `length` is reduced. A *lane* is the `length` elements that make
//! one result, and a *step* is one position along it. Lanes are contiguous *rows* if `inner` is 1, and otherwise lie
//! *across* memory. For rows in the GPU variant, with work-groups of 256 and a `parallelism` of 128:
//!
//! ```text
//!                  part 0                     part 1
//! result 0   work-group 0, items   0..128   work-group 1, items   0..128     a band of 2 results
//! result 1   work-group 0, items 128..256   work-group 1, items 128..256
//! ```
//!
//! With more than one part, a second kernel combines the partials of each result.

use crate::compute::graph::rows::MAX_ROW_LENGTH;
use crate::compute::model::{DType, Extent};
use crate::compute::programs::Grid;

/// How many values a work-item of the CPU variant loads at a time. It equals `BLOCK` in `axis_cpu.cl`.
const BLOCK: usize = 256;
/// A work-item takes at least this many steps of a lane that is long enough. Along a row of values narrower than a
/// float, it takes as many bytes as this many floats have.
const MIN_STEPS: usize = 16;
/// On a GPU, this many steps take no longer than the second launch that would combine parts.
const STEPS_FOR_A_LAUNCH: usize = 32;
/// The most steps that a work-item of the GPU variant takes, since Rusticl cuts long loops short.
const MAX_STEPS: usize = 1 << 14;
/// The most steps that a GPU's work-item takes of a row whose reduction shares its launch with later work.
const MAX_ROW_STEPS: usize = 64;
/// The number of work-items whose loads a GPU coalesces.
const WARP: usize = 32;
/// A long row, or a set of results that lie side by side, gets at least this many work-items. That makes several waves
/// of work-groups, which evens out the load.
const MIN_WORKERS: usize = 128;

/// The division of one reduction kernel's work.
pub struct Geometry {
    /// What a work-group does side by side. In the GPU variant it is the work-items that share one result. In the CPU
    /// variant it is the short rows, or the steps across memory, that one block of values holds.
    pub parallelism: usize,
    /// How many parts each lane is split into. In the GPU variant each part has its own work-group.
    pub parts: usize,
    /// How many results a work-group of the GPU variant takes, or a work-item of the CPU variant at a time.
    pub band: usize,
    /// How many work-groups to launch.
    pub groups: usize,
}

fn floor_power_of_two(number: usize) -> usize {
    1 << number.max(1).ilog2()
}

impl Geometry {
    /// Returns the geometry of the first kernel, for values of `input_type`. There must be at least one result.
    pub fn new(grid: Grid, extent: Extent, input_type: DType) -> Self {
        if grid.is_cpu_variant() {
            Self::for_cpu(grid, extent)
        } else {
            Self::for_gpu(grid, extent, input_type)
        }
    }

    /// Returns the grid for a reduction whose results stay on the device. A long row gets one extra-large work-group,
    /// which reduces it in the time of a launch or two, and needs no second kernel.
    pub fn grid_for(grid: Grid, extent: Extent) -> Grid {
        let usual_steps =
            if extent.outer < 2 * grid.units { STEPS_FOR_A_LAUNCH } else { MAX_ROW_STEPS };
        let lengths = usual_steps * grid.group + 1..=MAX_ROW_STEPS * grid.max_group;
        let is_long_row =
            !grid.is_cpu_variant() && !extent.is_across() && lengths.contains(&extent.length);
        if is_long_row { grid.with_group(grid.max_group) } else { grid }
    }

    /// Whether each lane is a contiguous row that a single work-group reduces. Such a reduction can be a stage of a
    /// fused row kernel.
    pub fn is_by_rows(grid: Grid, extent: Extent, input_type: DType) -> bool {
        let grid = Self::grid_for(grid, extent);
        let max_length =
            if grid.is_cpu_variant() { MAX_ROW_LENGTH } else { MAX_ROW_STEPS * grid.group };
        let is_short = (1..=max_length).contains(&extent.length);
        extent.inner == 1
            && extent.outer > 0
            && is_short
            && Self::new(grid, extent, input_type).parts == 1
    }

    fn for_cpu(grid: Grid, extent: Extent) -> Self {
        let Extent { outer, length, inner } = extent;
        let parallelism;
        let items;
        if extent.is_across() {
            parallelism = (BLOCK / inner).min(length / MIN_STEPS).max(1);
            items = outer * inner.div_ceil(BLOCK);
        } else {
            parallelism = BLOCK.checked_div(length).unwrap_or(1).max(1);
            items = outer.div_ceil(parallelism);
        }
        let groups = grid.groups_to_fill(extent.lanes().saturating_mul(length.max(1)));
        let parts = groups.div_ceil(items).min(length / BLOCK).max(1);
        Self { parallelism, parts, band: parallelism, groups }
    }

    fn for_gpu(grid: Grid, extent: Extent, input_type: DType) -> Self {
        let Extent { length, inner, .. } = extent;
        let results = extent.lanes();
        if grid.is_wide() {
            return Self { parallelism: grid.group, parts: 1, band: 1, groups: results };
        }
        let busy_items = grid.groups_to_fill(usize::MAX) * grid.group;
        // How many results lie side by side in a work-group. A small `inner` is taken whole, so that the work-group
        // reads contiguous memory.
        let side_by_side =
            if inner <= grid.group / 2 { inner.next_power_of_two() } else { WARP.min(grid.group) };
        // The host reads the partials of a single result itself, and is quicker with fewer of them.
        let wanted = (busy_items / results.max(2)).max(MIN_WORKERS / side_by_side);
        let min_steps =
            if extent.is_across() { MIN_STEPS } else { MIN_STEPS * 4 / input_type.size().min(4) };
        let workers = wanted.min(length / min_steps);
        let parallelism = floor_power_of_two(workers.min(grid.group / side_by_side));
        let parts = match length.div_ceil(parallelism) {
            steps if steps <= STEPS_FOR_A_LAUNCH => 1,
            steps => (workers / parallelism).max(steps.div_ceil(MAX_STEPS)),
        };
        let mut band = grid.group / parallelism;
        if !extent.is_across() {
            band *= grid.rounds(results.div_ceil(band), band.saturating_mul(length));
        }
        Self { parallelism, parts, band, groups: results.div_ceil(band) * parts }
    }

    /// Returns the geometry of the second kernel, which combines the parts of each result.
    pub fn finishing(&self, grid: Grid, extent: Extent) -> Self {
        let results = extent.lanes();
        let parallelism = floor_power_of_two(self.parts.min(grid.group));
        let band = grid.group / parallelism;
        let groups = if grid.is_cpu_variant() {
            grid.groups_to_fill(results * self.parts)
        } else {
            results.div_ceil(band)
        };
        Self { parallelism, parts: self.parts, band, groups }
    }
}
