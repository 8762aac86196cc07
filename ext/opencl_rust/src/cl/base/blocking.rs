//! Calls that may block, such as waits and builds, wrapped as values that can run without Ruby's global VM lock (GVL).
//!
//! The layers above release the GVL, or start a thread, only to run a [`Blocking`]. Only the `cl` layer can construct a
//! `Blocking`, and `cl` knows nothing of Ruby. So code that touches Ruby without the GVL does not compile.

use crate::cl::base::lock;
use std::sync::{Mutex, mpsc};
use std::time::Duration;

/// Keeps the other layers from implementing this layer's traits.
pub(in crate::cl) mod sealed {
    pub trait Sealed {}
}

/// Work that may block for a long time, and returns a `T`. The work can be run again after a failure.
pub trait Blocking<T>: sealed::Sealed + Sync {
    /// Does the work on this thread.
    fn run(&self) -> T;
}

struct Work<F>(F);

impl<F> sealed::Sealed for Work<F> {}

impl<T, F: Fn() -> T + Sync> Blocking<T> for Work<F> {
    #[inline]
    fn run(&self) -> T {
        (self.0)()
    }
}

/// Wraps a closure as a [`Blocking`].
#[inline]
pub(in crate::cl) fn blocking<T>(work: impl Fn() -> T + Sync) -> impl Blocking<T> {
    Work(work)
}

pub fn sleep(time: Duration) -> impl Blocking<()> {
    blocking(move || std::thread::sleep(time))
}

/// The receiving end for the result of work that runs on another thread.
pub struct Promise<T>(Mutex<mpsc::Receiver<T>>);

impl<T: Send> Promise<T> {
    pub fn new(receiver: mpsc::Receiver<T>) -> Self {
        Self(Mutex::new(receiver))
    }

    /// Waits for the outcome, for at most `limit`.
    pub fn receive(
        &self,
        limit: Duration,
    ) -> impl Blocking<std::result::Result<T, mpsc::RecvTimeoutError>> {
        blocking(move || lock(&self.0).recv_timeout(limit))
    }
}
