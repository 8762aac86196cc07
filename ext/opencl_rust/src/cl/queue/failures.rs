//! Finds the commands that a driver has accepted and then failed, and the memory that they have spoilt.
//!
//! The standard lets any command fail, and only that command's event tells: a later marker may complete. So on a
//! watched queue every command has an event, which is kept here until it has ended.

use crate::cl::base::{Event, Result, error, lock, refuse};
use crate::cl::objects::Context;
use crate::tables::constants::CL_COMPLETE;
use crate::tables::errors::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
use smallvec::SmallVec;
use std::collections::VecDeque;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

struct Failure {
    command: String,
    status: i32,
    is_reported: AtomicBool,
}

impl Failure {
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

/// What one owner has in a memory object. A buffer that goes to another array gets a new one.
#[derive(Default)]
struct Holding {
    /// An array stays spoilt. A Buffer's owner is told once, and may then write it again.
    is_array: bool,
    spoilt_by: Mutex<Option<Arc<Failure>>>,
}

impl Holding {
    fn failure(&self) -> Option<Arc<Failure>> {
        lock(&self.spoilt_by)
            .clone()
            .filter(|failure| self.is_array || !failure.is_reported.load(Relaxed))
    }
}

/// Whether a memory object holds what its commands were to write.
#[derive(Default)]
pub struct Soundness {
    /// Whether there is a `holding`.
    is_watched: AtomicBool,
    holding: Mutex<Option<Arc<Holding>>>,
}

impl Soundness {
    /// Notes that the buffer has been given to a new array.
    pub fn begin_array(&self) {
        self.is_watched.store(true, Relaxed);
        *lock(&self.holding) = Some(Arc::new(Holding { is_array: true, ..Holding::default() }));
    }

    pub(in crate::cl) fn used(&self, is_written: bool) -> Use {
        self.is_watched.store(true, Relaxed);
        Use { holding: lock(&self.holding).get_or_insert_default().clone(), is_written }
    }

    #[inline]
    pub(in crate::cl) fn must_not_be_spoilt(&self) -> Result<()> {
        if !self.is_watched.load(Relaxed) {
            return Ok(());
        }
        let failure = lock(&self.holding).as_ref().and_then(|holding| holding.failure());
        failure.map_or(Ok(()), |failure| failure.report(", and this memory depends on it"))
    }
}

/// Memory that a command reads, and may write.
#[derive(Clone)]
pub struct Use {
    holding: Arc<Holding>,
    is_written: bool,
}

struct Pending {
    name: String,
    /// One for each of its parts.
    events: SmallVec<[Event; 1]>,
    uses: Vec<Use>,
    /// If a user event could cancel it, how many had failed without doing so.
    harmless_cancellations: Option<u64>,
}

impl Pending {
    /// `None` while it runs.
    fn status(&self) -> Option<i32> {
        self.events.iter().try_fold(CL_COMPLETE, |worst, event| {
            let status = event.status().unwrap_or_else(|error| error.code());
            (status <= CL_COMPLETE).then_some(worst.min(status))
        })
    }

    /// The program asked for that, and the command's Event tells of it.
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
    /// Those of the command that is being prepared.
    pub(super) next_uses: Vec<Use>,
    pending: VecDeque<Pending>,
    /// The first failure that the program may not have heard of.
    news: Option<Arc<Failure>>,
}

impl Watchlist {
    pub(in crate::cl) fn add(
        &mut self,
        name: &str,
        events: SmallVec<[Event; 1]>,
        harmless_cancellations: Option<u64>,
    ) {
        while let Some(status) = self.pending.front().and_then(Pending::status) {
            self.judge_oldest(status);
        }
        let uses = std::mem::take(&mut self.next_uses);
        self.pending.push_back(Pending { name: name.into(), events, uses, harmless_cancellations });
    }

    /// Judges every command that has ended, even behind one that has not.
    pub(super) fn judge_all(&mut self) {
        for _ in 0..self.pending.len() {
            match self.pending.front().and_then(Pending::status) {
                Some(status) => self.judge_oldest(status),
                None => self.pending.rotate_left(1),
            }
        }
    }

    /// What a command writes is spoilt if it has failed, or has read spoilt memory.
    fn judge_oldest(&mut self, status: i32) {
        let Some(ended) = self.pending.pop_front() else { return };
        let mut failure = ended.uses.iter().find_map(|used| used.holding.failure());
        if status < CL_COMPLETE && !ended.is_cancelled() {
            let own = Arc::new(Failure { command: ended.name, status, is_reported: false.into() });
            self.news.take_if(|known| known.is_reported.load(Relaxed));
            self.news.get_or_insert(own.clone());
            failure = Some(own);
        }
        for used in ended.uses.iter().filter(|used| used.is_written && failure.is_some()) {
            *lock(&used.holding.spoilt_by) = failure.clone();
        }
    }

    /// Raises, once, for a failure that has been found.
    pub(super) fn must_have_no_news(&mut self) -> Result<()> {
        let news = self.news.take().filter(|failure| !failure.is_reported.load(Relaxed));
        news.map_or(Ok(()), |failure| failure.report(""))
    }
}
