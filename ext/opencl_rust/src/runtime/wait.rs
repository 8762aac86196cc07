//! Waiting for events and queues. Every wait lets other threads and fibers run, and handles interrupts such as Ctrl-C.

use crate::cl::base::{Event, Object, library};
use crate::cl::objects::completion::SLICE;
use crate::cl::objects::{Wait, event};
use crate::cl::queue::{HAS_WATCHED_QUEUE, Queue, backlog};
use crate::runtime::{callbacks, in_flight, memory, recorder, without_gvl};
use crate::tables::constants::{CL_COMPLETE, CL_EVENT_COMMAND_QUEUE};
use crate::vm::base::id;
use crate::vm::{Result, gvl};
use magnus::Value;
use magnus::prelude::*;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// The driver memory assumed for an event that awaits garbage collection.
const EVENT_BYTES: usize = 512;

/// How long [`throttle`] waits for a device that makes no progress. The wait is bounded because the pending commands
/// may depend on something that this thread has yet to do, especially while a user event is unset.
const THROTTLE_TIMEOUT: Duration = Duration::from_secs(10);
const THROTTLE_TIMEOUT_BEHIND_USER_EVENT: Duration = Duration::from_millis(100);

/// Bounds the retries in [`wait_past_failures`], since on a lost device every marker fails.
const MAX_MARKERS: usize = 100;

/// Waits for a command to end, and raises if it failed.
#[inline]
pub fn complete(event: &Event) -> Result<()> {
    let status = end(event)?;
    in_flight::sweep();
    Ok(event::must_not_have_failed(status)?)
}

/// Waits for everything on the queue. Raises for a command that the driver has failed, but like `clFinish`, not for a
/// command that a user event has cancelled.
pub fn finish(queue: &Queue) -> Result<()> {
    recorder::must_not_be_recording(queue, "a wait")?;
    library::open()?;
    let failures = queue.user_events().failures();
    if queue.is_drained() || wait_past_failures(queue)? {
        queue.note_failures_passed(failures);
    }
    in_flight::sweep();
    Ok(queue.must_have_no_failure()?)
}

/// Raises for a command that the driver has failed on the queue of `event`, which has ended.
#[inline]
pub fn must_follow_no_failure(event: &Event) -> Result<()> {
    if !HAS_WATCHED_QUEUE.load(Relaxed) {
        return Ok(());
    }
    let queue = event.info(CL_EVENT_COMMAND_QUEUE).one().ok().and_then(Queue::known);
    Ok(queue.map_or(Ok(()), |queue| queue.must_have_no_failure())?)
}

/// Waits for the queue's last command. If that fails, enqueues and waits for markers until one completes. Returns
/// whether a command or marker completed.
fn wait_past_failures(queue: &Queue) -> Result<bool> {
    let count = queue.count();
    let mut status = end(&memory::retrying(|| queue.tail())?)?;
    for _ in 0..MAX_MARKERS {
        // Stop if another thread has enqueued since: its commands may be waiting for this thread.
        if status == CL_COMPLETE || queue.count() != count {
            return Ok(status == CL_COMPLETE);
        }
        status = end(&memory::retrying(|| queue.new_tail())?)?;
    }
    event::must_not_have_failed(status)?;
    Ok(true)
}

/// Waits for a command to end, and returns its status.
#[inline]
pub fn end(event: &Event) -> Result<i32> {
    let status = flush_and_wait(event, None)?;
    Ok(event.confirm(status)?)
}

/// Flushes the event's queue, and returns the event's status once it has ended or `deadline` has passed.
fn flush_and_wait(event: &Event, deadline: Option<Instant>) -> Result<i32> {
    // Releasing the GVL can cost a whole time slice if another thread is busy, so a finished event returns first.
    let status = event.status()?;
    if status <= CL_COMPLETE {
        return Ok(status);
    }
    let wait = Wait::new(event);
    if gvl::scheduler().is_some() {
        without_gvl(&event.flush())??;
    } else if let status @ ..=CL_COMPLETE = without_gvl(&wait.poll())?? {
        return Ok(status);
    }
    sleep_until_over(&wait, deadline)
}

/// The event's status once it has ended, or once `deadline` has passed.
fn sleep_until_over(wait: &Wait, deadline: Option<Instant>) -> Result<i32> {
    let mut pause = Pause::new();
    loop {
        pause.let_others_run()?;
        let status =
            if gvl::scheduler().is_some() { wait.status()? } else { without_gvl(&wait.sleep())?? };
        if status <= CL_COMPLETE || deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return Ok(status);
        }
        callbacks::replace_waiting_dispatcher()?;
    }
}

/// The pause between two polls of a wait, with exponential backoff under a Fiber scheduler.
pub struct Pause {
    sleep_time: Duration,
}

impl Pause {
    pub fn new() -> Self {
        Self { sleep_time: Duration::from_micros(50) }
    }

    /// Handles pending interrupts. Under a Fiber scheduler it also sleeps, twice as long each time, up to a limit.
    pub fn let_others_run(&mut self) -> Result<()> {
        gvl::check_interrupts()?;
        if let Some(scheduler) = gvl::scheduler() {
            let _: Value =
                scheduler.funcall(id!("kernel_sleep"), (self.sleep_time.as_secs_f64(),))?;
            self.sleep_time = (self.sleep_time * 2).min(SLICE / 4);
        }
        Ok(())
    }
}

/// Holds the host back when it is far ahead of the device, since every pending command takes memory.
#[cold]
pub fn throttle(queue: &Queue) -> Result<()> {
    memory::account(backlog::STRIDE as usize * EVENT_BYTES);
    queue.user_events().forget_externally_set();
    for overdue in queue.overdue() {
        let status = if !queue.user_events().is_any_awaited() {
            flush_and_wait(&overdue, Some(Instant::now() + THROTTLE_TIMEOUT))?
        } else if overdue.has_ended() {
            CL_COMPLETE
        } else {
            // Some drivers block in a flush of work that waits for a user event.
            sleep_until_over(
                &Wait::new(&overdue),
                Some(Instant::now() + THROTTLE_TIMEOUT_BEHIND_USER_EVENT),
            )?
        };
        if status > CL_COMPLETE {
            queue.stall(overdue);
            break;
        }
    }
    in_flight::sweep();
    Ok(())
}
