//! Runs the classic API's commands on strided array views. Each view is replaced by a [`Mirror`], a dense copy:
//!
//! ```text
//! enqueue_write_buffer(column, data)
//!   gather    column -> mirror
//!   command   data   -> mirror
//!   scatter   mirror -> column
//! ```

use crate::cl::commands::RecordableStep;
use crate::cl::program::Mirror;
use crate::cl::queue::{Enqueued, Queue};
use crate::runtime::{Submission, builds, memory};
use crate::vm::Result;
use std::sync::Arc;

/// The mirrors of a command's buffers, each with whether the command may write it.
#[derive(Default)]
pub struct Mirrors(pub Vec<(Arc<Mirror>, bool)>);

impl Mirrors {
    /// The mirrors of a command on one buffer. A contiguous buffer has no mirror.
    #[inline]
    pub fn of(mirror: Option<Arc<Mirror>>, is_written: bool) -> Self {
        Self(Vec::from_iter(mirror.map(|mirror| (mirror, is_written))))
    }

    /// The mirrors of a copy's source and destination.
    pub fn between(read: Option<Arc<Mirror>>, written: Option<Arc<Mirror>>) -> Self {
        Self([Self::of(read, false).0, Self::of(written, true).0].concat())
    }

    /// Returns `[gathers, scatters]`: the steps that fill the mirrors on `queue`, and the steps that write them back. A
    /// command may write only part of a mirror, so written mirrors are gathered too.
    pub fn steps_on(&self, queue: &Queue) -> Result<[Vec<RecordableStep>; 2]> {
        let gathers = self.0.iter().map(|(mirror, _)| on_device_of(queue, mirror.gather()));
        let written = self.0.iter().filter(|(_, is_written)| *is_written);
        let scatters = written.map(|(mirror, _)| on_device_of(queue, mirror.scatter()));
        Ok([gathers.collect::<Result<_>>()?, scatters.collect::<Result<_>>()?])
    }

    /// [`Self::around`] for a command that can be recorded.
    #[inline]
    pub fn perform(self, submission: Submission, step: RecordableStep) -> Result<Enqueued> {
        self.around(submission, |submission| submission.perform(step))
    }

    /// Lets `command` enqueue itself, between the steps that fill the mirrors and write them back.
    /// `submission` holds nothing yet.
    #[inline]
    pub fn around(
        self,
        submission: Submission,
        command: impl FnOnce(Submission) -> Result<Enqueued>,
    ) -> Result<Enqueued> {
        if self.0.is_empty() {
            return command(submission);
        }
        let queue = submission.queue;
        let is_blocking = submission.is_blocking();
        let [gathers, scatters] = self.steps_on(queue)?;
        let gathered = submission.blocking(false).perform_as_one("gather", gathers)?;
        let enqueued = command(following(queue, gathered).blocking(is_blocking))?;
        scatters.into_iter().try_fold(enqueued, |earlier, step| {
            following(queue, earlier).blocking(is_blocking).perform(step)
        })
    }
}

/// Adapts a gather or scatter step to the device of `queue`. A mirror's kernels were built for its array's device, so
/// they are built again for any other device of the context.
fn on_device_of(queue: &Queue, step: RecordableStep) -> Result<RecordableStep> {
    let device = &queue.device;
    match step {
        RecordableStep::Launch { kernel, range } if !kernel.bare.runs_on(device) => {
            let program = match kernel.program.known_rebuild_for(device) {
                Some(known) => known,
                None => builds::run(kernel.program.clone().rebuilt_for(device.clone()))??,
            };
            Ok(RecordableStep::Launch {
                kernel: memory::retrying(|| kernel.counterpart_in(&program))?,
                range,
            })
        }
        step => Ok(step),
    }
}

/// A submission that waits for `earlier`, even on an out-of-order queue.
pub fn following(queue: &Queue, earlier: Enqueued) -> Submission<'_> {
    Submission::new(queue, earlier.event.into_iter().collect())
}
