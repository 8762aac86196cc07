//! Waiting for an event in slices of time, so that the caller can answer interrupts between them.

use super::{Event, Raw, Result, lock};
use crate::tables::constants::COMPLETE;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Condvar, Mutex};
use std::time::{Duration, Instant};

/// The longest sleep. Some drivers never call back for a failed command, so its end is polled too.
pub const SLICE: Duration = Duration::from_millis(20);

/// How long to poll before sleeping. A CPU device needs the core. On a GPU, a sleep's own lateness
/// shows unless the command is long.
const CPU_SPIN: Duration = Duration::from_micros(50);
const GPU_SPIN: Duration = Duration::from_millis(3);
/// NVIDIA's completion callback comes milliseconds late, so on a GPU each sleep lasts no more than this
/// fraction of the wait so far.
const GPU_NAPS: u32 = 64;

static USES_GPU: AtomicBool = AtomicBool::new(false);

/// Counts completions. One signal for all events means that a lost callback leaks nothing.
static NEWS: Mutex<u64> = Mutex::new(0);
static CHANGED: Condvar = Condvar::new();

pub fn expect_gpu() {
    USES_GPU.store(true, Relaxed);
}

pub fn announce() {
    *lock(&NEWS) += 1;
    CHANGED.notify_all();
}

extern "C" fn completed(_event: Raw, _status: i32, _data: Raw) {
    announce();
}

/// One wait for one event. Each step blocks briefly and returns the event's status.
pub struct Watch<'a> {
    event: &'a Event,
    started: Instant,
    gpu: bool,
    subscribed: bool,
}

impl<'a> Watch<'a> {
    pub fn new(event: &'a Event) -> Self {
        Self { event, started: Instant::now(), gpu: USES_GPU.load(Relaxed), subscribed: false }
    }

    /// Flushes, then polls for a moment.
    pub fn spin(&self) -> Result<i32> {
        self.event.flush()?;
        loop {
            let status = self.event.status()?;
            if status <= COMPLETE {
                return Ok(status);
            }
            match (self.gpu, self.started.elapsed()) {
                (true, spent) if spent < GPU_SPIN / 8 => std::hint::spin_loop(),
                (gpu, spent) if spent < if gpu { GPU_SPIN } else { CPU_SPIN } => {
                    std::thread::yield_now()
                }
                _ => return Ok(status),
            }
        }
    }

    /// Sleeps until the event ends, for about a [`SLICE`] at most.
    pub fn doze(&mut self) -> Result<i32> {
        if !self.gpu && !std::mem::replace(&mut self.subscribed, true) {
            // Without the callback the wait is only slower, so a refusal does not matter.
            let raw = self.event.raw();
            drop(call!(clSetEventCallback(raw, COMPLETE, Some(completed), std::ptr::null_mut())));
        }
        let deadline = Instant::now() + SLICE;
        loop {
            let seen = *lock(&NEWS);
            let (status, left) =
                (self.event.status()?, deadline.saturating_duration_since(Instant::now()));
            if status <= COMPLETE || left.is_zero() {
                return Ok(status);
            }
            let nap = if self.gpu { left.min(self.started.elapsed() / GPU_NAPS) } else { left };
            drop(CHANGED.wait_timeout_while(lock(&NEWS), nap, |news| *news == seen));
        }
    }
}

/// Blocks a native thread until `event` has ended. Fails if the command did.
pub fn block_on(event: &Event) -> Result<()> {
    let mut watch = Watch::new(event);
    let mut status = watch.spin()?;
    while status > COMPLETE {
        status = watch.doze()?;
    }
    Event::must_not_have_failed(status)?;
    event.synchronize()
}
