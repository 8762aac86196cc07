//! Commands captured to be run again: the launches, copies and fills of `queue.record`.

use super::kernel::Bytes;
use super::mem::Span;
use super::queue::{Slots, enqueue};
use super::range::Range;
use super::{Kernel, Object, Result, lock};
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

/// The recordings being made on one queue, each by its own author: a thread or fiber.
#[derive(Default)]
pub struct Tape {
    running: AtomicBool,
    takes: Mutex<Vec<(usize, Vec<Step>)>>,
}

impl Tape {
    /// Whether `author` is recording. It is asked for only if somebody is.
    #[inline]
    pub fn records(&self, author: impl FnOnce() -> usize) -> bool {
        self.running.load(Relaxed) && {
            let author = author();
            lock(&self.takes).iter().any(|take| take.0 == author)
        }
    }

    pub fn start(&self, author: usize) {
        lock(&self.takes).push((author, Vec::new()));
        self.running.store(true, Relaxed);
    }

    pub fn add(&self, author: usize, step: Step) {
        if let Some((_, steps)) = lock(&self.takes).iter_mut().find(|take| take.0 == author) {
            steps.push(step);
        }
    }

    pub fn stop(&self, author: usize) -> Vec<Step> {
        let mut takes = lock(&self.takes);
        let steps = takes.extract_if(.., |take| take.0 == author).flat_map(|take| take.1).collect();
        self.running.store(!takes.is_empty(), Relaxed);
        steps
    }
}
