//! Launches kernels in which a sub-group of work-items keeps one small matrix of a batch in local memory.
//!
//! The sub-groups are plain ranges of local ids (see `subgroups.cl`), not OpenCL's built-in ones. For example, if local
//! memory holds 8 matrices and a work-group has 64 work-items, a sub-group has at least 8 work-items.

use crate::compute::arrays::Engine;
use crate::compute::codegen::{KernelKey, template};
use crate::compute::error::Result;
use crate::compute::model::DType;
use crate::compute::programs::LaunchArgs;
use crate::compute::programs::parameters::parameters;

parameters!(
    SUBGROUPS_STRUCT: struct Subgroups {
        matrices: ulong,
        /// The number of work-items in a sub-group: a power of two.
        items: uint,
        /// The elements of local memory that each sub-group has.
        local_elements: uint,
    }
);

template!(pub SUBGROUPS = "subgroups.cl"; includes: &[&SUBGROUPS_STRUCT]);

/// The size of a work-group, which is also the largest order of a matrix.
pub const GROUP_SIZE: usize = 64;
/// The sizes of local memory, in bytes, that a kernel can be built with. With the smaller size, a GPU runs more
/// work-groups at once.
const LOCAL_MEMORY_SIZES: [usize; 2] = [8 << 10, 31 << 10];
/// The number of work-items that keep a compute unit busy.
const BUSY_ITEMS: usize = 1024;

/// A batch of small matrices, and what a kernel needs for each of them.
pub struct SmallBatch {
    pub dtype: DType,
    pub matrices: usize,
    /// The elements of local memory that one matrix needs.
    pub local_elements: usize,
    /// The number of work-items that one matrix has work for.
    pub useful_items: usize,
    /// The approximate number of multiplications for one matrix.
    pub work: usize,
}

impl SmallBatch {
    /// The bytes of local memory to build the kernel with, or `None` if one matrix does not fit.
    pub fn local_memory_bytes(&self, engine: &Engine) -> Option<usize> {
        let needed = (self.local_elements | 1).saturating_mul(self.dtype.size());
        let sizes =
            if engine.is_cpu_variant() { &LOCAL_MEMORY_SIZES[1..] } else { &LOCAL_MEMORY_SIZES };
        sizes
            .iter()
            .copied()
            .find(|bytes| needed <= *bytes && *bytes as u64 <= engine.queue.device.local_memory)
    }

    /// Launches the kernel with `args`, followed by the struct `Subgroups`. The batch must not be empty, and `bytes`
    /// must come from [`Self::local_memory_bytes`].
    pub fn launch(
        &self,
        engine: &Engine,
        mut key: KernelKey,
        bytes: usize,
        args: &LaunchArgs,
    ) -> Result<()> {
        let &Self { dtype, matrices, work, .. } = self;
        // An odd distance keeps neighbouring sub-groups in different banks of local memory.
        let local_elements = self.local_elements | 1;
        key.define_number("LOCAL_ELEMENTS", bytes / dtype.size());
        key.group = Some(GROUP_SIZE);
        engine.retrying(|| {
            let compiled = engine.compiler.compile(key.clone())?;
            let grid = compiled.grid;
            let min_items =
                grid.group >> (bytes / dtype.size() / local_elements).min(grid.group).ilog2();
            let useful =
                self.useful_items.min(grid.units * BUSY_ITEMS / matrices).next_power_of_two();
            let items = useful.min(grid.group).max(min_items);
            let per_group = grid.group / items;
            let groups = match grid.is_cpu_variant() {
                true => grid.groups_to_fill(matrices.saturating_mul(work)).min(matrices),
                false => matrices.div_ceil(per_group),
            };
            let mut args = args.clone();
            Subgroups { matrices, items, local_elements }.bind(&mut args);
            engine.run_in_slices(&compiled, groups, (per_group * work, dtype), &args)
        })
    }
}
