//! Reads and writes of buffers, by the driver's own path or through staging memory.

use super::command::{Command, Done, Waits};
use super::host::Host;
use crate::cl::gates::HiddenGate;
use crate::cl::mem::Span;
use crate::cl::queue::{Slots, submit};
use crate::cl::staging::{self, Transfer};
use crate::cl::{self, Device, Event, Explain, Object, Queue, completion};
use crate::tables::constants::COMPLETE;
use crate::vm::Result;
use std::cell::OnceCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, mpsc};

/// Each pending staged transfer has a thread. Past this many, the plain path is taken.
const MOST_PENDING: usize = 32;

static PENDING: AtomicUsize = AtomicUsize::new(0);

/// Moves the bytes of `span` to or from `host`.
pub fn transfer(
    queue: &Queue,
    span: Span,
    host: Host,
    to_device: bool,
    blocking: bool,
    waits: Waits,
) -> Result<Done> {
    let address = host.reach(span.size)? as usize;
    let Span { mem, offset, size, .. } = span;
    let should_stage = host.region.is_none()
        && can_stage(queue)
        && staging::pays(&queue.device, mem.flags, size, to_device, blocking);
    let worker = if should_stage { hire() } else { None };
    let transfer = Transfer { mem, offset, host: address, size, to_device };
    let name = if to_device { "write_buffer" } else { "read_buffer" };
    let command = Command::new(queue, name, waits).blocking(blocking).holding(host);
    let detail = || format!("offset {offset}, size {size}, buffer flags {:#x}", transfer.mem.flags);
    let Some(worker) = worker else {
        let event = command
            .carrying(size)
            .direct()
            .submit(|slots| transfer.enqueue(slots).explain(detail))?;
        return Ok(Done { event, first: None });
    };
    let first = OnceCell::new();
    let event = command.moving(size).beginning_with(&first).submit(|slots| {
        let job = Job::enqueue(queue, &transfer, slots).explain(detail)?;
        drop(job.start.share().map(|start| first.set(start)));
        // The worker ends only once it has had a job, or once this sender is gone.
        let _ = worker.send(job);
        Ok(())
    })?;
    Ok(Done { event, first: first.into_inner() })
}

/// Staging needs queue order, user events, and a driver that works while it is not being called.
fn can_stage(queue: &Queue) -> bool {
    let platform = &queue.context.platform;
    queue.in_order && platform.version >= (1, 2) && !platform.is_simulator()
}

fn hire() -> Option<mpsc::Sender<Job>> {
    let gate = HiddenGate::new()?;
    let (sender, jobs) = mpsc::channel::<Job>();
    let work = move || {
        jobs.iter().take(1).for_each(Job::run);
        drop(gate);
        PENDING.fetch_sub(1, Relaxed);
    };
    let hired = PENDING.fetch_add(1, Relaxed) < MOST_PENDING
        && std::thread::Builder::new().name("opencl-staging".into()).spawn(work).is_ok();
    if !hired {
        PENDING.fetch_sub(1, Relaxed);
    }
    hired.then_some(sender)
}

/// A staged transfer holds its place on the user's queue with two commands. A marker tells the worker
/// when its turn has come. Then a real transfer of the last byte waits until the worker has moved the
/// rest, so later commands keep their order, and the Event has the right type.
struct Job {
    bulk: Transfer,
    device: Arc<Device>,
    start: Event,
    gate: Event,
    end: Option<Event>,
}

impl Job {
    fn enqueue(queue: &Queue, transfer: &Transfer, slots: &Slots) -> cl::Result<Self> {
        let start =
            submit(queue.raw(), &[], |own| queue.mark(&Slots { event: own.event, ..*slots }))?;
        // Rusticl runs no command of a flush until all of them can run.
        if queue.context.platform.driver == cl::Driver::Rusticl {
            start.flush()?;
        }
        let gate = Event::user(&queue.context)?;
        let bulk = Transfer { size: transfer.size - 1, ..transfer.clone() };
        let gated = Slots { count: 1, waits: (&raw const gate).cast(), ..*slots };
        if let Err(error) = transfer.enqueue_part(&gated, bulk.size, 1, bulk.host + bulk.size) {
            drop(gate.set_status(COMPLETE));
            return Err(error);
        }
        // SAFETY: the driver has just stored the command's event there.
        let end = Event::retain(unsafe { *slots.event }).ok();
        Ok(Self { bulk, device: queue.device.clone(), start, gate, end })
    }

    fn run(self) {
        let copy = || {
            completion::block_on(&self.start).and_then(|()| staging::run(&self.bulk, &self.device))
        };
        let outcome = catch_unwind(AssertUnwindSafe(copy)).unwrap_or_else(|_| staging::panicked());
        let status = outcome.err().map_or(COMPLETE, |error| {
            // Some drivers pass an earlier failure down the queue themselves, and must not be told twice.
            std::thread::sleep(completion::SLICE);
            if self.end.as_ref().is_some_and(Event::is_over) { COMPLETE } else { error.code() }
        });
        drop(self.gate.set_status(status));
    }
}
