//! Detects commands that a driver has accepted and then failed, and invalidates the memory that they were to write.
//!
//! The standard lets any command fail, and only that command's event shows the failure: a later marker may still
//! complete. So on a "watched" queue, one whose driver reports failures in no other way, every command has an event,
//! which is kept here until it has ended. Invalidity spreads along data dependencies:
//!
//! ```text
//! kernel 1 writes a, and fails          a is invalid
//! kernel 2 reads a, and writes b        b is invalid, although kernel 2 completes
//! kernel 3 reads c, and writes d        d is valid
//! the host reads b                      raises, naming kernel 1
//! ```

use crate::cl::base::{Event, Result, error, lock, refuse};
use crate::cl::objects::Context;
use crate::tables::constants::CL_COMPLETE;
use crate::tables::errors::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
use smallvec::SmallVec;
use std::collections::VecDeque;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

/// A failed command, shared by all the memory that it has invalidated.
struct CommandFailure {
    command: String,
    status: i32,
    is_reported: AtomicBool,
}

impl CommandFailure {
    /// Marks the failure as reported, and returns it as an error whose message ends in `consequence`.
    fn report<T>(&self, consequence: &str) -> Result<T> {
        self.is_reported.store(true, Relaxed);
        refuse!(
            CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
            "the driver failed the command {} with {}{consequence}",
            self.command,
            error::status_label(self.status)
        );
    }
}

/// The state of one owner's data in a memory object. A pooled buffer gets a new `Contents` for each array that uses it.
#[derive(Default)]
struct Contents {
    /// An array stays invalid for good. A Buffer raises once, and its owner may then write it again.
    is_array: bool,
    invalidated_by: Mutex<Option<Arc<CommandFailure>>>,
}

impl Contents {
    /// The failure to raise when this data is used, if any.
    fn failure(&self) -> Option<Arc<CommandFailure>> {
        lock(&self.invalidated_by)
            .clone()
            .filter(|failure| self.is_array || !failure.is_reported.load(Relaxed))
    }
}

/// Tracks whether a memory object holds what its commands were to write.
#[derive(Default)]
pub struct ContentValidity {
    /// Whether `contents` is set, readable without the lock.
    is_watched: AtomicBool,
    contents: Mutex<Option<Arc<Contents>>>,
}

impl ContentValidity {
    /// Notes that the buffer has been given to a new array.
    pub fn begin_array(&self) {
        self.is_watched.store(true, Relaxed);
        *lock(&self.contents) = Some(Arc::new(Contents { is_array: true, ..Contents::default() }));
    }

    /// Returns the record of a command's access to the memory.
    pub(in crate::cl) fn used(&self, is_written: bool) -> MemoryAccess {
        self.is_watched.store(true, Relaxed);
        MemoryAccess { contents: lock(&self.contents).get_or_insert_default().clone(), is_written }
    }

    /// Fails if the memory's data depends on a failed command.
    #[inline]
    pub(in crate::cl) fn must_be_valid(&self) -> Result<()> {
        if !self.is_watched.load(Relaxed) {
            return Ok(());
        }
        let failure = lock(&self.contents).as_ref().and_then(|contents| contents.failure());
        failure.map_or(Ok(()), |failure| failure.report(", and this memory depends on it"))
    }
}

/// A command's access to a memory object: a read, and a write too if `is_written`.
#[derive(Clone)]
pub struct MemoryAccess {
    contents: Arc<Contents>,
    is_written: bool,
}

/// A command that has not been seen to end.
struct WatchedCommand {
    name: String,
    /// One event for each driver command that the command consists of.
    events: SmallVec<[Event; 1]>,
    uses: Vec<MemoryAccess>,
    /// If a failing user event could cancel the command: the number of user events known to have failed without
    /// affecting it. A different count later means that the command was cancelled.
    harmless_cancellations: Option<u64>,
}

impl WatchedCommand {
    /// The worst status among the events. `None` while any of them is pending.
    fn status(&self) -> Option<i32> {
        self.events.iter().try_fold(CL_COMPLETE, |worst, event| {
            let status = event.status().unwrap_or_else(|error| error.code());
            (status <= CL_COMPLETE).then_some(worst.min(status))
        })
    }

    /// Whether a failed user event explains the command's failure. That is not reported here: the program asked for the
    /// cancellation, and the command's Event shows it.
    fn is_cancelled(&self) -> bool {
        let context = self.events.first().and_then(Context::of_event);
        self.harmless_cancellations
            .zip(context)
            .is_some_and(|(count, context)| count != context.user_events.failures())
    }
}

/// The commands of one queue that have not been seen to end.
#[derive(Default)]
pub(super) struct Watchlist {
    /// The memory accesses of the command that is being prepared.
    pub(super) next_uses: Vec<MemoryAccess>,
    pending: VecDeque<WatchedCommand>,
    /// The first failure that may not have been reported to the program yet.
    unreported: Option<Arc<CommandFailure>>,
}

impl Watchlist {
    /// Retires the commands at the front that have ended, then watches a new command, which takes `next_uses`.
    pub(in crate::cl) fn add(
        &mut self,
        name: &str,
        events: SmallVec<[Event; 1]>,
        harmless_cancellations: Option<u64>,
    ) {
        while let Some(status) = self.pending.front().and_then(WatchedCommand::status) {
            self.retire_oldest(status);
        }
        let uses = std::mem::take(&mut self.next_uses);
        self.pending.push_back(WatchedCommand {
            name: name.into(),
            events,
            uses,
            harmless_cancellations,
        });
    }

    /// Retires every command that has ended, even if an earlier command is still pending.
    pub(super) fn retire_ended(&mut self) {
        for _ in 0..self.pending.len() {
            match self.pending.front().and_then(WatchedCommand::status) {
                Some(status) => self.retire_oldest(status),
                None => self.pending.rotate_left(1),
            }
        }
    }

    /// Removes the oldest command, which ended with `status`. The memory that it writes becomes invalid if it failed or
    /// read invalid memory.
    fn retire_oldest(&mut self, status: i32) {
        let Some(ended) = self.pending.pop_front() else { return };
        let mut failure = ended.uses.iter().find_map(|used| used.contents.failure());
        if status < CL_COMPLETE && !ended.is_cancelled() {
            let own =
                Arc::new(CommandFailure { command: ended.name, status, is_reported: false.into() });
            self.unreported.take_if(|known| known.is_reported.load(Relaxed));
            self.unreported.get_or_insert(own.clone());
            failure = Some(own);
        }
        for used in ended.uses.iter().filter(|used| used.is_written && failure.is_some()) {
            *lock(&used.contents.invalidated_by) = failure.clone();
        }
    }

    /// Returns an error, once, for a failure that has been found and not yet reported.
    pub(super) fn report_failure(&mut self) -> Result<()> {
        let unreported =
            self.unreported.take().filter(|failure| !failure.is_reported.load(Relaxed));
        unreported.map_or(Ok(()), |failure| failure.report(""))
    }
}
