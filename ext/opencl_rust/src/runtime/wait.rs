//! The one routine behind every wait. It lets other threads and fibers run, and answers interrupts.

use super::{callbacks, command, in_flight, memory};
use crate::cl::completion::{SLICE, Watch};
use crate::cl::{Event, Queue, backlog, gates};
use crate::tables::constants::COMPLETE;
use crate::vm::{ReprValue, Result, Value, gvl};
use std::time::{Duration, Instant};

/// What an event that awaits collection is taken to weigh in the driver.
const EVENT_BYTES: usize = 512;

/// Waits for a command to end, and raises if it failed.
#[inline]
pub fn complete(event: &Event) -> Result<()> {
    let status = end(event)?;
    in_flight::sweep();
    Ok(Event::must_not_have_failed(status)?)
}

/// Waits for everything on the queue. Like `clFinish`, it does not mind commands that failed.
pub fn finish(queue: &Queue) -> Result<()> {
    if command::recording(queue) {
        return command::cannot_record("a wait");
    }
    end(&memory::quickly(|| queue.tail())?)?;
    in_flight::sweep();
    Ok(())
}

/// Waits for a command to end, and returns its status.
#[inline]
pub fn end(event: &Event) -> Result<i32> {
    Ok(event.verdict(until(event, true, None)?)?)
}

/// The event's status once it has ended, or once `deadline` has passed.
fn until(event: &Event, flush: bool, deadline: Option<Instant>) -> Result<i32> {
    // Beside a busy thread, giving up the GVL costs a whole time slice, so a finished event keeps it.
    let mut status = event.status()?;
    if status <= COMPLETE {
        return Ok(status);
    }
    let (mut watch, scheduler) = (Watch::new(event), gvl::scheduler());
    if flush {
        status = gvl::without(|| {
            if scheduler.is_some() { event.flush().map(|()| status) } else { watch.spin() }
        })??;
    }
    let mut pause = Pause::new();
    while status > COMPLETE && deadline.is_none_or(|deadline| Instant::now() < deadline) {
        gvl::check_interrupts()?;
        status = match scheduler {
            None => gvl::without(|| watch.doze())??,
            Some(_) => pause.let_others_run().and_then(|()| Ok(event.status()?))?,
        };
        if status > COMPLETE {
            callbacks::stand_aside()?;
        }
    }
    Ok(status)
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
            scheduler.funcall::<_, _, Value>(id!("kernel_sleep"), (self.nap.as_secs_f64(),))?;
            self.nap = (self.nap * 2).min(SLICE / 4);
        }
        Ok(())
    }
}

/// Holds the host back when it is far ahead of the device, since every pending command takes memory.
///
/// The backlog may be waiting for something that this very thread has yet to do, so patience is
/// bounded, and short while a user event is open.
#[cold]
pub fn throttle(queue: &Queue) -> Result<()> {
    memory::account(backlog::STRIDE as usize * EVENT_BYTES);
    gates::forget_those_set_elsewhere();
    for overdue in queue.overdue() {
        let may_wait_for_us = gates::any_awaited();
        let patience = Duration::from_millis(if may_wait_for_us { 100 } else { 10_000 });
        if until(&overdue, !may_wait_for_us, Some(Instant::now() + patience))? > COMPLETE {
            queue.stall(overdue);
            break;
        }
    }
    in_flight::sweep();
    Ok(())
}
