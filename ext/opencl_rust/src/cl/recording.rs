//! Commands captured to be run again: the launches, copies and fills of `queue.record`.

use super::kernel::Bytes;
use super::mem::Span;
use super::queue::{Slots, enqueue, submit};
use super::range::Range;
use super::{Event, Kernel, Object, Queue, Result, lock};
use rustc_hash::FxHashMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

type Enqueue = dyn Fn(&Slots) -> Result<()> + Send + Sync;

/// A command that involves no host memory.
pub enum Step {
    /// The kernel object is the step's own, with its arguments set once.
    Launch(Arc<Kernel>, Range),
    Copy {
        from: Span,
        to: Span,
    },
    Fill {
        span: Span,
        pattern: Bytes,
    },
    /// A copy or fill of a rectangle or an image.
    Other(Box<Enqueue>),
}

impl Step {
    pub fn other(command: impl Fn(&Slots) -> Result<()> + Send + Sync + 'static) -> Self {
        Self::Other(Box::new(command))
    }

    #[inline]
    pub fn enqueue(&self, slots: &Slots) -> Result<()> {
        match self {
            Self::Launch(kernel, range) => range.enqueue(kernel.raw(), slots),
            Self::Copy { from, to } => {
                enqueue!(
                    slots,
                    clEnqueueCopyBuffer(
                        from.mem.raw(),
                        to.mem.raw(),
                        from.offset,
                        to.offset,
                        from.size
                    )
                )
            }
            Self::Fill { span, pattern } => enqueue!(
                slots,
                clEnqueueFillBuffer(
                    span.mem.raw(),
                    pattern.as_ptr().cast(),
                    pattern.len(),
                    span.offset,
                    span.size
                )
            ),
            Self::Other(command) => command(slots),
        }
    }
}

/// The events of a sequence's steps, other than that of the last.
#[derive(Default)]
pub struct Parts {
    /// Whether every command needs an event. Otherwise only the first has one, on a profiling queue.
    pub wants_all: bool,
    pub events: Vec<Event>,
}

/// Enqueues `steps` in order, as the one command that `slots` is for. `place` names a step that fails.
pub fn enqueue_all(
    queue: &Queue,
    steps: &[Step],
    slots: &Slots,
    parts: &mut Parts,
    place: impl Fn(usize) -> String,
) -> Result<()> {
    let Some((last, others)) = steps.split_last() else { return queue.mark(slots) };
    // Running the same steps again would repeat the earlier ones, so a failure is not retried.
    let explain = |index, error: super::Error| error.settled(place(index));
    let mut next = Slots { event: std::ptr::null_mut(), ..*slots };
    for (index, step) in others.iter().enumerate() {
        let wants_event = parts.wants_all || (index == 0 && queue.profiling);
        enqueue_part(&next, wants_event, parts, |slots| step.enqueue(slots))
            .map_err(|error| explain(index, error))?;
        next = Slots { count: 0, waits: std::ptr::null(), ..next };
        if !queue.in_order {
            enqueue_part(&next, parts.wants_all, parts, |slots| {
                enqueue!(slots, clEnqueueBarrierWithWaitList())
            })
            .map_err(|error| explain(index, error))?;
        }
    }
    last.enqueue(&Slots { event: slots.event, ..next })
        .map_err(|error| explain(others.len(), error))
}

fn enqueue_part(
    slots: &Slots,
    wants_event: bool,
    parts: &mut Parts,
    command: impl Fn(&Slots) -> Result<()>,
) -> Result<()> {
    if !wants_event {
        return command(slots);
    }
    parts
        .events
        .push(submit(slots.queue, &[], |own| command(&Slots { event: own.event, ..*slots }))?);
    Ok(())
}

/// A recording that is being made.
#[derive(Default)]
pub struct Draft {
    pub steps: Vec<Step>,
    /// Whether a step relies on following every earlier command, even on an out-of-order queue.
    pub follows_queue: bool,
}

/// The recordings being made on one queue, each by its own author: a thread or fiber.
#[derive(Default)]
pub struct Tape {
    running: AtomicBool,
    drafts: Mutex<FxHashMap<usize, Draft>>,
}

impl Tape {
    /// Whether `author` is recording. It is asked for only if somebody is.
    #[inline]
    pub fn records(&self, author: impl FnOnce() -> usize) -> bool {
        self.running.load(Relaxed) && {
            let author = author();
            lock(&self.drafts).contains_key(&author)
        }
    }

    pub fn start(&self, author: usize) {
        lock(&self.drafts).insert(author, Draft::default());
        self.running.store(true, Relaxed);
    }

    /// Changes the draft of `author`, if there is one.
    pub fn edit(&self, author: usize, change: impl FnOnce(&mut Draft)) {
        if let Some(draft) = lock(&self.drafts).get_mut(&author) {
            change(draft);
        }
    }

    pub fn stop(&self, author: usize) -> Draft {
        let mut drafts = lock(&self.drafts);
        let draft = drafts.remove(&author);
        self.running.store(!drafts.is_empty(), Relaxed);
        draft.unwrap_or_default()
    }
}
