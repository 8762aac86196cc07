//! The recordings that are being made, each by one fiber on one queue.

use crate::cl::base::{Object, library, lock, refuse};
use crate::cl::commands::{Recording, Script};
use crate::cl::queue::Queue;
use crate::runtime::without_gvl;
use crate::tables::errors::CL_INVALID_OPERATION;
use crate::vm::{self, Result};
use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

#[derive(Default)]
pub struct OpenRecording {
    pub script: Script,
    is_set_aside: bool,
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

    pub fn finish(&self) -> Result<Recording> {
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
