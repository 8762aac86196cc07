//! Whether the command that gives a new array its elements has run.
//!
//! A command behind a failed user event never runs, and the buffer then holds whatever it held before.

use crate::cl::error::{Result, refuse};
use crate::cl::handle::Event;
use crate::cl::queue::Queue;
use crate::cl::sync::lock;
use crate::cl::{error, gates};
use crate::tables::constants::CL_COMPLETE;
use crate::tables::errors::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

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
            if gates::is_any_unset() || queue.may_pass_on_a_failure() {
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
