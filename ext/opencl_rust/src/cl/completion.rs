//! Waiting for an event in slices of time, so that the caller can answer interrupts between them.

use super::{Event, Raw, Result, lock};
use crate::tables::constants::COMPLETE;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Condvar, Mutex};
use std::time::{Duration, Instant};

/// The longest sleep. Some drivers never call back for a failed command, so its end is polled too.
pub const SLICE: Duration = Duration::from_millis(20);

/// How long to poll before sleeping. A CPU device needs the core; a GPU's completion callback comes
/// tens of microseconds late, which only a longer command hides.
const CPU_SPIN: Duration = Duration::from_micros(50);
const GPU_SPIN: Duration = Duration::from_millis(3);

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
    subscribed: bool,
}

impl<'a> Watch<'a> {
    pub fn new(event: &'a Event) -> Self {
        Self { event, subscribed: false }
    }

    /// Flushes, then polls for a moment.
    pub fn spin(&self) -> Result<i32> {
        self.event.flush()?;
        let gpu = USES_GPU.load(Relaxed);
        let started = Instant::now();
        loop {
            let (status, spent) = (self.event.status()?, started.elapsed());
            if status <= COMPLETE || spent > if gpu { GPU_SPIN } else { CPU_SPIN } {
                return Ok(status);
            }
            if gpu && spent < CPU_SPIN { std::hint::spin_loop() } else { std::thread::yield_now() }
        }
    }

    /// Sleeps until some event completes, for a [`SLICE`] at most.
    pub fn doze(&mut self) -> Result<i32> {
        if !std::mem::replace(&mut self.subscribed, true) {
            // Without the callback the wait is only slower, so a refusal does not matter.
            let raw = self.event.raw();
            drop(call!(clSetEventCallback(raw, COMPLETE, Some(completed), std::ptr::null_mut())));
        }
        let seen = *lock(&NEWS);
        if self.event.status()? > COMPLETE {
            drop(CHANGED.wait_timeout_while(lock(&NEWS), SLICE, |news| *news == seen));
        }
        self.event.status()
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
