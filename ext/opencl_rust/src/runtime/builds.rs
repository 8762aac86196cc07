//! Runs the driver's compiler on a separate native thread.
//!
//! Compilers recurse deeply, and a Fiber's stack is small. The caller only waits, so Ctrl-C and
//! `Timeout` end the wait, while the compiler goes on to its end.

use crate::cl;
use crate::cl::base::{Blocking, Promise, blocking, library, refuse};
use crate::cl::objects::completion::SLICE;
use crate::cl::program::Program;
use crate::runtime::{Pause, memory, without_gvl};
use crate::tables::errors::{CL_OUT_OF_HOST_MEMORY, CL_OUT_OF_RESOURCES};
use crate::vm::{Result, gvl};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, mpsc};
use std::time::Duration;

/// Eight times a main thread's usual stack. Only the pages that are used take memory.
const STACK_BYTES: usize = 64 << 20;

/// The driver memory that a built program is assumed to use, as reported to the garbage collector.
const PROGRAM_BYTES: usize = 256 << 10;

static RUNNING: AtomicUsize = AtomicUsize::new(0);

/// Work for the compiler that gives a `T`.
pub trait BuildJob<T>: Blocking<cl::Result<T>> + Send + 'static {}
impl<T, J: Blocking<cl::Result<T>> + Send + 'static> BuildJob<T> for J {}

/// A guard that counts one job in [`RUNNING`].
struct RunningBuild;

impl RunningBuild {
    fn begin() -> Self {
        RUNNING.fetch_add(1, SeqCst);
        Self
    }
}

impl Drop for RunningBuild {
    fn drop(&mut self) {
        RUNNING.fetch_sub(1, SeqCst);
    }
}

pub fn is_any_running() -> bool {
    RUNNING.load(SeqCst) > 0
}

/// Runs `job` and waits for it. The outer error is an interrupt, and the inner one the driver's.
pub fn run<T: Send + 'static>(job: impl BuildJob<T>) -> Result<cl::Result<T>> {
    library::open()?;
    memory::account(PROGRAM_BYTES);
    let job = Arc::new(job);
    memory::retry_if_out_of_memory(|| run_once(job.clone()))
}

fn run_once<T: Send + 'static>(job: Arc<impl BuildJob<T>>) -> Result<cl::Result<T>> {
    let (sender, receiver) = mpsc::channel();
    let running = RunningBuild::begin();
    let thread = std::thread::Builder::new().name("opencl-build".into()).stack_size(STACK_BYTES);
    let spawned = thread.spawn(move || {
        let outcome = job.run();
        drop(job);
        drop(running);
        // Nobody receives the outcome if the wait was interrupted.
        drop(sender.send(outcome));
    });
    if let Err(error) = spawned {
        refuse!(CL_OUT_OF_HOST_MEMORY, "no thread could be started for the compiler: {error}");
    }
    let promise = Promise::new(receiver);
    let mut pause = Pause::new();
    loop {
        let received = match gvl::scheduler() {
            None => without_gvl(&promise.receive(SLICE))?,
            Some(_) => promise.receive(Duration::ZERO).run(),
        };
        match received {
            Ok(outcome) => return Ok(outcome),
            Err(mpsc::RecvTimeoutError::Timeout) => pause.let_others_run()?,
            Err(mpsc::RecvTimeoutError::Disconnected) => {
                refuse!(CL_OUT_OF_RESOURCES, "the compiler's thread ended without a result")
            }
        }
    }
}

/// [`run`] for a job on `program`. An earlier build whose wait was interrupted may still be running, and is waited for
/// first.
pub fn run_on<T: Send + 'static>(
    program: &Program,
    job: impl BuildJob<T>,
) -> Result<cl::Result<T>> {
    await_abandoned(program)?;
    run(job).inspect_err(|_| program.abandon_build())
}

/// Waits for a build of `program` that its caller has stopped waiting for.
pub fn await_abandoned(program: &Program) -> Result<()> {
    let mut pause = Pause::new();
    while program.has_abandoned_build() {
        if gvl::scheduler().is_none() {
            without_gvl(&blocking::sleep(SLICE))?;
        }
        pause.let_others_run()?;
    }
    Ok(())
}
