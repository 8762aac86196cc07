//! Runs the driver's compiler on a thread of its own.
//!
//! Compilers recurse deeply, and a Fiber's stack is small. The caller only waits, so Ctrl-C and
//! `Timeout` end the wait, while the compiler goes on to its end.

use super::{memory, wait};
use crate::cl::completion::SLICE;
use crate::cl::{self, Program};
use crate::vm::{Result, gvl};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, mpsc};

/// Eight times a main thread's usual stack. Only the pages that are used take memory.
const STACK_BYTES: usize = 64 << 20;

/// What a built program is taken to weigh in the driver.
const PROGRAM_BYTES: usize = 256 << 10;

static RUNNING: AtomicUsize = AtomicUsize::new(0);

/// Counts one job as running, until it is dropped.
struct Running;

impl Running {
    fn begin() -> Self {
        RUNNING.fetch_add(1, SeqCst);
        Self
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        RUNNING.fetch_sub(1, SeqCst);
    }
}

pub fn is_any_running() -> bool {
    RUNNING.load(SeqCst) > 0
}

/// Runs `job` and waits for it. If the driver is out of memory, the job is run a second time.
pub fn run<T: Send + 'static>(
    job: impl Fn() -> cl::Result<T> + Send + Sync + 'static,
) -> Result<T> {
    cl::library::open()?;
    memory::account(PROGRAM_BYTES);
    let job = Arc::new(job);
    memory::retrying(|| {
        let job = job.clone();
        run_once(move || job())
    })
}

fn run_once<T: Send + 'static>(
    job: impl FnOnce() -> cl::Result<T> + Send + 'static,
) -> Result<cl::Result<T>> {
    let (sender, receiver) = mpsc::channel();
    let running = Running::begin();
    let thread = std::thread::Builder::new().name("opencl-build".into()).stack_size(STACK_BYTES);
    let spawned = thread.spawn(move || {
        let outcome = job();
        drop(running);
        // Nobody receives the outcome if the wait was interrupted.
        drop(sender.send(outcome));
    });
    if let Err(error) = spawned {
        refuse!(OUT_OF_HOST_MEMORY, "no thread could be started for the compiler: {error}");
    }
    let mut pause = wait::Pause::new();
    loop {
        let received = match gvl::scheduler() {
            None => gvl::without(|| receiver.recv_timeout(SLICE))?,
            Some(_) => receiver.recv_timeout(std::time::Duration::ZERO),
        };
        match received {
            Ok(outcome) => return Ok(outcome),
            Err(mpsc::RecvTimeoutError::Timeout) => pause.let_others_run()?,
            Err(mpsc::RecvTimeoutError::Disconnected) => {
                refuse!(OUT_OF_RESOURCES, "the compiler's thread ended without a result")
            }
        }
    }
}

/// [`run`] for a job that builds `program`. An earlier build whose wait was interrupted may still be
/// running, so it first waits for that.
pub fn run_on<T: Send + 'static>(
    program: &Arc<Program>,
    job: impl Fn(&Program) -> cl::Result<T> + Send + Sync + 'static,
) -> Result<T> {
    await_abandoned(program)?;
    let subject = program.clone();
    let outcome = run(move || job(&subject));
    if outcome.as_ref().is_err_and(|error| !super::errors::is_ours(error)) {
        program.abandon_build();
    }
    outcome
}

/// Waits for a build of `program` that its caller has stopped waiting for.
pub fn await_abandoned(program: &Program) -> Result<()> {
    let mut pause = wait::Pause::new();
    while program.has_abandoned_build() {
        if gvl::scheduler().is_none() {
            gvl::without(|| std::thread::sleep(SLICE))?;
        }
        pause.let_others_run()?;
    }
    Ok(())
}
