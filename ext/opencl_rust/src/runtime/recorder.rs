//! The recordings that are being made, each by one fiber on one queue.

use crate::cl::base::{Object, library, lock, refuse};
use crate::cl::commands::{Recording, Replays, Script};
use crate::cl::memory::mem::Mem;
use crate::cl::queue::Queue;
use crate::runtime::without_gvl;
use crate::tables::errors::CL_INVALID_OPERATION;
use crate::vm::{self, Result};
use rustc_hash::FxHashSet;
use std::any::Any;
use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

#[derive(Default)]
pub struct OpenRecording {
    pub script: Script,
    /// The storages of the arrays that it reads or writes.
    pub used_storages: FxHashSet<usize>,
    pub put_off: Vec<Arc<dyn PutOff>>,
    pub spares: Arc<Spares>,
    is_set_aside: bool,
}

/// Buffers that only earlier steps use, and that later ones may write again.
pub type Spares = Mutex<Vec<Arc<Mem>>>;

/// Work of a higher layer that is not among the steps yet.
pub trait PutOff: Any + Send + Sync {
    fn record(&self) -> Result<()>;
}

impl OpenRecording {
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

static OPEN: Mutex<BTreeMap<Author, OpenRecording>> = Mutex::new(BTreeMap::new());
static IS_ANY_OPEN: AtomicBool = AtomicBool::new(false);

/// Whether the running fiber is inside `queue.record`.
#[inline]
pub fn is_recording(queue: &Queue) -> bool {
    if !is_any_open() {
        return false;
    }
    let author = Author::current(queue);
    lock(&OPEN).get(&author).is_some_and(|open| !open.is_set_aside)
}

/// Those of the recording that the running fiber is making, if it is making one.
#[inline]
pub fn replays(queue: &Queue) -> Option<Arc<Replays>> {
    if !is_recording(queue) {
        return None;
    }
    let author = Author::current(queue);
    lock(&OPEN).get(&author).map(|open| open.script.replays.clone())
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

/// Changes the running fiber's open recording on `queue`, if it has one.
pub fn edit(queue: &Queue, change: impl FnOnce(&mut OpenRecording) + Send) {
    let author = Author::current(queue);
    if let Some(open) = lock(&OPEN).get_mut(&author) {
        change(open);
    }
}

/// Whether any fiber is inside `queue.record`, on any queue.
#[inline]
pub fn is_any_open() -> bool {
    IS_ANY_OPEN.load(Relaxed)
}

/// [`edit`] on every queue.
#[inline]
pub fn edit_all(change: impl FnMut(&mut OpenRecording) + Send) {
    if is_any_open() {
        let fiber = vm::current_fiber();
        let mut all = lock(&OPEN);
        all.iter_mut()
            .filter(|(author, _)| author.fiber == fiber)
            .map(|(_, open)| open)
            .for_each(change);
    }
}

/// Runs `work` as if the running fiber were not recording on `queue`.
pub fn set_aside<T>(queue: &Queue, work: impl FnOnce() -> T) -> T {
    if !is_recording(queue) {
        return work();
    }
    edit(queue, |open| open.is_set_aside = true);
    let outcome = work();
    edit(queue, |open| open.is_set_aside = false);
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
        lock(&OPEN).insert(self.author, OpenRecording::default());
        IS_ANY_OPEN.store(true, Relaxed);
        self.is_running.store(true, Relaxed);
        Ok(())
    }

    /// Whether a step so far uses an array of this storage.
    pub fn has_used(&self, storage: usize) -> bool {
        lock(&OPEN).get(&self.author).is_some_and(|open| open.used_storages.contains(&storage))
    }

    pub fn finish(&self) -> Result<Recording> {
        let put_off = lock(&OPEN).get(&self.author).map(|open| open.put_off.clone());
        put_off.iter().flatten().try_for_each(|work| work.record())?;
        let recording =
            Recording::new(self.queue.clone(), self.take_open().unwrap_or_default().script);
        let buffer = without_gvl(&recording.prepare_buffer())?;
        Ok(recording.with_buffer(buffer))
    }

    fn take_open(&self) -> Option<OpenRecording> {
        if !self.is_running.swap(false, Relaxed) {
            return None;
        }
        let mut all = lock(&OPEN);
        let open = all.remove(&self.author);
        IS_ANY_OPEN.store(!all.is_empty(), Relaxed);
        open
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.take_open();
    }
}
