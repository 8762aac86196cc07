//! Whether the command that gives a new array its elements has run.
//!
//! A command behind a failed user event never runs, and the buffer then holds whatever it held before.

use crate::cl::base::{Blocking, Event, Object, Result, error, lock, refuse};
use crate::cl::queue::{Command, Placement, Queue, ordering};
use crate::tables::constants::CL_COMPLETE;
use crate::tables::errors::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

#[derive(Default)]
pub struct FirstWrite {
    /// Whether the command is yet to be enqueued.
    is_expected: AtomicBool,
    /// Whether there is a `doubtful` command.
    is_doubtful: AtomicBool,
    /// The command, if it was enqueued while it could fail, until it is seen to have completed.
    doubtful: Mutex<Option<Event>>,
}

impl FirstWrite {
    /// Notes that the buffer has been given to a new array.
    pub fn expect(&self) {
        self.is_expected.store(true, Relaxed);
        if self.is_doubtful.load(Relaxed) {
            self.set_doubtful(None);
        }
    }

    /// Notes a command that uses the buffer. The first one after [`Self::expect`] is the write. One that
    /// has no event was enqueued while it could not fail.
    #[inline]
    pub fn note(&self, command: Option<&Event>, queue: &Queue) -> Result<()> {
        if self.is_expected.load(Relaxed) {
            self.is_expected.store(false, Relaxed);
            if queue.user_events().may_hold_back() || queue.may_pass_on_a_failure() {
                self.set_doubtful(command.map(Event::share).transpose()?);
            }
        }
        Ok(())
    }

    fn set_doubtful(&self, command: Option<Event>) {
        self.is_doubtful.store(command.is_some(), Relaxed);
        *lock(&self.doubtful) = command;
    }

    #[inline]
    pub fn must_not_have_failed(&self) -> Result<()> {
        if self.is_doubtful.load(Relaxed) { self.check() } else { Ok(()) }
    }

    #[cold]
    fn check(&self) -> Result<()> {
        let Some(command) = lock(&self.doubtful).as_ref().map(Event::share).transpose()? else {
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
            self.set_doubtful(None);
        }
        Ok(())
    }
}

#[derive(Default)]
pub struct LateWork {
    /// Whether `place` is anything but `Nowhere`.
    is_noted: AtomicBool,
    place: Mutex<Place>,
}

#[derive(Default)]
enum Place {
    #[default]
    Nowhere,
    On(Arc<Queue>),
    Before(Event),
}

impl LateWork {
    /// Notes that such commands may still be pending on `queue`.
    pub fn note(&self, queue: &Arc<Queue>) {
        *lock(&self.place) = Place::On(queue.clone());
        self.is_noted.store(true, Relaxed);
    }

    /// An event that ends no sooner than the work, unless the work is known to have ended.
    #[inline]
    pub fn end(&self) -> Result<Option<Event>> {
        if self.is_noted.load(Relaxed) { self.find_end() } else { Ok(None) }
    }

    #[cold]
    fn find_end(&self) -> Result<Option<Event>> {
        let mut place = lock(&self.place);
        let end = match &*place {
            Place::Nowhere => None,
            // All late work is waited for before a user event is made, and the tail may lie behind that.
            Place::On(queue) if queue.is_drained() || queue.user_events().is_any_unset() => None,
            Place::On(queue) => {
                let tail = queue.tail()?;
                queue.handle().flush().run()?;
                Some(tail)
            }
            Place::Before(event) => Some(event.share()?),
        };
        let end = end.filter(|event| !event.is_over());
        *place = match &end {
            Some(event) => Place::Before(event.share()?),
            None => Place::Nowhere,
        };
        self.is_noted.store(end.is_some(), Relaxed);
        Ok(end)
    }

    /// Makes the commands that `queue` gets from now on wait for the work.
    #[inline]
    pub(in crate::cl) fn put_before(&self, queue: &Queue) -> Result<()> {
        let Some(end) = self.end()? else { return Ok(()) };
        queue.end_batch();
        let waits = [end];
        if queue.context.platform.version < (1, 2) {
            return ordering::wait_without_event(queue.handle(), &waits);
        }
        ordering::barrier().enqueue(&Placement { waits: &waits, ..queue.placement()? }).map(drop)
    }
}
