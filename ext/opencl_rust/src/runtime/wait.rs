//! The one routine behind every wait. It lets other threads and fibers run, and answers interrupts.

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

/// What an event that awaits collection is taken to weigh in the driver.
const EVENT_BYTES: usize = 512;

/// How long the host is held back for a device that makes no progress. The backlog may be waiting for
/// something that this very thread has yet to do, all the more so while a user event is unset.
const PATIENCE: Duration = Duration::from_secs(10);
const PATIENCE_BEHIND_USER_EVENT: Duration = Duration::from_millis(100);

/// On a device that is lost, every marker fails.
const MOST_MARKERS: usize = 100;

/// Waits for a command to end, and raises if it failed.
#[inline]
pub fn complete(event: &Event) -> Result<()> {
    let status = end(event)?;
    in_flight::sweep();
    Ok(event::must_not_have_failed(status)?)
}

/// Waits for everything on the queue. It raises for a command that the driver has failed, but like `clFinish`, not for
/// one that a user event has cancelled.
pub fn finish(queue: &Queue) -> Result<()> {
    recorder::must_not_be_recording(queue, "a wait")?;
    library::open()?;
    let failures = queue.user_events().failures();
    if queue.is_drained() || outlasts_failures(queue)? {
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

/// Waits for the last command. If that fails, it waits for markers until one completes, and says whether one did.
fn outlasts_failures(queue: &Queue) -> Result<bool> {
    let count = queue.count();
    let mut status = end(&memory::retrying(|| queue.tail())?)?;
    for _ in 0..MOST_MARKERS {
        // What another thread has enqueued since may be waiting for this one.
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

/// Sends the command to its device, and gives its status once it has ended or `deadline` has passed.
fn flush_and_wait(event: &Event, deadline: Option<Instant>) -> Result<i32> {
    // Beside a busy thread, giving up the GVL costs a whole time slice, so a finished event keeps it.
    let status = event.status()?;
    if status <= CL_COMPLETE {
        return Ok(status);
    }
    let watch = Wait::new(event);
    if gvl::scheduler().is_some() {
        without_gvl(&event.flush())??;
    } else if let status @ ..=CL_COMPLETE = without_gvl(&watch.poll())?? {
        return Ok(status);
    }
    sleep_until_over(&watch, deadline)
}

/// The event's status once it has ended, or once `deadline` has passed.
fn sleep_until_over(watch: &Wait, deadline: Option<Instant>) -> Result<i32> {
    let mut pause = Pause::new();
    loop {
        pause.let_others_run()?;
        let status =
            if gvl::scheduler().is_some() { watch.look()? } else { without_gvl(&watch.sleep())?? };
        if status <= CL_COMPLETE || deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return Ok(status);
        }
        callbacks::replace_waiting_dispatcher()?;
    }
}

/// The gap between two looks at something that is being waited for.
pub struct Pause {
    nap: Duration,
}

impl Pause {
    pub fn new() -> Self {
        Self { nap: Duration::from_micros(50) }
    }

    /// Answers interrupts. Under a Fiber scheduler it also sleeps, a little longer each time.
    pub fn let_others_run(&mut self) -> Result<()> {
        gvl::check_interrupts()?;
        if let Some(scheduler) = gvl::scheduler() {
            let _: Value = scheduler.funcall(id!("kernel_sleep"), (self.nap.as_secs_f64(),))?;
            self.nap = (self.nap * 2).min(SLICE / 4);
        }
        Ok(())
    }
}

/// Holds the host back when it is far ahead of the device, since every pending command takes memory.
#[cold]
pub fn throttle(queue: &Queue) -> Result<()> {
    memory::account(backlog::STRIDE as usize * EVENT_BYTES);
    queue.user_events().forget_those_set_elsewhere();
    for overdue in queue.overdue() {
        let status = if !queue.user_events().is_any_awaited() {
            flush_and_wait(&overdue, Some(Instant::now() + PATIENCE))?
        } else if overdue.is_over() {
            CL_COMPLETE
        } else {
            // Some drivers block in a flush of work that waits for a user event.
            sleep_until_over(
                &Wait::new(&overdue),
                Some(Instant::now() + PATIENCE_BEHIND_USER_EVENT),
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
