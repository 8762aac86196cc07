//! Defers `clRelease*` calls while a hidden user event is unset. A hidden event is a user event that the binding
//! creates for itself, to hold back the last command of a staged transfer.
//!
//! The standard leaves the release of anything but an event undefined while a command waits for a user event. A program
//! can obey that rule for its own user events, but cannot see the hidden ones.

use crate::cl::base::{library, lock};
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::{Duration, Instant};

/// Once a release has been deferred for this long, no more hidden events are created until the release has run.
const MAX_DELAY: Duration = Duration::from_millis(250);

struct DeferredRelease {
    since: Instant,
    release: Box<dyn FnOnce() + Send>,
}

struct DeferredReleases {
    hidden_events: usize,
    deferred: Vec<DeferredRelease>,
}

static STATE: Mutex<DeferredReleases> =
    Mutex::new(DeferredReleases { hidden_events: 0, deferred: Vec::new() });
static HAS_HIDDEN_EVENT: AtomicBool = AtomicBool::new(false);

/// The number of contexts in which a command may be waiting for one of the program's user events. Such an event can
/// block a hidden event for ever, so no release is deferred while this count is above 0.
pub(in crate::cl) static WAITING_CONTEXTS: AtomicUsize = AtomicUsize::new(0);

#[inline]
pub(in crate::cl) fn has_hidden_event() -> bool {
    HAS_HIDDEN_EVENT.load(Relaxed)
}

/// A guard that defers releases for one hidden user event. Drop the guard after setting the event.
pub(in crate::cl) struct HiddenEvent(());

impl HiddenEvent {
    /// Returns `None` if a release has already been deferred for longer than [`MAX_DELAY`].
    pub(in crate::cl) fn new() -> Option<Self> {
        let mut state = lock(&STATE);
        if state.deferred.first().is_some_and(|oldest| oldest.since.elapsed() > MAX_DELAY) {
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
        let due = std::mem::take(&mut state.deferred);
        drop(state);
        for deferred in due {
            (deferred.release)();
        }
    }
}

/// Runs `release` now, or else defers it to the thread that drops the last [`HiddenEvent`].
#[inline]
pub(in crate::cl) fn run_or_defer(release: impl FnOnce() + Send + 'static) {
    if has_hidden_event() && WAITING_CONTEXTS.load(Relaxed) == 0 {
        let mut state = lock(&STATE);
        if state.hidden_events > 0 {
            return state
                .deferred
                .push(DeferredRelease { since: Instant::now(), release: Box::new(release) });
        }
    }
    release();
}
