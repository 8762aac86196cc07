//! Steps that were captured by `queue.record`, to be run again.

use crate::cl::base::blocking::blocking;
use crate::cl::base::{Blocking, Event, Result, lock};
use crate::cl::commands::command_buffer::CommandBuffer;
use crate::cl::commands::{Step, step};
use crate::cl::memory::Region;
use crate::cl::program::FrozenFlag;
use crate::cl::queue::command::command;
use crate::cl::queue::{Command, Enqueued, Label, Placement, Queue, Use};
use std::sync::{Arc, Mutex};

/// What a recording is made from.
#[derive(Default)]
pub struct Script {
    pub steps: Vec<Step>,
    /// Whether a step relies on following every earlier command, even on an out-of-order queue.
    pub follows_queue: bool,
    /// On a watched queue, the memory of its steps.
    pub uses: Vec<Use>,
    /// One for each array that its steps write.
    pub written_arrays: Vec<FrozenFlag>,
}

pub struct Recording {
    /// Released before the steps, whose objects it uses.
    buffer: Option<CommandBuffer>,
    pub queue: Arc<Queue>,
    pub script: Script,
    /// The places of the steps that use shared memory, which may be freed between replays.
    sharing_steps: Vec<usize>,
    /// On an out-of-order queue, the event of the command buffer's last run.
    last_run: Mutex<Option<Event>>,
}

impl Recording {
    pub fn new(queue: Arc<Queue>, script: Script) -> Self {
        let steps = &script.steps;
        let shares = |step: &Step| !step.regions(&queue).is_ok_and(|regions| regions.is_empty());
        let sharing_steps = (0..steps.len()).filter(|index| shares(&steps[*index])).collect();
        Self { buffer: None, queue, script, sharing_steps, last_run: Mutex::default() }
    }

    /// Makes a command buffer of the steps, where one can serve.
    pub fn prepare_buffer(&self) -> impl Blocking<PreparedBuffer> {
        blocking(|| {
            // Drivers give a command buffer a profiling span that leaves out its work.
            let suits = !self.script.steps.is_empty()
                && self.sharing_steps.is_empty()
                && !self.queue.profiling;
            PreparedBuffer(if suits {
                CommandBuffer::new(&self.queue, &self.script.steps)
            } else {
                None
            })
        })
    }

    pub fn with_buffer(self, prepared: PreparedBuffer) -> Self {
        Self { buffer: prepared.0, ..self }
    }

    pub fn has_command_buffer(&self) -> bool {
        self.buffer.is_some()
    }

    /// The shared memory that a replay uses. It fails if any has been freed.
    pub fn regions(&self) -> Result<Vec<Arc<Region>>> {
        let mut regions = Vec::new();
        for index in &self.sharing_steps {
            regions.extend(self.script.steps[*index].regions(&self.queue)?);
        }
        Ok(regions)
    }

    /// The command that runs all the steps. A long one is enqueued while other threads run, so replays take turns.
    pub fn replay(&self) -> impl Command {
        let steps = &self.script.steps;
        let parts = steps.len().max(1) as u64;
        command(Label { parts, is_timed: false, ..Label::named("recording") }, |at| {
            let _turn = lock(&self.queue.replaying);
            match self.enqueue_buffer(at) {
                Some(enqueued) => Ok(enqueued),
                None => step::enqueue_all(&self.queue, steps, at, |index| {
                    format!("step {index} of the recording")
                }),
            }
        })
    }

    /// Enqueues the command buffer, if there is one and it can run now.
    ///
    /// Up to revision 0.9.7 a driver refuses one that is still pending. Since then, two runs that no
    /// dependency orders are undefined, so on an out-of-order queue the second is never tried.
    fn enqueue_buffer(&self, at: &Placement) -> Option<Enqueued> {
        let buffer = self.buffer.as_ref().filter(|_| !self.queue.user_events().may_hold_back())?;
        if self.queue.in_order {
            return buffer.enqueue(at).ok();
        }
        let mut last_run = lock(&self.last_run);
        if last_run.as_ref().is_some_and(|event| !event.is_over()) {
            return None;
        }
        let enqueued = buffer.enqueue(&Placement { wants_event: true, ..*at }).ok()?;
        *last_run = enqueued.event.as_ref().and_then(|event| event.share().ok());
        Some(enqueued)
    }
}

/// The outcome of [`Recording::prepare_buffer`].
pub struct PreparedBuffer(Option<CommandBuffer>);
