//! Gates: user events that may be holding commands back.
//!
//! While one is unset, a command can fail or never run, and the binding takes slower, more careful ways.
//! The standard also leaves the release of anything but an event undefined then. So behind the gates
//! that the program cannot see, those of staged transfers, releases are put off.

use super::{Event, Raw, Result, library, lock};
use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// Once a release has been put off for this long, no more hidden gates are made until it has run.
const LONGEST_DELAY: Duration = Duration::from_millis(250);

struct DelayedRelease {
    since: Instant,
    run: Box<dyn FnOnce() + Send>,
}

struct Gates {
    /// The program's user events that no command can be waiting for yet, by address.
    unused: BTreeMap<usize, Event>,
    /// Those that are in a wait list, or that C code has.
    awaited: BTreeMap<usize, Event>,
    hidden: usize,
    delayed: Vec<DelayedRelease>,
}

static GATES: Mutex<Gates> = Mutex::new(Gates {
    unused: BTreeMap::new(),
    awaited: BTreeMap::new(),
    hidden: 0,
    delayed: Vec::new(),
});

// What `GATES` holds, for commands to read without its lock.
static ANY_UNUSED: AtomicBool = AtomicBool::new(false);
static ANY_AWAITED: AtomicBool = AtomicBool::new(false);
static ANY_HIDDEN: AtomicBool = AtomicBool::new(false);

fn update<T>(change: impl FnOnce(&mut Gates) -> T) -> T {
    let mut gates = lock(&GATES);
    let result = change(&mut gates);
    ANY_UNUSED.store(!gates.unused.is_empty(), Relaxed);
    ANY_AWAITED.store(!gates.awaited.is_empty(), Relaxed);
    ANY_HIDDEN.store(gates.hidden > 0, Relaxed);
    result
}

/// Whether a command enqueued now could be waiting for a user event.
#[inline]
pub fn any_unset() -> bool {
    ANY_AWAITED.load(Relaxed) || ANY_HIDDEN.load(Relaxed)
}

/// The same as [`any_unset`], for the user events that only the program can set.
pub fn any_awaited() -> bool {
    ANY_AWAITED.load(Relaxed)
}

/// Notes that commands may now wait for `event`, in case it is a user event.
#[inline]
pub fn note_awaited(event: &Event) {
    if ANY_UNUSED.load(Relaxed) && !library::abandoned() {
        update(|gates| gates.awaited.extend(gates.unused.remove_entry(&(event.raw() as usize))));
    }
}

/// Forgets a user event that has been set, or that the program can no longer set.
pub fn forget(event: Raw) {
    update(|gates| {
        gates.unused.remove(&(event as usize));
        gates.awaited.remove(&(event as usize));
    });
}

/// Forgets user events that C code has set. One unset event is as costly as many, so it stops at the first.
pub fn forget_those_set_elsewhere() {
    if ANY_AWAITED.load(Relaxed) {
        update(|gates| {
            while gates.awaited.first_key_value().is_some_and(|(_, event)| event.is_over()) {
                gates.awaited.pop_first();
            }
        });
    }
}

/// Counts a user event of the program's as a gate, until it is set or this is dropped.
pub struct Gate(Event);

impl Gate {
    pub fn new(event: &Event) -> Result<Self> {
        let listed = event.share()?;
        let gate = Self(event.share()?);
        update(|gates| gates.unused.insert(event.raw() as usize, listed));
        Ok(gate)
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        if !library::abandoned() {
            forget(self.0.raw());
        }
    }
}

/// Counts a user event of our own as a gate. It is dropped after that event has been set.
pub struct HiddenGate(());

impl HiddenGate {
    /// `None` if releases have been put off for too long already.
    pub fn new() -> Option<Self> {
        update(|gates| {
            if gates.delayed.first().is_some_and(|oldest| oldest.since.elapsed() > LONGEST_DELAY) {
                return None;
            }
            gates.hidden += 1;
            Some(Self(()))
        })
    }
}

impl Drop for HiddenGate {
    fn drop(&mut self) {
        let due = update(|gates| {
            gates.hidden -= 1;
            if gates.hidden == 0 { std::mem::take(&mut gates.delayed) } else { Vec::new() }
        });
        if !library::abandoned() {
            due.into_iter().for_each(|release| (release.run)());
        }
    }
}

/// Runs `release` now, or on another thread once no hidden gate is left.
///
/// A gate of the program's own can hold a hidden one back for ever, so nothing is put off beside one.
#[inline]
pub fn release_when_defined(release: impl FnOnce() + Send + 'static) {
    if ANY_HIDDEN.load(Relaxed) {
        let mut gates = lock(&GATES);
        if gates.hidden > 0 && gates.awaited.is_empty() {
            return gates
                .delayed
                .push(DelayedRelease { since: Instant::now(), run: Box::new(release) });
        }
    }
    release();
}
