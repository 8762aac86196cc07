//! Making and running recordings.

use super::command::{self, Command, Done, Waits};
use super::launch::Callee;
use crate::cl::command_buffer::CommandBuffer;
use crate::cl::queue::{Slots, enqueue, submit};
use crate::cl::recording::Step;
use crate::cl::{self, Event, Object, Queue, event};
use crate::vm::{self, Result, gvl};
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

pub struct Recording {
    /// Released before the steps, whose objects it uses.
    pub buffer: Option<CommandBuffer>,
    pub queue: Arc<Queue>,
    pub steps: Vec<Step>,
    /// The launches that use shared memory, which may be freed between replays.
    fragile: Vec<usize>,
}

impl Recording {
    /// Captures what `work` enqueues on `queue` from this fiber.
    pub fn capture(queue: Arc<Queue>, work: impl FnOnce() -> Result<()>) -> Result<Self> {
        cl::library::open()?;
        if command::recording(&queue) {
            return command::cannot_record("another recording");
        }
        let author = vm::current_fiber();
        queue.tape.start(author);
        let outcome = work();
        let steps = queue.tape.stop(author);
        outcome?;
        let shares = |step: &Step| match step {
            Step::Launch(kernel, _) => !Callee::Object(kernel, None)
                .survey(&queue)
                .is_ok_and(|needs| needs.regions.is_empty()),
            _ => false,
        };
        let fragile: Vec<_> = (0..steps.len()).filter(|index| shares(&steps[*index])).collect();
        // Drivers give a command buffer a profiling span that leaves out its work.
        let buffer = match steps.is_empty() || !fragile.is_empty() || queue.profiling {
            true => None,
            false => gvl::without(|| CommandBuffer::new(&queue, &steps))?,
        };
        Ok(Self { buffer, queue, steps, fragile })
    }

    pub fn enqueue(self: &Arc<Self>, waits: Waits) -> Result<Done> {
        let (first, parts) = (OnceCell::new(), Rc::new(RefCell::new(Vec::new())));
        let mut command = Command::new(&self.queue, "recording", waits).beginning_with(&first);
        for step in self.fragile.iter().map(|index| &self.steps[*index]) {
            if let Step::Launch(kernel, _) = step {
                command =
                    command.holding(Callee::Object(kernel, None).survey(&self.queue)?.regions);
            }
        }
        let gated = event::gated();
        if gated || self.buffer.is_some() {
            command = command.holding((self.clone(), parts.clone()));
        }
        let event = command.weighing(self.steps.len()).submit(|slots| {
            // A command buffer refuses to run while it is still pending, and then the loop serves.
            if !gated && self.buffer.as_ref().is_some_and(|buffer| buffer.enqueue(slots).is_ok()) {
                return Ok(());
            }
            self.run_steps(slots, &first, gated.then(|| parts.borrow_mut()).as_deref_mut())
        })?;
        Ok(Done { event, first: first.into_inner() })
    }

    /// Enqueues the steps one by one. Those in the middle need no event, unless `kept` wants them all.
    fn run_steps(
        &self,
        slots: &Slots,
        first: &OnceCell<Event>,
        mut kept: Option<&mut Vec<Event>>,
    ) -> cl::Result<()> {
        // Running the same steps again would repeat the earlier ones, so a failure is not retried.
        let explain = |index: usize, error: cl::Error| {
            error.settled(format!("step {index} of the recording"))
        };
        let Some((last, others)) = self.steps.split_last() else { return self.queue.mark(slots) };
        let free =
            Slots { count: 0, waits: std::ptr::null(), event: std::ptr::null_mut(), ..*slots };
        for (index, step) in others.iter().enumerate() {
            let start = if index == 0 { slots } else { &free };
            let mut run = |wanted: bool, command: &dyn Fn(&Slots) -> cl::Result<()>| {
                if !wanted && kept.is_none() {
                    return command(&Slots { event: std::ptr::null_mut(), ..*start });
                }
                let event = submit(self.queue.raw(), &[], |own| {
                    command(&Slots { event: own.event, ..*start })
                })?;
                if let Some(kept) = &mut kept {
                    kept.push(event.share()?);
                }
                drop(wanted.then(|| first.set(event)));
                Ok(())
            };
            run(index == 0 && self.queue.profiling, &|slots| step.enqueue(slots))
                .map_err(|error| explain(index, error))?;
            if !self.queue.in_order {
                run(false, &|slots| {
                    enqueue!(Slots { event: slots.event, ..free }, clEnqueueBarrierWithWaitList())
                })?;
            }
        }
        let end = Slots { event: slots.event, ..if others.is_empty() { *slots } else { free } };
        last.enqueue(&end).map_err(|error| explain(others.len(), error))
    }
}
