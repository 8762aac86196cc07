//! User events, and gates: the user events that may be holding commands back.
//!
//! While a gate is unset, a command can fail or never run, and the binding takes slower, more careful ways.

use super::release::HAS_PROGRAM_GATE;
use crate::cl::blocking::{Blocking, blocking};
use crate::cl::context::Context;
use crate::cl::error::Result;
use crate::cl::handle::{Event, HasRaw};
use crate::cl::library::checked;
use crate::cl::sync::lock;
use crate::cl::{completion, library, release};
use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

/// The program's user events whose status has not been set, by address.
struct Unset {
    /// Those that no command can be waiting for yet.
    unused: BTreeMap<usize, Event>,
    /// Those that are in a wait list, or that C code has.
    awaited: BTreeMap<usize, Event>,
}

static UNSET: Mutex<Unset> =
    Mutex::new(Unset { unused: BTreeMap::new(), awaited: BTreeMap::new() });
static HAS_UNUSED: AtomicBool = AtomicBool::new(false);

/// How many user events have been given a negative status.
static FAILURES: AtomicU64 = AtomicU64::new(0);

#[inline]
pub fn failures() -> u64 {
    FAILURES.load(Relaxed)
}

fn update(change: impl FnOnce(&mut Unset)) {
    let mut unset = lock(&UNSET);
    change(&mut unset);
    HAS_UNUSED.store(!unset.unused.is_empty(), Relaxed);
    HAS_PROGRAM_GATE.store(!unset.awaited.is_empty(), Relaxed);
}

/// Whether a command enqueued now could be waiting for a user event: the program's, or a staged transfer's.
#[inline]
pub fn is_any_unset() -> bool {
    is_any_awaited() || release::has_hidden_gate()
}

/// Whether any user event is unset, even one that nothing waits for yet.
#[inline]
pub(super) fn is_any_open() -> bool {
    has_user_event() || release::has_hidden_gate()
}

/// Whether any of the program's own user events is unset.
#[inline]
pub fn has_user_event() -> bool {
    is_any_awaited() || HAS_UNUSED.load(Relaxed)
}

/// Whether a command enqueued now could be waiting for a user event that only the program can set.
#[inline]
pub fn is_any_awaited() -> bool {
    HAS_PROGRAM_GATE.load(Relaxed)
}

/// Notes that commands may now wait for `event`, in case it is a user event.
#[inline]
pub fn note_awaited(event: &Event) {
    if HAS_UNUSED.load(Relaxed) && !library::is_abandoned() {
        update(|unset| unset.awaited.extend(unset.unused.remove_entry(&event.address())));
    }
}

/// Forgets a user event that has been set, or that the program can no longer set.
fn forget(event: &Event) {
    update(|unset| {
        unset.unused.remove(&event.address());
        unset.awaited.remove(&event.address());
    });
}

/// Forgets user events that C code has set. One unset event is as costly as many, so it stops at the first.
pub fn forget_those_set_elsewhere() {
    if is_any_awaited() {
        update(|unset| {
            while unset.awaited.first_key_value().is_some_and(|(_, event)| event.is_over()) {
                unset.awaited.pop_first();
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
        update(|unset| drop(unset.unused.insert(event.address(), listed)));
        Ok(gate)
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        if !library::is_abandoned() {
            forget(&self.0);
        }
    }
}

pub fn create_user_event(context: &Context) -> Result<Event> {
    context.platform.require((1, 1), "clCreateUserEvent")?;
    // SAFETY: the context is live, and the new event is ours.
    unsafe {
        Event::adopt(checked!(clCreateUserEvent, opencl3::event::create_user_event(context.raw()))?)
    }
}

/// Sets a user event's status. Some drivers run the commands that waited for it here and now.
pub fn set_status(event: &Event, status: i32) -> impl Blocking<Result<()>> {
    blocking(move || {
        // SAFETY: the event is live.
        unsafe {
            checked!(
                clSetUserEventStatus,
                opencl3::event::set_user_event_status(event.raw(), status)
            )
        }?;
        if status < 0 {
            FAILURES.fetch_add(1, Relaxed);
        }
        forget(event);
        completion::wake_all();
        Ok(())
    })
}
