//! Waiting for an event in slices of time, so that the caller can answer interrupts between them.

use crate::cl::base::blocking::blocking;
use crate::cl::base::{Blocking, Event, Raw, Result, lock};
use crate::cl::objects::{Context, event};
use crate::tables::constants::CL_COMPLETE;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Condvar, Mutex};
use std::time::{Duration, Instant};

/// The longest sleep. Some drivers never call back for a failed command, so its end is polled too.
pub const SLICE: Duration = Duration::from_millis(20);

/// How long to poll before sleeping. A CPU device needs the core. On a GPU, a sleep's own lateness
/// shows unless the command is long.
const CPU_POLLING: Duration = Duration::from_micros(50);
const GPU_POLLING: Duration = Duration::from_millis(3);
/// For this long, polling a GPU does not even yield the core.
const GPU_SPINNING: Duration = Duration::from_micros(375);
/// NVIDIA's completion callback comes milliseconds late, so on a GPU each sleep lasts no more than the
/// wait so far, divided by this.
const GPU_SLEEP_DIVISOR: u32 = 64;

/// From here on, any wait sets a callback. Intel's driver notices that its GPU has been reset only in a blocking call
/// or for a callback, and until then the status stays as it was.
const LONG_WAIT: Duration = Duration::from_millis(500);

/// Counts completions. One signal for all events means that a lost callback leaks nothing.
static COMPLETIONS: Mutex<u64> = Mutex::new(0);
static COMPLETED: Condvar = Condvar::new();

/// Wakes every sleeping wait, to look at its event again.
pub(super) fn wake_all() {
    *lock(&COMPLETIONS) += 1;
    COMPLETED.notify_all();
}

extern "C" fn on_completion(_event: Raw, _status: i32, _data: Raw) {
    wake_all();
}

/// One wait for one event. Each step blocks briefly and gives the event's status.
pub struct Wait<'a> {
    event: &'a Event,
    started: Instant,
    is_gpu: bool,
    has_callback: AtomicBool,
}

impl<'a> Wait<'a> {
    pub fn new(event: &'a Event) -> Self {
        Self {
            event,
            started: Instant::now(),
            is_gpu: Context::of_event(event)
                .is_none_or(|context| context.devices.iter().any(|device| !device.is_cpu())),
            has_callback: AtomicBool::new(false),
        }
    }

    /// Flushes, then polls for a moment.
    pub fn poll(&self) -> impl Blocking<Result<i32>> {
        blocking(|| {
            self.event.flush().run()?;
            let limit = if self.is_gpu { GPU_POLLING } else { CPU_POLLING };
            loop {
                let status = self.event.status()?;
                let spent = self.started.elapsed();
                if status <= CL_COMPLETE || spent >= limit {
                    return Ok(status);
                }
                if self.is_gpu && spent < GPU_SPINNING {
                    std::hint::spin_loop();
                } else {
                    std::thread::yield_now();
                }
            }
        })
    }

    /// The event's status, for a caller that sleeps in its own way.
    pub fn look(&self) -> Result<i32> {
        if self.has_grown_long() {
            self.set_callback();
        }
        self.event.status()
    }

    fn has_grown_long(&self) -> bool {
        self.started.elapsed() >= LONG_WAIT
    }

    /// Without the callback a wait is only slower, so a refusal does not matter.
    fn set_callback(&self) {
        if !self.has_callback.swap(true, Relaxed) {
            drop(self.event.set_callback(CL_COMPLETE, on_completion, 0));
        }
    }

    /// Sleeps until the event ends, for about a [`SLICE`] at most.
    pub fn sleep(&self) -> impl Blocking<Result<i32>> {
        blocking(|| {
            if !self.is_gpu || self.has_grown_long() {
                self.set_callback();
            }
            let deadline = Instant::now() + SLICE;
            loop {
                let seen = *lock(&COMPLETIONS);
                let status = self.event.status()?;
                let mut nap = deadline.saturating_duration_since(Instant::now());
                if status <= CL_COMPLETE || nap.is_zero() {
                    return Ok(status);
                }
                if self.is_gpu {
                    nap = nap.min(self.started.elapsed() / GPU_SLEEP_DIVISOR);
                }
                // On Windows a timed wait lasts until the next tick of 15.6 ms, but a plain sleep has a fine timer.
                if self.is_gpu && cfg!(windows) {
                    std::thread::sleep(nap);
                    continue;
                }
                drop(COMPLETED.wait_timeout_while(lock(&COMPLETIONS), nap, |count| *count == seen));
            }
        })
    }
}

/// Blocks a native thread until `event` has ended. Fails if the command did.
pub(in crate::cl) fn block_on(event: &Event) -> Result<()> {
    let watch = Wait::new(event);
    let mut status = watch.poll().run()?;
    while status > CL_COMPLETE {
        status = watch.sleep().run()?;
    }
    event::must_not_have_failed(status)?;
    event.synchronize()
}
