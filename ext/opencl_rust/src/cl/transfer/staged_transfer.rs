//! Runs a staged transfer (one that threads copy through pinned memory, see `staging.rs`) in order on the user's queue.
//!
//! Two driver commands hold the transfer's position in the queue. A marker tells a worker thread when to start. Then a
//! real transfer of the last byte waits for a user event, which the worker sets once it has moved all other bytes. So
//! later commands keep their order, and the Event has the right command type.
//!
//! ```text
//! user's queue:   earlier commands | marker |    (blocked)     | last byte | later commands
//! worker thread:            waits for marker | copies the rest | sets the user event
//! ```

use crate::cl::base::{Blocking, Direction, Event, Explain, HiddenEvent, Raw, Result};
use crate::cl::commands::buffers;
use crate::cl::memory::Span;
use crate::cl::objects::{Device, completion, user_events};
use crate::cl::queue::command::command;
use crate::cl::queue::{Command, EnqueueTarget, Enqueued, Label, Queue, ordering};
use crate::cl::transfer::staging;
use crate::tables::constants::CL_COMPLETE;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, mpsc};

/// Each pending staged transfer has a worker thread. Beyond this many, transfers are not staged.
const MAX_WORKERS: usize = 32;

static WORKERS: AtomicUsize = AtomicUsize::new(0);

/// The command that stages `span` to or from its host memory. `None` if it cannot be staged now.
pub fn transfer(queue: &Queue, span: &Span, direction: Direction) -> Option<impl Command> {
    // Staging needs queue order, user events, and a driver that works while it is not being called.
    let platform = &queue.context.platform;
    if !queue.in_order
        || platform.version < (1, 2)
        || platform.quirks.is_simulator
        || span.size == 0
    {
        return None;
    }
    let worker = spawn_worker()?;
    Some(command(Label::with_bytes(buffers::transfer_name(direction), span.size), move |target| {
        let host = target.host(0)?.for_transfer(direction, span.size)? as usize;
        let (job, enqueued) = StagingJob::enqueue(queue, span, host, direction, target)
            .explain(|| buffers::describe(span))?;
        // The worker ends only once it has had a job, or once this sender is gone.
        drop(worker.send(job));
        Ok(enqueued)
    }))
}

/// Starts a thread that runs the one job that it is sent.
fn spawn_worker() -> Option<mpsc::Sender<StagingJob>> {
    let user_event = HiddenEvent::new()?;
    let (sender, jobs) = mpsc::channel::<StagingJob>();
    let work = move || {
        if let Ok(job) = jobs.recv() {
            job.run();
        }
        drop(user_event);
        WORKERS.fetch_sub(1, Relaxed);
    };
    let thread = std::thread::Builder::new().name("opencl-staging".into());
    if WORKERS.fetch_add(1, Relaxed) >= MAX_WORKERS || thread.spawn(work).is_err() {
        WORKERS.fetch_sub(1, Relaxed);
        return None;
    }
    Some(sender)
}

/// What the worker thread needs for one transfer.
struct StagingJob {
    /// All but the last byte.
    bulk: Span,
    /// The address of the host memory, which stays in place until `end` is over.
    host: usize,
    direction: Direction,
    device: Arc<Device>,
    /// The marker, which ends when the worker may start.
    start: Event,
    /// Holds back the transfer of the last byte.
    user_event: Event,
    /// The event of the last byte's transfer.
    end: Option<Event>,
}

impl StagingJob {
    /// Enqueues the marker and the transfer of the last byte. Returns the worker's job and the command's events.
    fn enqueue(
        queue: &Queue,
        span: &Span,
        host: usize,
        direction: Direction,
        target: &EnqueueTarget,
    ) -> Result<(Self, Enqueued)> {
        let target = EnqueueTarget { wants_event: true, blocks: false, ..*target };
        let start = ordering::marker().enqueue(&target)?.into_event()?;
        if target.platform.quirks.holds_back_whole_flushes {
            target.queue.flush().run()?;
        }
        let earlier_parts = vec![start.share()?];
        let user_event = user_events::create(&queue.context)?;
        let bulk = Span { size: span.size - 1, ..span.clone() };
        let last_byte = Span { offset: span.offset + bulk.size, size: 1, ..span.clone() };
        let held_back = EnqueueTarget { waits: std::slice::from_ref(&user_event), ..target };
        // SAFETY: this is the last byte of the target's host memory.
        let enqueued = unsafe {
            buffers::enqueue_transfer(&held_back, &last_byte, (host + bulk.size) as Raw, direction)
        };
        let event = enqueued
            .inspect_err(|_| drop(user_events::set_status(&user_event, CL_COMPLETE).run()))?
            .event;
        let end = event.as_ref().and_then(|event| event.share().ok());
        let job =
            Self { bulk, host, direction, device: queue.device.clone(), start, user_event, end };
        Ok((job, Enqueued { event, earlier_parts, lazy_event: None }))
    }

    /// Waits for the marker, moves the bytes, and sets the user event to the outcome.
    fn run(self) {
        let copy = || {
            completion::block_on(&self.start)?;
            // SAFETY: the host memory stays until the last byte has moved, which waits for our user event.
            unsafe { staging::transfer(&self.bulk, self.host, self.direction, &self.device) }
        };
        let mut status = CL_COMPLETE;
        if let Err(error) =
            catch_unwind(AssertUnwindSafe(copy)).unwrap_or_else(|_| staging::panicked())
        {
            // Some drivers propagate an earlier failure down the queue themselves. Give them time to do so, because the
            // same command must not be failed twice.
            std::thread::sleep(completion::SLICE);
            if !self.end.as_ref().is_some_and(Event::has_ended) {
                status = error.code();
            }
        }
        drop(user_events::set_status(&self.user_event, status).run());
    }
}
