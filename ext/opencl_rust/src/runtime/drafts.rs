//! The recordings that are being made, each by one fiber on one queue.

use crate::cl::base::error::refuse;
use crate::cl::base::handle::Object;
use crate::cl::base::library;
use crate::cl::base::sync::lock;
use crate::cl::commands::recording::{Recording, Replays, Script};
use crate::cl::queue::Queue;
use crate::runtime::unlocked::without_gvl;
use crate::tables::errors::CL_INVALID_OPERATION;
use crate::vm;
use crate::vm::base::Result;
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

#[derive(Default)]
pub struct Draft {
    pub script: Script,
    /// The storages of the arrays that it reads or writes.
    pub used_storages: FxHashSet<usize>,
    is_set_aside: bool,
}

impl Draft {
    /// Notes that it uses an array that `replays` are to compute.
    pub fn depend_on(&mut self, replays: &Arc<Replays>) {
        let Script { replays: own, needs, .. } = &mut self.script;
        if !needs.iter().chain([&*own]).any(|known| Arc::ptr_eq(known, replays)) {
            needs.push(replays.clone());
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Author {
    queue: usize,
    fiber: usize,
}

impl Author {
    fn current(queue: &Queue) -> Self {
        Self { queue: queue.address(), fiber: vm::current_fiber() }
    }
}

static DRAFTS: Mutex<BTreeMap<Author, Draft>> = Mutex::new(BTreeMap::new());
static HAS_DRAFTS: AtomicBool = AtomicBool::new(false);

/// Whether the running fiber is inside `queue.record`.
#[inline]
pub fn is_recording(queue: &Queue) -> bool {
    if !HAS_DRAFTS.load(Relaxed) {
        return false;
    }
    let author = Author::current(queue);
    lock(&DRAFTS).get(&author).is_some_and(|draft| !draft.is_set_aside)
}

/// Those of the recording that the running fiber is making, if it is making one.
#[inline]
pub fn replays(queue: &Queue) -> Option<Arc<Replays>> {
    if !is_recording(queue) {
        return None;
    }
    let author = Author::current(queue);
    lock(&DRAFTS).get(&author).map(|draft| draft.script.replays.clone())
}

/// Refuses `what` inside `queue.record`.
#[inline]
pub fn must_not_be_recording(queue: &Queue, what: &str) -> Result<()> {
    if is_recording(queue) {
        refuse!(
            CL_INVALID_OPERATION,
            "{what} cannot be recorded; a recording takes launches, copies and fills"
        );
    }
    Ok(())
}

/// Changes the running fiber's draft on `queue`, if it has one.
pub fn edit(queue: &Queue, change: impl FnOnce(&mut Draft) + Send) {
    let author = Author::current(queue);
    if let Some(draft) = lock(&DRAFTS).get_mut(&author) {
        change(draft);
    }
}

/// Runs `work` as if the running fiber were not recording on `queue`.
pub fn set_aside<T>(queue: &Queue, work: impl FnOnce() -> T) -> T {
    if !is_recording(queue) {
        return work();
    }
    edit(queue, |draft| draft.is_set_aside = true);
    let outcome = work();
    edit(queue, |draft| draft.is_set_aside = false);
    outcome
}

/// Captures what one fiber enqueues on a queue, until it is finished or dropped.
///
/// A Ruby object owns it. A fiber that is dropped never unwinds, so only the collector can end it then.
pub struct Recorder {
    queue: Arc<Queue>,
    author: Author,
    is_running: AtomicBool,
}

impl Recorder {
    /// It is started in a second step, so that no interrupt can come between its start and its owner.
    pub fn new(queue: Arc<Queue>) -> Self {
        Self { author: Author::current(&queue), queue, is_running: AtomicBool::new(false) }
    }

    pub fn start(&self) -> Result<()> {
        library::open()?;
        must_not_be_recording(&self.queue, "another recording")?;
        lock(&DRAFTS).insert(self.author, Draft::default());
        HAS_DRAFTS.store(true, Relaxed);
        self.is_running.store(true, Relaxed);
        Ok(())
    }

    /// Whether a step so far uses an array of this storage.
    pub fn has_used(&self, storage: usize) -> bool {
        lock(&DRAFTS).get(&self.author).is_some_and(|draft| draft.used_storages.contains(&storage))
    }

    pub fn finish(&self) -> Result<Recording> {
        let recording =
            Recording::new(self.queue.clone(), self.take_draft().unwrap_or_default().script);
        let buffer = without_gvl(&recording.prepare_buffer())?;
        Ok(recording.with_buffer(buffer))
    }

    fn take_draft(&self) -> Option<Draft> {
        if !self.is_running.swap(false, Relaxed) {
            return None;
        }
        let mut drafts = lock(&DRAFTS);
        let draft = drafts.remove(&self.author);
        HAS_DRAFTS.store(!drafts.is_empty(), Relaxed);
        draft
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.take_draft();
    }
}
