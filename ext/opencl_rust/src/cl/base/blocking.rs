//! Work that can block, as a value.
//!
//! The layers above give up the GVL, or start a thread, only for a [`Blocking`]. Only this layer can make
//! one, and this layer knows nothing of Ruby. So code that touches Ruby without the GVL does not compile.

use crate::cl::base::lock;
use std::sync::{Mutex, mpsc};
use std::time::Duration;

/// Keeps the other layers from implementing this layer's traits.
pub(in crate::cl) mod sealed {
    pub trait Sealed {}
}

/// Work that may take long, and gives a `T`. It can be run again after it has failed.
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

#[inline]
pub(in crate::cl) fn blocking<T>(work: impl Fn() -> T + Sync) -> impl Blocking<T> {
    Work(work)
}

pub fn sleep(time: Duration) -> impl Blocking<()> {
    blocking(move || std::thread::sleep(time))
}

/// The outcome of work on another thread.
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
