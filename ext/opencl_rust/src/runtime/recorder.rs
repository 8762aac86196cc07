//! Tracks the open `queue.record` blocks. Each captures the commands of one fiber on one queue.

use crate::cl::base::{Object, library, lock, refuse};
use crate::cl::commands::{RecordedSteps, Recording};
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
    pub script: RecordedSteps,
    /// Whether commands run normally for now: see [`suspend`].
    is_suspended: bool,
}

/// Identifies an open recording by its queue's address and its fiber.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct RecordingKey {
    queue: usize,
    fiber: usize,
}

impl RecordingKey {
    fn current(queue: &Queue) -> Self {
        Self { queue: queue.address(), fiber: vm::current_fiber() }
    }
}

static OPEN: Mutex<BTreeMap<RecordingKey, OpenRecording>> = Mutex::new(BTreeMap::new());
static IS_ANY_OPEN: AtomicBool = AtomicBool::new(false);

/// Whether the running fiber is inside `queue.record`.
#[inline]
pub fn is_recording(queue: &Queue) -> bool {
    if !is_any_open() {
        return false;
    }
    let key = RecordingKey::current(queue);
    lock(&OPEN).get(&key).is_some_and(|open| !open.is_suspended)
}

/// Raises inside `queue.record`, saying that `what` cannot be recorded.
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
    let key = RecordingKey::current(queue);
    if let Some(open) = lock(&OPEN).get_mut(&key) {
        change(open);
    }
}

/// Whether any fiber is inside `queue.record`, on any queue.
#[inline]
pub fn is_any_open() -> bool {
    IS_ANY_OPEN.load(Relaxed)
}

/// As [`edit`], for the running fiber's open recordings on all queues.
#[inline]
pub fn edit_all(change: impl FnMut(&mut OpenRecording) + Send) {
    if is_any_open() {
        let fiber = vm::current_fiber();
        let mut all = lock(&OPEN);
        all.iter_mut().filter(|(key, _)| key.fiber == fiber).map(|(_, open)| open).for_each(change);
    }
}

/// Runs `work` as if the running fiber were not recording on `queue`.
pub fn suspend<T>(queue: &Queue, work: impl FnOnce() -> T) -> T {
    if !is_recording(queue) {
        return work();
    }
    edit(queue, |open| open.is_suspended = true);
    let outcome = work();
    edit(queue, |open| open.is_suspended = false);
    outcome
}

/// Captures what one fiber enqueues on a queue, until it is finished or dropped.
///
/// A Ruby object owns the recorder, because an abandoned fiber never unwinds: only the garbage collector can end its
/// recording.
pub struct Recorder {
    queue: Arc<Queue>,
    key: RecordingKey,
    is_running: AtomicBool,
}

impl Recorder {
    /// Creates a recorder that has not started. [`Self::start`] is separate, so that no interrupt can arrive while a
    /// running recorder has no owner.
    pub fn new(queue: Arc<Queue>) -> Self {
        Self { key: RecordingKey::current(&queue), queue, is_running: AtomicBool::new(false) }
    }

    pub fn start(&self) -> Result<()> {
        library::open()?;
        must_not_be_recording(&self.queue, "another recording")?;
        lock(&OPEN).insert(self.key, OpenRecording::default());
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
        let open = all.remove(&self.key);
        IS_ANY_OPEN.store(!all.is_empty(), Relaxed);
        open
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.take_open();
    }
}
