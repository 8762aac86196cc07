//! Releases that can block, done on a native thread so that neither the collector nor the GVL waits.

use crate::cl::base::blocking::blocking;
use crate::cl::base::{Blocking, library, lock};
use std::collections::VecDeque;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Condvar, Mutex};
use std::time::Duration;

/// Queues, contexts and programs. Releasing a queue flushes it, which can last as long as its work does.
pub static QUEUES: Reaper = Reaper::new();
/// Large, shared or device memory, kept apart so that a stuck queue never holds it up.
pub static MEMORY: Reaper = Reaper::new();

/// How long a reaper's thread outlives its last job.
const LINGER: Duration = Duration::from_secs(2);

pub struct Reaper {
    state: Mutex<State>,
    changed: Condvar,
    /// It changes only while `state` is locked.
    unfinished: AtomicUsize,
}

struct State {
    jobs: VecDeque<Box<dyn FnOnce() + Send>>,
    has_thread: bool,
}

impl Reaper {
    const fn new() -> Self {
        let state = State { jobs: VecDeque::new(), has_thread: false };
        Self { state: Mutex::new(state), changed: Condvar::new(), unfinished: AtomicUsize::new(0) }
    }

    /// Runs `job` soon, after those given before it.
    pub(in crate::cl) fn add(&'static self, job: impl FnOnce() + Send + 'static) {
        if library::is_abandoned() {
            return std::mem::forget(job);
        }
        let mut state = lock(&self.state);
        state.jobs.push_back(Box::new(job));
        self.unfinished.fetch_add(1, SeqCst);
        if !state.has_thread {
            let thread = std::thread::Builder::new().name("opencl-release".into());
            // If no thread can be had now, the job waits for the next one to try again.
            state.has_thread = thread.spawn(|| self.work()).is_ok();
        }
        self.changed.notify_all();
    }

    fn work(&self) {
        loop {
            let has_no_job = |state: &mut State| state.jobs.is_empty();
            let waited = self.changed.wait_timeout_while(lock(&self.state), LINGER, has_no_job);
            let Ok((mut state, _)) = waited else { return };
            let Some(job) = state.jobs.pop_front() else {
                state.has_thread = false;
                return;
            };
            drop(state);
            if library::is_abandoned() {
                std::mem::forget(job)
            } else {
                job()
            }
            let _state = lock(&self.state);
            self.unfinished.fetch_sub(1, SeqCst);
            self.changed.notify_all();
        }
    }

    #[inline]
    pub fn is_idle(&self) -> bool {
        self.unfinished.load(SeqCst) == 0 || library::is_abandoned()
    }

    /// Waits until every job is done, for at most `limit`.
    pub fn wait_until_idle(&self, limit: Duration) -> impl Blocking<()> {
        blocking(move || {
            let is_busy = |_: &mut State| !self.is_idle();
            drop(self.changed.wait_timeout_while(lock(&self.state), limit, is_busy));
        })
    }
}
