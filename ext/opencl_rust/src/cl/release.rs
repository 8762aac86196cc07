//! Puts releases off while a staged transfer's hidden user event is unset.
//!
//! The standard leaves the release of anything but an event undefined while a command waits for a user
//! event. A program can keep to that for its own user events, but cannot see ours.

use crate::cl::library;
use crate::cl::sync::lock;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// Once a release has been put off for this long, no more hidden gates are made until it has run.
const LONGEST_DELAY: Duration = Duration::from_millis(250);

struct Delayed {
    since: Instant,
    release: Box<dyn FnOnce() + Send>,
}

struct State {
    hidden_gates: usize,
    delayed: Vec<Delayed>,
}

static STATE: Mutex<State> = Mutex::new(State { hidden_gates: 0, delayed: Vec::new() });
static HAS_HIDDEN_GATE: AtomicBool = AtomicBool::new(false);

/// Whether a command may be waiting for a user event of the program's. Such an event can hold a hidden
/// one back for ever, so nothing is put off beside it.
pub(super) static HAS_PROGRAM_GATE: AtomicBool = AtomicBool::new(false);

#[inline]
pub(super) fn has_hidden_gate() -> bool {
    HAS_HIDDEN_GATE.load(Relaxed)
}

/// Stands for a user event of our own. It is dropped after that event has been set.
pub(super) struct HiddenGate(());

impl HiddenGate {
    /// `None` if releases have been put off for too long already.
    pub(super) fn new() -> Option<Self> {
        let mut state = lock(&STATE);
        if state.delayed.first().is_some_and(|oldest| oldest.since.elapsed() > LONGEST_DELAY) {
            return None;
        }
        state.hidden_gates += 1;
        HAS_HIDDEN_GATE.store(true, Relaxed);
        Some(Self(()))
    }
}

impl Drop for HiddenGate {
    fn drop(&mut self) {
        let mut state = lock(&STATE);
        state.hidden_gates -= 1;
        if state.hidden_gates > 0 || library::is_abandoned() {
            return;
        }
        HAS_HIDDEN_GATE.store(false, Relaxed);
        let due = std::mem::take(&mut state.delayed);
        drop(state);
        for delayed in due {
            (delayed.release)();
        }
    }
}

/// Runs `release` now, or on another thread once no hidden gate is left.
#[inline]
pub(super) fn when_defined(release: impl FnOnce() + Send + 'static) {
    if has_hidden_gate() && !HAS_PROGRAM_GATE.load(Relaxed) {
        let mut state = lock(&STATE);
        if state.hidden_gates > 0 {
            return state
                .delayed
                .push(Delayed { since: Instant::now(), release: Box::new(release) });
        }
    }
    release();
}
