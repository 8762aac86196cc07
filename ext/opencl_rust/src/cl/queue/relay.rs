//! The relay: a background thread that enqueues a queue's kernel launches, while Ruby goes on to its next operation.
//!
//! Only launches that are very unlikely to fail are relayed: the kernel has run before, and the buffers are allocated.
//! Every other command first waits until the relayed launches have been enqueued, which preserves program order. A
//! launch that does fail stays at the head of the FIFO, and the next command retries it and raises its error.
//!
//! ```text
//! Ruby thread:    push A | push B | push C | read: waits in catch_up | enqueues the read
//! relay thread:          | enqueue A    | enqueue B    | enqueue C   |
//! ```

use crate::cl::base::handle::QueueKind;
use crate::cl::base::{Handle, Result, lock};
use crate::cl::objects::Context;
use crate::cl::queue::EnqueueTarget;
use std::collections::VecDeque;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex, MutexGuard, TryLockError};
use std::thread::Thread;
use std::time::{Duration, Instant};

/// How long the thread spins for the next launch before it sleeps. Waking it costs as much as several launches.
const SPIN_TIME: Duration = Duration::from_micros(200);
/// The thread exits after sleeping for this long.
const IDLE_TIME: Duration = Duration::from_secs(2);
/// A command that waits for the relay thread yields after this many spins, since the two threads may share a core.
const MAX_SPINS: u32 = 1 << 12;

/// A closure that sets a kernel's arguments and enqueues the kernel.
pub(in crate::cl) type RelayedLaunch = Box<dyn Fn(&EnqueueTarget) -> Result<()> + Send>;

#[derive(Default)]
struct LaunchFifo {
    waiting: VecDeque<RelayedLaunch>,
    /// Launches that have been enqueued. The pushing thread frees them, since otherwise their memory and their buffers'
    /// reference counts would move between two cores' caches on every launch.
    finished: Vec<RelayedLaunch>,
}

pub(super) struct Relay {
    queue: Handle<QueueKind>,
    context: Arc<Context>,
    fifo: Mutex<LaunchFifo>,
    /// Whether a launch has been pushed since [`Self::catch_up`] last dropped the finished launches.
    was_used: AtomicBool,
    /// The number of launches that have not been enqueued, including one in progress.
    pending: AtomicUsize,
    /// Held by whichever thread is enqueueing the launches.
    launch_lock: Mutex<()>,
    /// Whether the launch at the head has failed. Only [`Self::catch_up`] retries it, never the relay thread.
    is_stuck: AtomicBool,
    /// Whether the thread will see another launch without being woken.
    is_awake: AtomicBool,
    thread: Mutex<Option<Thread>>,
}

impl Relay {
    pub fn new(queue: Handle<QueueKind>, context: Arc<Context>) -> Arc<Self> {
        Arc::new(Self {
            queue,
            context,
            fifo: Mutex::default(),
            was_used: AtomicBool::new(false),
            pending: AtomicUsize::new(0),
            launch_lock: Mutex::default(),
            is_stuck: AtomicBool::new(false),
            is_awake: AtomicBool::new(false),
            thread: Mutex::default(),
        })
    }

    pub fn is_stuck(&self) -> bool {
        self.is_stuck.load(Relaxed)
    }

    /// Adds a launch, and wakes the relay thread. If no thread can be started, the caller enqueues the launch.
    pub fn push(self: &Arc<Self>, launch: RelayedLaunch) -> Result<()> {
        self.pending.fetch_add(1, SeqCst);
        let finished = {
            let mut fifo = lock(&self.fifo);
            fifo.waiting.push_back(launch);
            fifo.finished.pop()
        };
        self.was_used.store(true, Relaxed);
        drop(finished);
        if self.is_awake.load(SeqCst) || self.wake() { Ok(()) } else { self.catch_up() }
    }

    /// Starts or unparks the relay thread. Returns `false` if it could not be started.
    #[cold]
    fn wake(self: &Arc<Self>) -> bool {
        let mut thread = lock(&self.thread);
        if thread.is_none() {
            let relay = self.clone();
            let spawned = std::thread::Builder::new()
                .name("opencl-launch".into())
                .spawn(move || relay.serve());
            *thread = spawned.ok().map(|spawned| spawned.thread().clone());
        }
        self.is_awake.store(thread.is_some(), SeqCst);
        thread.as_ref().inspect(|thread| thread.unpark()).is_some()
    }

    /// Returns once every launch has been enqueued and has dropped its buffers. The caller enqueues the launches itself
    /// if the relay thread is not doing so.
    #[inline]
    pub fn catch_up(&self) -> Result<()> {
        let mut spins = 0;
        while self.pending.load(SeqCst) > 0 {
            if let Some(launch_lock) = self.try_launch_lock() {
                self.launch_all(launch_lock)?;
                break;
            }
            spins += 1;
            if spins < MAX_SPINS { std::hint::spin_loop() } else { std::thread::yield_now() }
        }
        if self.was_used.load(Relaxed) {
            self.was_used.store(false, Relaxed);
            self.drop_finished();
        }
        Ok(())
    }

    fn drop_finished(&self) {
        // Releasing a buffer can take long, so it is done outside the lock.
        let finished = std::mem::take(&mut lock(&self.fifo).finished);
        drop(finished);
    }

    fn try_launch_lock(&self) -> Option<MutexGuard<'_, ()>> {
        match self.launch_lock.try_lock() {
            Ok(launch_lock) => Some(launch_lock),
            Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) => None,
        }
    }

    /// Enqueues the waiting launches in order, and stops at the first failure.
    fn launch_all(&self, _launch_lock: MutexGuard<()>) -> Result<()> {
        let target = EnqueueTarget {
            wants_event: false,
            ..EnqueueTarget::on(&self.queue, &self.context.platform)
        };
        let mut next = lock(&self.fifo).waiting.pop_front();
        while let Some(launch) = next {
            let outcome = launch(&target);
            self.is_stuck.store(outcome.is_err(), Relaxed);
            let mut fifo = lock(&self.fifo);
            if outcome.is_err() {
                fifo.waiting.push_front(launch);
                return outcome;
            }
            fifo.finished.push(launch);
            next = fifo.waiting.pop_front();
            self.pending.fetch_sub(1, SeqCst);
        }
        Ok(())
    }

    fn has_work(&self) -> bool {
        self.pending.load(SeqCst) > 0 && !self.is_stuck()
    }

    /// The relay thread's loop: enqueue, spin, sleep, and exit when idle.
    fn serve(&self) {
        let mut last_work = Instant::now();
        loop {
            if self.has_work() {
                drop(self.try_launch_lock().map(|launch_lock| self.launch_all(launch_lock)));
                last_work = Instant::now();
            } else if last_work.elapsed() < SPIN_TIME {
                (0..16).for_each(|_| std::hint::spin_loop());
            } else if self.sleep() {
                last_work = Instant::now();
            } else {
                return;
            }
        }
    }

    /// Parks the relay thread for up to [`IDLE_TIME`]. Returns `false` if the thread is to exit.
    fn sleep(&self) -> bool {
        // Whoever pushes from here on wakes the thread, and what was pushed before is seen below.
        self.is_awake.store(false, SeqCst);
        self.drop_finished();
        let deadline = Instant::now() + IDLE_TIME;
        while !self.has_work()
            && !self.is_awake.load(SeqCst)
            && let Some(left) = deadline.checked_duration_since(Instant::now())
        {
            std::thread::park_timeout(left);
        }
        let mut thread = lock(&self.thread);
        let goes_on = self.is_awake.load(SeqCst) || self.has_work();
        self.is_awake.store(goes_on, SeqCst);
        if !goes_on {
            *thread = None;
        }
        goes_on
    }
}
