//! What a queue remembers of the commands that went through it.

use crate::cl::backlog::Backlog;
use crate::cl::handle::Event;
use crate::cl::stretch::{SharedProgress, Stretch};
use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

#[derive(Default)]
pub(super) struct Journal {
    /// How many commands have been noted.
    pub(super) count: u64,
    /// The event of the last of them, unless it is not known which that was.
    pub(super) last: Option<Event>,
    /// Whether the last of them has no event, and no marker follows it yet.
    pub(super) is_unmarked: bool,
    /// The commands since the last event, if any of them has been given a [`Place`].
    pub(super) stretch: Option<Arc<Stretch>>,
    /// The stretch of all blocking commands that have no event.
    pub(super) ended: Weak<Stretch>,
    pub(super) shared_progress: SharedProgress,
    /// The count when every command was last known to have ended.
    pub(super) drained: u64,
    pub(super) backlog: Backlog,
    pub(super) profiles_started: u64,
    /// The commands seen by each profile that is running, by its number.
    pub(super) profiles: BTreeMap<u64, Vec<Arc<Sample>>>,
}

/// A command seen while profiling. It lasts from `first`, if it has several parts, to `last`.
pub struct Sample {
    pub name: String,
    pub bytes: Option<usize>,
    pub first: Option<Event>,
    pub last: Event,
}
