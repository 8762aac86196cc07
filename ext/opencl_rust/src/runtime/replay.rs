//! Making and running recordings.

use super::command::{self, Command, Done, Waits};
use super::launch::Callee;
use crate::cl::command_buffer::CommandBuffer;
use crate::cl::recording::{self, Draft, Step};
use crate::cl::{self, Event, Queue, gates, lock};
use crate::vm::{self, Result, gvl};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// Captures what one fiber enqueues on a queue, until it is finished or dropped.
///
/// A Ruby object owns it. A fiber that is dropped never unwinds, so only the collector can end it then.
pub struct Recorder {
    queue: Arc<Queue>,
    author: usize,
    is_started: AtomicBool,
}

impl Recorder {
    /// It is started in a second step, so that no interrupt can come between its start and its owner.
    pub fn new(queue: Arc<Queue>) -> Self {
        Self { queue, author: vm::current_fiber(), is_started: AtomicBool::new(false) }
    }

    pub fn start(&self) -> Result<()> {
        cl::library::open()?;
        if command::recording(&self.queue) {
            return command::cannot_record("another recording");
        }
        self.queue.tape.start(self.author);
        self.is_started.store(true, Relaxed);
        Ok(())
    }

    pub fn finish(&self) -> Result<Recording> {
        self.is_started.store(false, Relaxed);
        Recording::new(self.queue.clone(), self.queue.tape.stop(self.author))
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        if *self.is_started.get_mut() && !cl::library::abandoned() {
            self.queue.tape.stop(self.author);
        }
    }
}

pub struct Recording {
    /// Released before the steps, whose objects it uses.
    pub buffer: Option<CommandBuffer>,
    pub queue: Arc<Queue>,
    pub steps: Vec<Step>,
    /// The launches that use shared memory, which may be freed between replays.
    fragile: Vec<usize>,
    follows_queue: bool,
    /// On an out-of-order queue, the event of the command buffer's last run.
    last_run: Mutex<Option<Event>>,
}

impl Recording {
    fn new(queue: Arc<Queue>, Draft { steps, follows_queue }: Draft) -> Result<Self> {
        let shares = |step: &Step| match step {
            Step::Launch(kernel, _) => !Callee::Object(kernel, None)
                .survey(&queue)
                .is_ok_and(|needs| needs.regions.is_empty()),
            _ => false,
        };
        let fragile: Vec<_> = (0..steps.len()).filter(|index| shares(&steps[*index])).collect();
        // Drivers give a command buffer a profiling span that leaves out its work.
        let buffer = if steps.is_empty() || !fragile.is_empty() || queue.profiling {
            None
        } else {
            gvl::without(|| CommandBuffer::new(&queue, &steps))?
        };
        Ok(Self { buffer, queue, steps, fragile, follows_queue, last_run: Mutex::default() })
    }

    pub fn enqueue(self: &Arc<Self>, mut waits: Waits) -> Result<Done> {
        let queue = &self.queue;
        if self.follows_queue && !command::recording(queue) {
            waits.push(queue.tail()?);
        }
        let mut command = Command::new(queue, "recording", waits).weighing(self.steps.len());
        for index in &self.fragile {
            if let Step::Launch(kernel, _) = &self.steps[*index] {
                command = command.holding(Callee::Object(kernel, None).survey(queue)?.regions);
            }
        }
        if gates::any_unset() || self.buffer.is_some() {
            command = command.holding(self.clone());
        }
        command.submit_parts(|slots, parts| {
            if !parts.wants_all && self.enqueue_buffer(slots) {
                return Ok(());
            }
            let place = |index| format!("step {index} of the recording");
            recording::enqueue_all(queue, &self.steps, slots, parts, place)
        })
    }

    /// Enqueues the command buffer, and says whether it could.
    ///
    /// Up to revision 0.9.7 a driver refuses one that is still pending. Since then, two runs that no
    /// dependency orders are undefined, so on an out-of-order queue the second is never tried.
    fn enqueue_buffer(&self, slots: &cl::queue::Slots) -> bool {
        let Some(buffer) = &self.buffer else { return false };
        if self.queue.in_order {
            return buffer.enqueue(slots).is_ok();
        }
        let mut last_run = lock(&self.last_run);
        if last_run.as_ref().is_some_and(|event| !event.is_over()) || buffer.enqueue(slots).is_err()
        {
            return false;
        }
        // SAFETY: the driver has just stored the command's event there.
        *last_run = Event::retain(unsafe { *slots.event }).ok();
        true
    }
}
