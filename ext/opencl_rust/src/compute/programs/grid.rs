//! Launch geometry: how a kernel's work is spread over work-groups.
//!
//! Kernels have a CPU variant, whose work-group is one work-item with a long contiguous share, and a GPU variant.

use crate::cl::objects::Device;
use crate::compute::model::Checked;
use crate::compute::model::fault::fault;
use crate::tables::constants::{CL_DEVICE_MAX_COMPUTE_UNITS, CL_DEVICE_MAX_WORK_GROUP_SIZE};

/// The default work-group size of the GPU variant, where the device and the kernel allow it.
pub const FULL_GROUP: usize = 256;
/// A work-item of the CPU variant takes at least this many elements, so that the cost of starting it is small.
pub const CPU_SHARE: usize = 1 << 14;
/// This many work-groups fill any device.
const MAX_GROUPS: usize = 2048;
/// The values that a work-group should at least take. A GPU starts one in the time that it moves about half as many.
const GROUP_VALUES: usize = 2048;
/// The work-group size that NVIDIA's GPUs allow for any kernel.
const NVIDIA_GROUP: usize = 1024;

/// A work-group size, and the facts about a device that decide how many work-groups to launch.
#[derive(Clone, Copy)]
pub struct Grid {
    /// The work-group size: a power of two, and 1 in the CPU variant.
    pub group: usize,
    /// The largest work-group size that is safe to ask for, when one work-group is to take a long row alone.
    pub max_group: usize,
    /// How many work-groups keep the device busy.
    busy_groups: usize,
    /// The device's compute units.
    pub units: usize,
    /// The most iterations that a work-item's loop may make, leaving room for short loops inside it.
    pub max_loop_length: usize,
}

impl Grid {
    /// The default for `device`. The environment variable `OPENCL_KERNEL_SHAPE` can force either variant.
    pub fn of(device: &Device) -> Checked<Self> {
        let setting = std::env::var("OPENCL_KERNEL_SHAPE").unwrap_or_default();
        let wants_cpu_variant = match setting.to_lowercase().as_str() {
            "" => device.is_cpu(),
            "cpu" => true,
            "gpu" => false,
            other => {
                fault!(Argument, "OPENCL_KERNEL_SHAPE is cpu or gpu, not {other:?}")
            }
        };
        let largest =
            device.query_or_zero::<usize>(CL_DEVICE_MAX_WORK_GROUP_SIZE).clamp(1, FULL_GROUP);
        let group = 1 << largest.ilog2();
        let units = device.query_or_zero::<u32>(CL_DEVICE_MAX_COMPUTE_UNITS).max(1) as usize;
        // This driver silently ends long loops. The GPU variant, spread over many work-groups, has short ones.
        if device.is_cpu() && device.platform.quirks.cuts_loops_on_cpus {
            return Ok(Self {
                group,
                max_group: group,
                busy_groups: MAX_GROUPS,
                units,
                max_loop_length: 1 << 10,
            });
        }
        Ok(Self {
            group: if wants_cpu_variant { 1 } else { group },
            max_group: if device.platform.quirks.has_ptx { NVIDIA_GROUP } else { group },
            busy_groups: (8 * units).min(MAX_GROUPS),
            units,
            max_loop_length: 1 << 30,
        })
    }

    /// Whether kernels use the CPU variant.
    pub fn is_cpu_variant(self) -> bool {
        self.group == 1
    }

    /// Whether the work-groups are larger than the default.
    pub fn is_wide(self) -> bool {
        self.group > FULL_GROUP
    }

    pub fn with_group(self, group: usize) -> Self {
        Self { group, ..self }
    }

    /// A grid that launches up to `factor` times as many work-groups on a GPU, for work that is quicker that way.
    pub fn finer(self, factor: usize) -> Self {
        if self.is_cpu_variant() {
            self
        } else {
            Self { busy_groups: factor * self.busy_groups, ..self }
        }
    }

    /// On a GPU, enough work-groups to give each of `items` its own work-item, up to a limit. The CPU variant gets
    /// [`Self::groups_to_fill`].
    pub fn groups_to_cover(self, items: usize) -> usize {
        if self.is_cpu_variant() {
            self.groups_to_fill(items)
        } else {
            items.div_ceil(self.group).clamp(1, 1 << 22)
        }
    }

    /// Enough work-groups to keep the device busy with `items`, and no more. Each work-item then loops.
    pub fn groups_to_fill(self, items: usize) -> usize {
        let share = if self.is_cpu_variant() { CPU_SHARE } else { self.group };
        items.div_ceil(share).clamp(1, self.busy_groups)
    }

    /// How many of `pieces` pieces of work, of `values` values each, one GPU work-group should take in turn. Small
    /// pieces are batched, as long as there remain plenty of work-groups.
    pub fn rounds(self, pieces: usize, values: usize) -> usize {
        (GROUP_VALUES / values.max(1)).min(pieces / (4 * self.busy_groups)).max(1)
    }

    /// Cuts each of `rows` rows of `length` elements into chunks, one for each work-group. A chunk's size is a multiple
    /// of `tile`. There must be at least one element.
    pub fn chunks(self, rows: usize, length: usize, tile: usize) -> Chunks {
        let wanted = self.groups_to_fill(rows * length).div_ceil(rows);
        let size = length.div_ceil(wanted).clamp(1, 1 << 30).next_multiple_of(tile);
        Chunks { size, count: length.div_ceil(size) }
    }
}

/// How one row is cut: into `count` chunks of `size` elements, of which the last may be shorter.
#[derive(Clone, Copy)]
pub struct Chunks {
    pub size: usize,
    pub count: usize,
}
