//! How a kernel's work is spread over work-groups.

use crate::cl::objects::Device;
use crate::compute::model::Checked;
use crate::compute::model::fault::fault;
use crate::tables::constants::{CL_DEVICE_MAX_COMPUTE_UNITS, CL_DEVICE_MAX_WORK_GROUP_SIZE};

/// The work-group size of the GPU shape, where the device and the kernel allow it.
pub const FULL_GROUP: usize = 256;
/// A CPU work-item takes at least this many elements, so that starting it costs little beside them.
pub const CPU_SHARE: usize = 1 << 14;
/// The work-groups that fill any device.
const MOST_GROUPS: usize = 2048;
/// A GPU starts a work-group in the time that it moves about half so many values.
const GROUP_VALUES: usize = 2048;
/// The work-items that NVIDIA's GPUs allow in a work-group of any kernel.
const NVIDIA_GROUP: usize = 1024;

#[derive(Clone, Copy)]
pub struct Grid {
    /// The work-items of a work-group: a power of two, and 1 in the CPU shape.
    pub group: usize,
    /// The work-items that a work-group can count on, where one is to take a long row alone.
    pub widest_group: usize,
    /// The work-groups that keep the device busy.
    busy_groups: usize,
    /// The device's compute units.
    pub units: usize,
    /// The rounds that a work-item's loop may make, with room for short loops inside it.
    pub longest_loop: usize,
}

impl Grid {
    pub fn of(device: &Device) -> Checked<Self> {
        let setting = std::env::var("OPENCL_KERNEL_SHAPE").unwrap_or_default();
        let wants_cpu_shape = match setting.to_lowercase().as_str() {
            "" => device.is_cpu(),
            "cpu" => true,
            "gpu" => false,
            other => {
                fault!(Argument, "OPENCL_KERNEL_SHAPE is cpu or gpu, not {other:?}")
            }
        };
        let largest = device.fact::<usize>(CL_DEVICE_MAX_WORK_GROUP_SIZE).clamp(1, FULL_GROUP);
        let group = 1 << largest.ilog2();
        let units = device.fact::<u32>(CL_DEVICE_MAX_COMPUTE_UNITS).max(1) as usize;
        // The GPU shape, spread over many work-groups, has short loops.
        if device.is_cpu() && device.platform.quirks.cuts_loops_on_cpus {
            return Ok(Self {
                group,
                widest_group: group,
                busy_groups: MOST_GROUPS,
                units,
                longest_loop: 1 << 10,
            });
        }
        Ok(Self {
            group: if wants_cpu_shape { 1 } else { group },
            widest_group: if device.platform.quirks.has_ptx { NVIDIA_GROUP } else { group },
            busy_groups: (8 * units).min(MOST_GROUPS),
            units,
            longest_loop: 1 << 30,
        })
    }

    /// Whether kernels take the CPU shape.
    pub fn is_serial(self) -> bool {
        self.group == 1
    }

    /// Whether its work-groups are larger than the usual ones.
    pub fn is_wide(self) -> bool {
        self.group > FULL_GROUP
    }

    pub fn with_group(self, group: usize) -> Self {
        Self { group, ..self }
    }

    /// For work that is quicker in `factor` times as many work-groups, on a GPU.
    pub fn finer(self, factor: usize) -> Self {
        if self.is_serial() {
            self
        } else {
            Self { busy_groups: factor * self.busy_groups, ..self }
        }
    }

    /// Enough work-groups for each of `items` to have a work-item of its own, on a GPU.
    pub fn groups_to_cover(self, items: usize) -> usize {
        if self.is_serial() {
            self.groups_to_fill(items)
        } else {
            items.div_ceil(self.group).clamp(1, 1 << 22)
        }
    }

    /// Enough work-groups to keep the device busy with `items`, and no more.
    pub fn groups_to_fill(self, items: usize) -> usize {
        let share = if self.is_serial() { CPU_SHARE } else { self.group };
        items.div_ceil(share).clamp(1, self.busy_groups)
    }

    /// How many of so many `pieces` of work a work-group of a GPU should take in turn, if each has so many `values`.
    pub fn rounds(self, pieces: usize, values: usize) -> usize {
        (GROUP_VALUES / values.max(1)).min(pieces / (4 * self.busy_groups)).max(1)
    }

    /// Cuts rows into one chunk of whole tiles for each work-group. There is at least one element.
    pub fn chunks(self, rows: usize, length: usize, tile: usize) -> Chunks {
        let wanted = self.groups_to_fill(rows * length).div_ceil(rows);
        let size = length.div_ceil(wanted).clamp(1, 1 << 30).next_multiple_of(tile);
        Chunks { size, count: length.div_ceil(size) }
    }
}

/// The chunks of one row.
#[derive(Clone, Copy)]
pub struct Chunks {
    pub size: usize,
    pub count: usize,
}
