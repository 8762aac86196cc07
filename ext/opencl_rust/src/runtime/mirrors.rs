//! Classic commands on strided views, which reach them through a [`Mirror`].

use crate::cl::commands::Step;
use crate::cl::program::Mirror;
use crate::cl::queue::{Enqueued, Queue};
use crate::runtime::Submission;
use crate::vm::Result;
use std::sync::Arc;

/// The mirrors of a command's buffers, and whether it may write each.
#[derive(Default)]
pub struct Mirrors(pub Vec<(Arc<Mirror>, bool)>);

impl Mirrors {
    /// For a command on one buffer. A plain one has no mirror.
    #[inline]
    pub fn of(mirror: Option<Arc<Mirror>>, is_written: bool) -> Self {
        Self(Vec::from_iter(mirror.map(|mirror| (mirror, is_written))))
    }

    /// For a copy.
    pub fn between(read: Option<Arc<Mirror>>, written: Option<Arc<Mirror>>) -> Self {
        Self([Self::of(read, false).0, Self::of(written, true).0].concat())
    }

    /// A command may write only a part, so what it writes is gathered too.
    pub fn gathers(&self) -> Vec<Step> {
        self.0.iter().map(|(mirror, _)| mirror.gather()).collect()
    }

    pub fn scatters(&self) -> impl Iterator<Item = Step> {
        self.0.iter().filter(|(_, is_written)| *is_written).map(|(mirror, _)| mirror.scatter())
    }

    /// [`Self::around`] for a command that can be recorded.
    #[inline]
    pub fn perform(self, submission: Submission, step: Step) -> Result<Enqueued> {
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
        let gathered = submission.blocking(false).perform_as_one("gather", self.gathers())?;
        let enqueued = command(following(queue, gathered).blocking(is_blocking))?;
        self.scatters().try_fold(enqueued, |earlier, step| {
            following(queue, earlier).blocking(is_blocking).perform(step)
        })
    }
}

/// For a command that waits for `earlier`, even on an out-of-order queue.
pub fn following(queue: &Queue, earlier: Enqueued) -> Submission<'_> {
    Submission::new(queue, earlier.event.into_iter().collect())
}
