//! Recordings: sequences of launches, copies and fills that `queue.record` has captured, to be replayed. A replay uses
//! a `cl_khr_command_buffer` where it can, and otherwise enqueues the steps one by one.

use crate::cl::base::blocking::blocking;
use crate::cl::base::{Blocking, Event, Result, lock};
use crate::cl::commands::command_buffer::CommandBuffer;
use crate::cl::commands::{RecordableStep, step};
use crate::cl::memory::Region;
use crate::cl::program::FrozenFlag;
use crate::cl::queue::command::command;
use crate::cl::queue::{Command, EnqueueTarget, Enqueued, Label, MemoryAccess, Queue};
use std::sync::{Arc, Mutex};

/// The captured steps of a recording, and what a replay must check or record for them.
#[derive(Default)]
pub struct RecordedSteps {
    pub steps: Vec<RecordableStep>,
    /// Whether a step relies on following every earlier command, even on an out-of-order queue.
    pub follows_queue: bool,
    /// The steps' memory accesses, on a queue whose commands are watched for failures.
    pub uses: Vec<MemoryAccess>,
    /// The frozen flag of each array that the steps write.
    pub written_arrays: Vec<FrozenFlag>,
}

pub struct Recording {
    /// Released before the steps, whose objects it uses.
    buffer: Option<CommandBuffer>,
    pub queue: Arc<Queue>,
    pub script: RecordedSteps,
    /// The indices of the steps that use SVM or USM, which may be freed between replays.
    shared_memory_steps: Vec<usize>,
    /// On an out-of-order queue, the event of the command buffer's last run.
    last_run: Mutex<Option<Event>>,
}

impl Recording {
    pub fn new(queue: Arc<Queue>, script: RecordedSteps) -> Self {
        let steps = &script.steps;
        let shares =
            |step: &RecordableStep| !step.regions(&queue).is_ok_and(|regions| regions.is_empty());
        let shared_memory_steps = (0..steps.len()).filter(|index| shares(&steps[*index])).collect();
        Self { buffer: None, queue, script, shared_memory_steps, last_run: Mutex::default() }
    }

    /// Creates a command buffer from the steps, if they and the queue allow it.
    pub fn prepare_buffer(&self) -> impl Blocking<PreparedBuffer> {
        blocking(|| {
            // Drivers give a command buffer a profiling span that leaves out its work.
            let suits = !self.script.steps.is_empty()
                && self.shared_memory_steps.is_empty()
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
        for index in &self.shared_memory_steps {
            regions.extend(self.script.steps[*index].regions(&self.queue)?);
        }
        Ok(regions)
    }

    /// The command that runs all the steps. A long recording is enqueued without the GVL, so a lock serializes the
    /// queue's replays.
    pub fn replay(&self) -> impl Command {
        let steps = &self.script.steps;
        let parts = steps.len().max(1) as u64;
        command(Label { parts, is_timed: false, ..Label::named("recording") }, |target| {
            let _turn = lock(&self.queue.replaying);
            match self.enqueue_buffer(target) {
                Some(enqueued) => Ok(enqueued),
                None => step::enqueue_all(&self.queue, steps, target, |index| {
                    format!("step {index} of the recording")
                }),
            }
        })
    }

    /// Enqueues the command buffer, if there is one and it can run now.
    ///
    /// Up to revision 0.9.7, a driver rejects a command buffer that is still pending. In later revisions, two runs with
    /// no dependency between them are undefined, so on an out-of-order queue an overlapping run is never attempted.
    fn enqueue_buffer(&self, target: &EnqueueTarget) -> Option<Enqueued> {
        let buffer =
            self.buffer.as_ref().filter(|_| !self.queue.user_events().may_block_commands())?;
        if self.queue.in_order {
            return buffer.enqueue(target).ok();
        }
        let mut last_run = lock(&self.last_run);
        if last_run.as_ref().is_some_and(|event| !event.has_ended()) {
            return None;
        }
        let enqueued = buffer.enqueue(&EnqueueTarget { wants_event: true, ..*target }).ok()?;
        *last_run = enqueued.event.as_ref().and_then(|event| event.share().ok());
        Some(enqueued)
    }
}

/// The outcome of [`Recording::prepare_buffer`].
pub struct PreparedBuffer(Option<CommandBuffer>);
