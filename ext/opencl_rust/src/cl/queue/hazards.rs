//! Two hazards for a buffer that backs an array: a first write that never runs ([`FirstWrite`]), and deferred work that
//! the program does not know to wait for ([`DeferredWork`]).
//!
//! A command behind a failed user event never runs, and its buffer then holds stale data.

use crate::cl::base::{Blocking, Event, Object, Result, error, lock, refuse};
use crate::cl::queue::{Command, EnqueueTarget, Queue, ordering};
use crate::tables::constants::CL_COMPLETE;
use crate::tables::errors::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

/// Tracks whether the command that gives a new array its elements has run.
#[derive(Default)]
pub struct FirstWrite {
    /// Whether the command is yet to be enqueued.
    is_expected: AtomicBool,
    /// Whether `unconfirmed` is set, readable without the lock.
    is_unconfirmed: AtomicBool,
    /// The command's event, if the command could fail when it was enqueued. Kept until it is seen to have completed.
    unconfirmed: Mutex<Option<Event>>,
}

impl FirstWrite {
    /// Notes that the buffer has been given to a new array.
    pub fn expect(&self) {
        self.is_expected.store(true, Relaxed);
        if self.is_unconfirmed.load(Relaxed) {
            self.set_unconfirmed(None);
        }
    }

    /// Records a command that uses the buffer. The first command after [`Self::expect`] is the first write. A command
    /// without an event was enqueued at a time when it could not fail.
    #[inline]
    pub fn note(&self, command: Option<&Event>, queue: &Queue) -> Result<()> {
        if self.is_expected.load(Relaxed) {
            self.is_expected.store(false, Relaxed);
            if queue.user_events().may_block_commands() || queue.may_pass_on_a_failure() {
                self.set_unconfirmed(command.map(Event::share).transpose()?);
            }
        }
        Ok(())
    }

    fn set_unconfirmed(&self, command: Option<Event>) {
        self.is_unconfirmed.store(command.is_some(), Relaxed);
        *lock(&self.unconfirmed) = command;
    }

    /// Returns an error if the first write is known to have failed.
    #[inline]
    pub fn must_not_have_failed(&self) -> Result<()> {
        if self.is_unconfirmed.load(Relaxed) { self.check() } else { Ok(()) }
    }

    #[cold]
    fn check(&self) -> Result<()> {
        let Some(command) = lock(&self.unconfirmed).as_ref().map(Event::share).transpose()? else {
            return Ok(());
        };
        let status = command.confirmed_status()?;
        if status < CL_COMPLETE {
            refuse!(
                CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
                "this array has no elements: the command that was to compute them failed with {}",
                error::status_label(status)
            );
        }
        if status == CL_COMPLETE {
            self.set_unconfirmed(None);
        }
        Ok(())
    }
}

/// Tracks the deferred array operations that use a buffer. They are enqueued later than the program issued them,
/// possibly after a wait that the program took to cover them. So another queue, or C code, must wait for them before
/// using the buffer.
#[derive(Default)]
pub struct DeferredWork {
    /// Whether `position` is anything but `Nowhere`, readable without the lock.
    is_noted: AtomicBool,
    position: Mutex<DeferredPosition>,
}

/// Where the deferred commands are.
#[derive(Default)]
enum DeferredPosition {
    /// No deferred command is pending.
    #[default]
    Nowhere,
    /// Somewhere on this queue.
    On(Arc<Queue>),
    /// The commands end no later than this event.
    Before(Event),
}

impl DeferredWork {
    /// Records that deferred commands may still be pending on `queue`.
    pub fn note(&self, queue: &Arc<Queue>) {
        *lock(&self.position) = DeferredPosition::On(queue.clone());
        self.is_noted.store(true, Relaxed);
    }

    /// Returns an event that ends no sooner than the deferred work, or `None` if the work is known to have ended.
    #[inline]
    pub fn end(&self) -> Result<Option<Event>> {
        if self.is_noted.load(Relaxed) { self.find_end() } else { Ok(None) }
    }

    #[cold]
    fn find_end(&self) -> Result<Option<Event>> {
        let mut position = lock(&self.position);
        let end = match &*position {
            DeferredPosition::Nowhere => None,
            // All deferred work is waited for before a user event is created, and the queue's last command may be
            // blocked by that event.
            DeferredPosition::On(queue)
                if queue.is_drained() || queue.user_events().is_any_unset() =>
            {
                None
            }
            DeferredPosition::On(queue) => {
                let tail = queue.tail()?;
                queue.handle().flush().run()?;
                Some(tail)
            }
            DeferredPosition::Before(event) => Some(event.share()?),
        };
        let end = end.filter(|event| !event.has_ended());
        *position = match &end {
            Some(event) => DeferredPosition::Before(event.share()?),
            None => DeferredPosition::Nowhere,
        };
        self.is_noted.store(end.is_some(), Relaxed);
        Ok(end)
    }

    /// Makes all later commands on `queue` wait for the deferred work.
    #[inline]
    pub(in crate::cl) fn put_before(&self, queue: &Queue) -> Result<()> {
        let Some(end) = self.end()? else { return Ok(()) };
        queue.end_batch();
        let waits = [end];
        if queue.context.platform.version < (1, 2) {
            return ordering::wait_without_event(queue.handle(), &waits);
        }
        ordering::barrier().enqueue(&EnqueueTarget { waits: &waits, ..queue.target()? }).map(drop)
    }
}
