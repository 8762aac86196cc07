//! Classic commands on strided views, which reach them through a [`Mirror`].

use crate::cl::command::Enqueued;
use crate::cl::mirror::Mirror;
use crate::cl::queue::Queue;
use crate::cl::step::Step;
use crate::runtime::submission::Submission;
use crate::vm::base::Result;
use std::sync::Arc;

/// The mirrors of the buffers that a command reads and writes. A plain buffer has none.
#[derive(Default)]
pub struct Mirrors {
    pub read: Option<Arc<Mirror>>,
    pub written: Option<Arc<Mirror>>,
}

impl Mirrors {
    /// For a command on one buffer.
    #[inline]
    pub fn of(mirror: Option<Arc<Mirror>>, is_written: bool) -> Self {
        if is_written {
            Self { read: None, written: mirror }
        } else {
            Self { read: mirror, written: None }
        }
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
        if self.read.is_none() && self.written.is_none() {
            return command(submission);
        }
        let queue = submission.queue;
        let is_blocking = submission.is_blocking();
        // The command may write only a part, so what it writes is gathered too.
        let mirrors = self.read.iter().chain(&self.written);
        let gathers = mirrors.map(|mirror| Step::from(&mirror.gather)).collect();
        let gathered = submission.blocking(false).perform_as_one("gather", gathers)?;
        let enqueued = command(following(queue, gathered).blocking(is_blocking))?;
        match &self.written {
            Some(mirror) => write_back(following(queue, enqueued).blocking(is_blocking), mirror),
            None => Ok(enqueued),
        }
    }
}

/// For a command that waits for `earlier`, even on an out-of-order queue.
pub fn following(queue: &Queue, earlier: Enqueued) -> Submission<'_> {
    Submission::new(queue, earlier.event.into_iter().collect())
}

pub fn write_back(submission: Submission, mirror: &Mirror) -> Result<Enqueued> {
    submission.perform(Step::from(&mirror.scatter))
}
