//! Launches our kernels: in slices where one launch could take too long, and again where the driver refuses one.

use crate::cl::base::Object;
use crate::cl::program::{Arg, Callee, Range};
use crate::compute::exec::{Compiled, Engine};
use crate::compute::model::DType;
use crate::runtime::launch::launch;
use crate::runtime::{errors, without_gvl};
use crate::tables::errors::{
    CL_INVALID_WORK_GROUP_SIZE, CL_INVALID_WORK_ITEM_SIZE, CL_OUT_OF_RESOURCES,
};
use crate::vm::Result;
use std::sync::atomic::Ordering::Relaxed;

/// What a driver answers for a kernel whose work-groups take more than the device has.
const REFUSALS: [i32; 3] =
    [CL_OUT_OF_RESOURCES, CL_INVALID_WORK_GROUP_SIZE, CL_INVALID_WORK_ITEM_SIZE];
/// An operation has a few kernels, and each a few forms.
const MOST_TRIES: usize = 16;

/// The multiplications of floats that one launch may give each compute unit. A display resets a GPU that runs one
/// launch for two seconds. The smallest units have 8 lanes at about 1 GHz, and need a fifth of a second for these if
/// they reach a third of their peak.
const UNIT_WORK: u64 = 1 << 29;
/// For units of 128 lanes, of which at least 2 take doubles.
const WIDE_UNIT_WORK: u64 = 1 << 30;
/// A slice has a multiple of so many work-groups for each unit, so that none stands idle at its end.
const WAVE: usize = 8;

/// The work-items of so many work-groups.
pub(super) fn range(compiled: &Compiled, groups: usize) -> Range {
    Range::line(groups * compiled.grid.group, Some(compiled.grid.group))
}

impl Engine {
    /// Runs `work` again for as long as it fails with a kernel that has another form to try. It must write nothing that
    /// it has read, unless with its last launch.
    #[inline]
    pub fn retrying<T>(&self, mut work: impl FnMut() -> Result<T>) -> Result<T> {
        for _ in 1..MOST_TRIES {
            let retreats = self.compiler.retreats.load(Relaxed);
            match work() {
                Err(error)
                    if self.compiler.retreats.load(Relaxed) != retreats
                        && errors::is_ours(&error) => {}
                outcome => return outcome,
            }
        }
        work()
    }

    /// Launches the kernel of `built` whose name ends in `suffix`.
    pub fn run(
        &self,
        compiled: &Compiled,
        suffix: &str,
        groups: usize,
        args: &[Arg],
    ) -> Result<()> {
        self.run_over(compiled, suffix, &range(compiled, groups), args)
    }

    /// [`Self::run`] for a kernel that finds its index by `GROUP_ID`, and whose work can grow faster than its memory.
    /// Each work-group takes as long as `work` multiplications of `dtype` do in a matrix product.
    pub fn run_in_slices(
        &self,
        compiled: &Compiled,
        groups: usize,
        (work, dtype): (usize, DType),
        args: &[Arg],
    ) -> Result<()> {
        let slice = self.groups_in_a_slice(work, dtype);
        // In the CPU shape, a work-item finds its share from the size of the launch.
        if groups <= slice || compiled.grid.is_serial() {
            return self.run(compiled, "", groups, args);
        }
        for first in (0..groups).step_by(slice) {
            let offset = Some([first * compiled.grid.group, 0, 0]);
            self.run_over(
                compiled,
                "",
                &Range { offset, ..range(compiled, slice.min(groups - first)) },
                args,
            )?;
            // A driver may hand the GPU all that one flush brings as one job.
            self.start()?;
        }
        Ok(())
    }

    fn groups_in_a_slice(&self, work: usize, dtype: DType) -> usize {
        let device = &self.queue.device;
        if device.is_cpu() {
            return usize::MAX;
        }
        let unit_work = match dtype.part().size() {
            _ if device.platform.quirks.has_ptx => WIDE_UNIT_WORK,
            8 => UNIT_WORK / 8,
            _ => UNIT_WORK,
        };
        let work = work.max(1) as u64 * if dtype.is_complex() { 4 } else { 1 };
        let for_each_unit = (unit_work / work).max(1) as usize;
        let in_waves =
            if for_each_unit < WAVE { for_each_unit } else { for_each_unit / WAVE * WAVE };
        in_waves.saturating_mul(self.compiler.grid.units)
    }

    fn run_over(
        &self,
        compiled: &Compiled,
        suffix: &str,
        range: &Range,
        args: &[Arg],
    ) -> Result<()> {
        let callee =
            Callee::Shared { program: &compiled.program, kernel: compiled.kernel(suffix)?, args };
        let launched = launch(self.submission()?, callee, range).inspect_err(|error| {
            // Once a slice has run, the work cannot begin again.
            let is_first = range.offset.is_none_or(|[first, ..]| first == 0);
            if is_first && REFUSALS.iter().any(|code| errors::has_code(error, *code)) {
                self.compiler.give_up(compiled);
            }
        });
        let event = launched?.event;
        for arg in args {
            if let Arg::Mem(mem) = arg {
                mem.first_write.note(event.as_ref(), &self.queue)?;
            }
        }
        Ok(())
    }

    /// Sends what has been enqueued to the device, on drivers that would keep it until a wait.
    pub fn start(&self) -> Result<()> {
        let device = &self.queue.device;
        // Some drivers block in a flush of work that waits for a user event.
        let is_needless = device.platform.quirks.starts_at_once(device.is_cpu());
        if !is_needless && !self.queue.user_events().may_hold_back() && !self.is_recording() {
            without_gvl(&self.queue.handle().flush())??;
        }
        Ok(())
    }
}
