//! Puts releases off while a staged transfer's hidden user event is unset.
//!
//! The standard leaves the release of anything but an event undefined while a command waits for a user
//! event. A program can keep to that for its own user events, but cannot see ours.

use crate::cl::base::{library, lock};
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::{Duration, Instant};

/// Once a release has been put off for this long, no more hidden events are made until it has run.
const LONGEST_DELAY: Duration = Duration::from_millis(250);

struct Delayed {
    since: Instant,
    release: Box<dyn FnOnce() + Send>,
}

struct State {
    hidden_events: usize,
    delayed: Vec<Delayed>,
}

static STATE: Mutex<State> = Mutex::new(State { hidden_events: 0, delayed: Vec::new() });
static HAS_HIDDEN_EVENT: AtomicBool = AtomicBool::new(false);

/// The contexts in which a command may be waiting for a user event of the program's. Such an event can hold a hidden
/// one back for ever, so nothing is put off beside it.
pub(in crate::cl) static WAITING_CONTEXTS: AtomicUsize = AtomicUsize::new(0);

#[inline]
pub(in crate::cl) fn has_hidden_event() -> bool {
    HAS_HIDDEN_EVENT.load(Relaxed)
}

/// Stands for a user event of our own. It is dropped after that event has been set.
pub(in crate::cl) struct HiddenEvent(());

impl HiddenEvent {
    /// `None` if releases have been put off for too long already.
    pub(in crate::cl) fn new() -> Option<Self> {
        let mut state = lock(&STATE);
        if state.delayed.first().is_some_and(|oldest| oldest.since.elapsed() > LONGEST_DELAY) {
            return None;
        }
        state.hidden_events += 1;
        HAS_HIDDEN_EVENT.store(true, Relaxed);
        Some(Self(()))
    }
}

impl Drop for HiddenEvent {
    fn drop(&mut self) {
        let mut state = lock(&STATE);
        state.hidden_events -= 1;
        if state.hidden_events > 0 || library::is_abandoned() {
            return;
        }
        HAS_HIDDEN_EVENT.store(false, Relaxed);
        let due = std::mem::take(&mut state.delayed);
        drop(state);
        for delayed in due {
            (delayed.release)();
        }
    }
}

/// Runs `release` now, or on another thread once no hidden event is left.
#[inline]
pub(in crate::cl) fn when_defined(release: impl FnOnce() + Send + 'static) {
    if has_hidden_event() && WAITING_CONTEXTS.load(Relaxed) == 0 {
        let mut state = lock(&STATE);
        if state.hidden_events > 0 {
            return state
                .delayed
                .push(Delayed { since: Instant::now(), release: Box::new(release) });
        }
    }
    release();
}
