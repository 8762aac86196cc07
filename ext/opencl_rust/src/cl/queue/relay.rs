//! A second thread that makes a queue's launches, while Ruby goes on to the next step of its loop.
//!
//! Only a launch that can hardly fail is relayed: its kernel has run before, and its buffers have their memory. Every other
//! command first waits for those launches to be enqueued, so the queue's order is the program's. One that does fail stays
//! first in line, and the next command tries it again and raises in its place.

use crate::cl::base::handle::QueueKind;
use crate::cl::base::{Handle, Result, lock};
use crate::cl::objects::Context;
use crate::cl::queue::Placement;
use std::collections::VecDeque;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex, MutexGuard, TryLockError};
use std::thread::Thread;
use std::time::{Duration, Instant};

/// The thread looks for the next launch for so long before it sleeps. Waking it takes as long as several launches.
const SPIN_TIME: Duration = Duration::from_micros(200);
/// It ends when it has slept for so long.
const IDLE_TIME: Duration = Duration::from_secs(2);
/// A command that waits for the thread gives up its processor after so many looks, since the two may share one.
const SPINS: u32 = 1 << 12;

/// It sets the arguments of a kernel, and enqueues that.
pub(in crate::cl) type Launch = Box<dyn Fn(&Placement) -> Result<()> + Send>;

#[derive(Default)]
struct Line {
    waiting: VecDeque<Launch>,
    /// Those that have been enqueued. The thread that pushes launches frees them, since their memory and the counts of
    /// their buffers would else move between two processors' caches at each one.
    spent: Vec<Launch>,
}

pub(super) struct Relay {
    queue: Handle<QueueKind>,
    context: Arc<Context>,
    line: Mutex<Line>,
    /// Whether a launch has joined the line since a command last let the spent ones go.
    was_used: AtomicBool,
    /// The launches that have not been enqueued, with one that is under way.
    pending: AtomicUsize,
    /// Held by whoever is making them.
    turn: Mutex<()>,
    /// Whether the first has failed. Only a command tries it again.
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
            line: Mutex::default(),
            was_used: AtomicBool::new(false),
            pending: AtomicUsize::new(0),
            turn: Mutex::default(),
            is_stuck: AtomicBool::new(false),
            is_awake: AtomicBool::new(false),
            thread: Mutex::default(),
        })
    }

    pub fn is_stuck(&self) -> bool {
        self.is_stuck.load(Relaxed)
    }

    pub fn push(self: &Arc<Self>, launch: Launch) -> Result<()> {
        self.pending.fetch_add(1, SeqCst);
        let spent = {
            let mut line = lock(&self.line);
            line.waiting.push_back(launch);
            line.spent.pop()
        };
        self.was_used.store(true, Relaxed);
        drop(spent);
        if self.is_awake.load(SeqCst) || self.wake() { Ok(()) } else { self.catch_up() }
    }

    /// It says whether there is a thread.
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

    /// Returns once every launch has been enqueued, and has let its buffers go. It makes them itself if the thread is not
    /// at it.
    #[inline]
    pub fn catch_up(&self) -> Result<()> {
        let mut spins = 0;
        while self.pending.load(SeqCst) > 0 {
            if let Some(turn) = self.try_turn() {
                self.launch_all(turn)?;
                break;
            }
            spins += 1;
            if spins < SPINS { std::hint::spin_loop() } else { std::thread::yield_now() }
        }
        if self.was_used.load(Relaxed) {
            self.was_used.store(false, Relaxed);
            self.let_spent_go();
        }
        Ok(())
    }

    fn let_spent_go(&self) {
        // Releasing a buffer can take long, so it is done outside the lock.
        let spent = std::mem::take(&mut lock(&self.line).spent);
        drop(spent);
    }

    fn try_turn(&self) -> Option<MutexGuard<'_, ()>> {
        match self.turn.try_lock() {
            Ok(turn) => Some(turn),
            Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) => None,
        }
    }

    fn launch_all(&self, _turn: MutexGuard<()>) -> Result<()> {
        let at =
            Placement { wants_event: false, ..Placement::on(&self.queue, &self.context.platform) };
        let mut next = lock(&self.line).waiting.pop_front();
        while let Some(launch) = next {
            let outcome = launch(&at);
            self.is_stuck.store(outcome.is_err(), Relaxed);
            let mut line = lock(&self.line);
            if outcome.is_err() {
                line.waiting.push_front(launch);
                return outcome;
            }
            line.spent.push(launch);
            next = line.waiting.pop_front();
            self.pending.fetch_sub(1, SeqCst);
        }
        Ok(())
    }

    fn has_work(&self) -> bool {
        self.pending.load(SeqCst) > 0 && !self.is_stuck()
    }

    fn serve(&self) {
        let mut last_work = Instant::now();
        loop {
            if self.has_work() {
                drop(self.try_turn().map(|turn| self.launch_all(turn)));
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

    /// It says whether the thread is to go on.
    fn sleep(&self) -> bool {
        // Whoever pushes from here on wakes the thread, and what was pushed before is seen below.
        self.is_awake.store(false, SeqCst);
        self.let_spent_go();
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
