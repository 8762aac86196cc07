//! Background threads ("reapers") for `clRelease*` calls that can block, so that neither Ruby's garbage collector nor a
//! thread that holds the GVL has to wait for them.

use crate::cl::base::blocking::blocking;
use crate::cl::base::{Blocking, library, lock};
use std::collections::VecDeque;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Condvar, Mutex};
use std::time::Duration;

/// Releases queues, contexts and programs. Releasing a queue flushes it, which can take as long as the queue's work.
pub static QUEUES: Reaper = Reaper::new();
/// Releases large, shared or device memory. It is a separate thread so that a stuck queue never delays freeing memory.
pub static MEMORY: Reaper = Reaper::new();

/// How long an idle reaper's thread waits for another job before it exits.
const LINGER: Duration = Duration::from_secs(2);

/// A FIFO of release jobs, and a thread that is started on demand to run them.
pub struct Reaper {
    state: Mutex<ReaperState>,
    changed: Condvar,
    /// The number of jobs that are queued or running. Changed only while `state` is locked.
    unfinished: AtomicUsize,
}

struct ReaperState {
    jobs: VecDeque<Box<dyn FnOnce() + Send>>,
    has_thread: bool,
}

impl Reaper {
    const fn new() -> Self {
        let state = ReaperState { jobs: VecDeque::new(), has_thread: false };
        Self { state: Mutex::new(state), changed: Condvar::new(), unfinished: AtomicUsize::new(0) }
    }

    /// Queues `job` to run after all earlier jobs. After a fork or during exit, the job is leaked instead.
    pub(in crate::cl) fn add(&'static self, job: impl FnOnce() + Send + 'static) {
        if library::is_abandoned() {
            return std::mem::forget(job);
        }
        let mut state = lock(&self.state);
        state.jobs.push_back(Box::new(job));
        self.unfinished.fetch_add(1, SeqCst);
        if !state.has_thread {
            let thread = std::thread::Builder::new().name("opencl-release".into());
            // If the thread cannot be spawned, the job stays queued and the next `add` tries again.
            state.has_thread = thread.spawn(|| self.work()).is_ok();
        }
        self.changed.notify_all();
    }

    /// The thread's loop: runs jobs until none has arrived for [`LINGER`].
    fn work(&self) {
        loop {
            let has_no_job = |state: &mut ReaperState| state.jobs.is_empty();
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
            let is_busy = |_: &mut ReaperState| !self.is_idle();
            drop(self.changed.wait_timeout_while(lock(&self.state), limit, is_busy));
        })
    }
}
