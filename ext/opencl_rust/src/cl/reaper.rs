//! Releases that can block, done on a native thread so that neither the collector nor the GVL waits.

use super::{library, lock};
use std::collections::VecDeque;
use std::sync::{Condvar, Mutex};
use std::time::Duration;

/// Queues, contexts and programs. Releasing a queue flushes it, which can last as long as its work does.
pub static QUEUES: Lane = Lane::new();
/// Large, shared or device memory, kept apart so that a stuck queue never holds it up.
pub static MEMORY: Lane = Lane::new();

/// How long a lane's thread outlives its last job.
const LINGER: Duration = Duration::from_secs(2);

type Job = Box<dyn FnOnce() + Send>;

pub struct Lane {
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    jobs: VecDeque<Job>,
    unfinished: usize,
    staffed: bool,
}

impl Lane {
    const fn new() -> Self {
        let state = State { jobs: VecDeque::new(), unfinished: 0, staffed: false };
        Self { state: Mutex::new(state), changed: Condvar::new() }
    }

    /// Runs `job` soon, after those given before it.
    pub fn run(&'static self, job: impl FnOnce() + Send + 'static) {
        if library::abandoned() {
            return std::mem::forget(job);
        }
        let mut state = lock(&self.state);
        state.jobs.push_back(Box::new(job));
        state.unfinished += 1;
        if !state.staffed {
            let thread = std::thread::Builder::new().name("opencl-release".into());
            // If no thread can be had now, the job waits for the next one to try again.
            state.staffed = thread.spawn(|| self.work()).is_ok();
        }
        self.changed.notify_all();
    }

    fn work(&self) {
        loop {
            let idle = |state: &mut State| state.jobs.is_empty();
            let Ok((mut state, _)) =
                self.changed.wait_timeout_while(lock(&self.state), LINGER, idle)
            else {
                return;
            };
            let Some(job) = state.jobs.pop_front() else {
                state.staffed = false;
                return;
            };
            drop(state);
            if library::abandoned() {
                std::mem::forget(job)
            } else {
                job()
            }
            lock(&self.state).unfinished -= 1;
            self.changed.notify_all();
        }
    }

    pub fn is_idle(&self) -> bool {
        library::abandoned() || lock(&self.state).unfinished == 0
    }

    /// Blocks until the lane is idle, or for `limit`.
    pub fn settle(&self, limit: Duration) {
        drop(
            self.changed.wait_timeout_while(lock(&self.state), limit, |state| state.unfinished > 0),
        );
    }
}
