//! Tracks the user events of a context whose status has not been set.
//!
//! While a user event is unset, a command can fail or never run, so the binding avoids its fast paths.

use crate::cl::base::blocking::blocking;
use crate::cl::base::library::{self, checked};
use crate::cl::base::{Blocking, Event, HasRaw, Result, lock, release};
use crate::cl::objects::{Context, completion};
use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex};

#[derive(Default)]
pub struct UserEvents {
    unset: Mutex<Unset>,
    /// Whether `unset.unused` has entries, readable without the lock.
    has_unused: AtomicBool,
    /// Whether `unset.awaited` has entries, readable without the lock.
    has_awaited: AtomicBool,
    /// How many user events have been given a negative status.
    failures: AtomicU64,
}

/// The program's user events whose status has not been set, by address.
#[derive(Default)]
struct Unset {
    /// The events that no command can be waiting for yet.
    unused: BTreeMap<usize, Event>,
    /// The events that are in a wait list, or whose handle C code has.
    awaited: BTreeMap<usize, Event>,
}

impl UserEvents {
    #[inline]
    pub fn failures(&self) -> u64 {
        self.failures.load(Relaxed)
    }

    /// Applies `change`, then updates the flags and the global count that mirror the two maps.
    fn update(&self, change: impl FnOnce(&mut Unset)) {
        let mut unset = lock(&self.unset);
        change(&mut unset);
        self.has_unused.store(!unset.unused.is_empty(), Relaxed);
        match (self.has_awaited.swap(!unset.awaited.is_empty(), Relaxed), unset.awaited.is_empty())
        {
            (false, false) => _ = release::WAITING_CONTEXTS.fetch_add(1, Relaxed),
            (true, true) => _ = release::WAITING_CONTEXTS.fetch_sub(1, Relaxed),
            _ => {}
        }
    }

    /// Whether a command enqueued now could be blocked by an unset user event: the program's, or the hidden event of a
    /// staged transfer.
    #[inline]
    pub fn may_block_commands(&self) -> bool {
        self.is_any_awaited() || release::has_hidden_event()
    }

    /// Whether any of the program's user events is unset, even if no command waits for it yet.
    #[inline]
    pub fn is_any_unset(&self) -> bool {
        self.is_any_awaited() || self.has_unused.load(Relaxed)
    }

    /// Whether a command enqueued now could be blocked by a user event that only the program can set.
    #[inline]
    pub fn is_any_awaited(&self) -> bool {
        self.has_awaited.load(Relaxed)
    }

    /// Notes that commands may now wait for `events`, in case some are user events.
    #[inline]
    pub fn note_awaited(&self, events: &[Event]) {
        for event in
            events.iter().filter(|_| self.has_unused.load(Relaxed) && !library::is_abandoned())
        {
            self.update(|unset| unset.awaited.extend(unset.unused.remove_entry(&event.address())));
        }
    }

    /// Stops tracking an event that has been set, or that the program can no longer set.
    fn forget(&self, event: &Event) {
        self.update(|unset| {
            unset.unused.remove(&event.address());
            unset.awaited.remove(&event.address());
        });
    }

    /// Stops tracking the events that C code has set. It stops at the first event that is still unset, since a single
    /// such event disables the fast paths anyway.
    pub fn forget_externally_set(&self) {
        if self.is_any_awaited() {
            self.update(|unset| {
                while unset.awaited.first_key_value().is_some_and(|(_, event)| event.has_ended()) {
                    unset.awaited.pop_first();
                }
            });
        }
    }
}

/// A guard that tracks one of the program's user events as unset, until the event is set or the guard is dropped.
pub struct UnsetUserEvent(Arc<Context>, Event);

impl UnsetUserEvent {
    pub fn new(context: Arc<Context>, event: &Event) -> Result<Self> {
        let listed = event.share()?;
        let settable = Self(context, event.share()?);
        settable.0.user_events.update(|unset| drop(unset.unused.insert(event.address(), listed)));
        Ok(settable)
    }
}

impl Drop for UnsetUserEvent {
    fn drop(&mut self) {
        if !library::is_abandoned() {
            self.0.user_events.forget(&self.1);
        }
    }
}

pub fn create(context: &Context) -> Result<Event> {
    context.platform.require((1, 1), "clCreateUserEvent")?;
    // SAFETY: the context is live, and the new event is ours.
    unsafe {
        Event::adopt(checked!(clCreateUserEvent, opencl3::event::create_user_event(context.raw()))?)
    }
}

/// Sets a user event's status. Some drivers run the commands that waited for the event inside this call.
pub fn set_status(event: &Event, status: i32) -> impl Blocking<Result<()>> {
    blocking(move || {
        // SAFETY: the event is live.
        unsafe {
            checked!(
                clSetUserEventStatus,
                opencl3::event::set_user_event_status(event.raw(), status)
            )
        }?;
        if let Some(context) = Context::of_event(event) {
            context.user_events.failures.fetch_add((status < 0).into(), Relaxed);
            context.user_events.forget(event);
        }
        completion::wake_all();
        Ok(())
    })
}
