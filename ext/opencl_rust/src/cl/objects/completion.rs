//! Waits for an event in short time slices, so that the caller can handle Ruby's interrupts between them. A wait first
//! polls the event's status, and then sleeps until a completion callback or a timeout wakes it.

use crate::cl::base::blocking::blocking;
use crate::cl::base::{Blocking, Event, Raw, Result, lock};
use crate::cl::objects::{Context, event};
use crate::tables::constants::CL_COMPLETE;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Condvar, Mutex};
use std::time::{Duration, Instant};

/// The longest sleep. Some drivers never call back for a failed command, so the status is polled at this interval too.
pub const SLICE: Duration = Duration::from_millis(20);

/// How long to poll before sleeping. Polling is brief for a CPU device, which needs the core. On a GPU, the wake-up
/// latency of a sleep is noticeable unless the command is long.
const CPU_POLLING: Duration = Duration::from_micros(50);
const GPU_POLLING: Duration = Duration::from_millis(3);
/// For this long, polling a GPU does not even yield the core.
const GPU_SPINNING: Duration = Duration::from_micros(375);
/// NVIDIA's completion callback comes milliseconds late, so a GPU is polled between sleeps. Each sleep lasts at most
/// the time waited so far, divided by this.
const GPU_SLEEP_DIVISOR: u32 = 64;

/// After this long, a wait on a GPU sets a callback too. Intel's driver notices that its GPU has been reset only in a
/// blocking call or for a callback, and until then the event's status does not change.
const LONG_WAIT: Duration = Duration::from_millis(500);

/// Counts completion callbacks. All events share one counter and condition variable, so a lost callback leaks nothing.
static COMPLETIONS: Mutex<u64> = Mutex::new(0);
static COMPLETED: Condvar = Condvar::new();

/// Wakes every sleeping wait, so that each rechecks its event.
pub(super) fn wake_all() {
    *lock(&COMPLETIONS) += 1;
    COMPLETED.notify_all();
}

extern "C" fn on_completion(_event: Raw, _status: i32, _data: Raw) {
    wake_all();
}

/// A wait for one event. [`Self::poll`] and [`Self::sleep`] each block briefly, and return the event's status.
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

    /// Flushes the event's queue, then polls until the event ends or the polling time is over.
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

    /// Returns the event's status without blocking, for a caller that sleeps through a Fiber scheduler.
    pub fn status(&self) -> Result<i32> {
        if self.has_grown_long() {
            self.set_callback();
        }
        self.event.status()
    }

    fn has_grown_long(&self) -> bool {
        self.started.elapsed() >= LONG_WAIT
    }

    /// Registers the completion callback, once. An error is ignored: without the callback the wait is only slower.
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
                let mut sleep_time = deadline.saturating_duration_since(Instant::now());
                if status <= CL_COMPLETE || sleep_time.is_zero() {
                    return Ok(status);
                }
                if self.is_gpu {
                    sleep_time = sleep_time.min(self.started.elapsed() / GPU_SLEEP_DIVISOR);
                }
                // On Windows a timed wait lasts until the next tick of 15.6 ms, but a plain sleep has a fine timer.
                if self.is_gpu && cfg!(windows) {
                    std::thread::sleep(sleep_time);
                    continue;
                }
                drop(
                    COMPLETED
                        .wait_timeout_while(lock(&COMPLETIONS), sleep_time, |count| *count == seen),
                );
            }
        })
    }
}

/// Blocks a native thread until `event` has ended. Fails if the command did.
pub(in crate::cl) fn block_on(event: &Event) -> Result<()> {
    let wait = Wait::new(event);
    let mut status = wait.poll().run()?;
    while status > CL_COMPLETE {
        status = wait.sleep().run()?;
    }
    event::must_not_have_failed(status)?;
    event.synchronize()
}
