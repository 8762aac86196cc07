//! Launches kernels that keep each small matrix of a batch in local memory: `teams.cl`.

use crate::compute::arrays::Engine;
use crate::compute::codegen::{KernelKey, template};
use crate::compute::error::Result;
use crate::compute::model::DType;
use crate::compute::programs::Args;
use crate::compute::programs::parameters::parameters;

parameters!(
    TEAMS_STRUCT: struct Teams {
        matrices: ulong,
        /// The work-items of a team: a power of two.
        lanes: uint,
        /// The numbers that a team has room for.
        room: uint,
    }
);

template!(pub TEAMS = "teams.cl"; includes: &[&TEAMS_STRUCT]);

/// The work-items of a work-group, and so the longest side of a matrix.
pub const GROUP: usize = 64;
/// The bytes of local memory that a kernel is built with. With the fewer, a GPU runs more work-groups at once.
const ROOMS: [usize; 2] = [8 << 10, 31 << 10];
/// The work-items that keep a compute unit busy.
const BUSY_ITEMS: usize = 1024;

/// What a kernel does with each matrix.
pub struct Load {
    pub dtype: DType,
    pub matrices: usize,
    /// The numbers that it keeps, the work-items that it has work for, and about how many multiplications it makes.
    pub room: usize,
    pub lanes: usize,
    pub work: usize,
}

impl Load {
    /// The bytes of local memory that its kernel is built with, if the device has enough.
    pub fn room_bytes(&self, engine: &Engine) -> Option<usize> {
        let needed = (self.room | 1).saturating_mul(self.dtype.size());
        let rooms = if engine.is_serial() { &ROOMS[1..] } else { &ROOMS };
        rooms
            .iter()
            .copied()
            .find(|bytes| needed <= *bytes && *bytes as u64 <= engine.queue.device.local_memory)
    }

    /// It adds the `Teams` to `args`. There is at least one matrix, and `bytes` are its [`Self::room_bytes`].
    pub fn launch(
        &self,
        engine: &Engine,
        mut key: KernelKey,
        bytes: usize,
        args: &Args,
    ) -> Result<()> {
        let &Self { dtype, matrices, work, .. } = self;
        // An odd room keeps neighbouring teams in different banks.
        let room = self.room | 1;
        key.define_number("ROOM", bytes / dtype.size());
        key.group = Some(GROUP);
        engine.retrying(|| {
            let compiled = engine.compiler.compile(key.clone())?;
            let grid = compiled.grid;
            let fitting = grid.group >> (bytes / dtype.size() / room).min(grid.group).ilog2();
            let useful = self.lanes.min(grid.units * BUSY_ITEMS / matrices).next_power_of_two();
            let lanes = useful.min(grid.group).max(fitting);
            let in_a_group = grid.group / lanes;
            let groups = match grid.is_serial() {
                true => grid.groups_to_fill(matrices.saturating_mul(work)).min(matrices),
                false => matrices.div_ceil(in_a_group),
            };
            let mut args = args.clone();
            Teams { matrices, lanes, room }.bind(&mut args);
            engine.run_in_slices(&compiled, groups, (in_a_group * work, dtype), &args)
        })
    }
}
