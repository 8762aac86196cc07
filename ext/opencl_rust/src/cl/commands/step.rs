//! Commands that use no host memory, and so can be kept and run again: launches, copies and fills.

use crate::cl::base::blocking::sealed::Sealed;
use crate::cl::base::{Error, Explain, HasRaw, Result};
use crate::cl::memory::{Region, Span};
use crate::cl::program::{Bytes, Callee, Kernel, Mirror, Range, Route};
use crate::cl::queue::command::{command, enqueue};
use crate::cl::queue::{Command, Enqueued, Label, Placement, Queue, ordering};
use crate::tables::constants::{
    CL_COMMAND_COPY_BUFFER, CL_COMMAND_FILL_BUFFER, CL_COMMAND_NDRANGE_KERNEL,
};
use std::sync::Arc;

pub enum Step {
    /// The kernel object is the step's own, with its arguments set once.
    Launch {
        kernel: Arc<Kernel>,
        range: Range,
    },
    /// The spans have one size.
    Copy {
        from: Span,
        to: Span,
    },
    Fill {
        span: Span,
        pattern: Bytes,
    },
    /// A copy or fill of a rectangle or an image.
    Other(Box<dyn Command + Send>),
}

impl Step {
    pub(in crate::cl) fn other(command: impl Command + Send + 'static) -> Self {
        Self::Other(Box::new(command))
    }

    /// The shared memory that the step uses. It fails if any has been freed.
    pub(in crate::cl) fn regions(&self, queue: &Queue) -> Result<Vec<Arc<Region>>> {
        match self {
            Self::Launch { kernel, .. } => {
                Ok(Callee::Own { kernel, new_args: None }.survey(queue)?.regions)
            }
            _ => Ok(Vec::new()),
        }
    }
}

impl Mirror {
    /// Copies the view into the mirror.
    pub fn gather(&self) -> Step {
        match &self.route {
            Route::Copy(span) => {
                Step::Copy { from: span.clone(), to: Span::whole(self.dense.clone()) }
            }
            Route::Launches { gather, .. } => {
                Step::Launch { kernel: gather.kernel.clone(), range: gather.range }
            }
        }
    }

    /// Copies the mirror into the view.
    pub fn scatter(&self) -> Step {
        match &self.route {
            Route::Copy(span) => {
                Step::Copy { from: Span::whole(self.dense.clone()), to: span.clone() }
            }
            Route::Launches { scatter, .. } => {
                Step::Launch { kernel: scatter.kernel.clone(), range: scatter.range }
            }
        }
    }
}

impl Sealed for Step {}

impl Command for Step {
    fn label(&self) -> Label<'_> {
        match self {
            Self::Launch { kernel, .. } => {
                Label::named(&kernel.bare.name).plain(CL_COMMAND_NDRANGE_KERNEL)
            }
            Self::Copy { from, .. } => {
                Label::moving("copy_buffer", from.size).plain(CL_COMMAND_COPY_BUFFER)
            }
            Self::Fill { span, .. } => {
                Label::moving("fill_buffer", span.size).plain(CL_COMMAND_FILL_BUFFER)
            }
            Self::Other(command) => command.label(),
        }
    }

    #[inline]
    fn enqueue(&self, at: &Placement) -> Result<Enqueued> {
        match self {
            Self::Launch { kernel, range } => kernel.bare.enqueue(range, at),
            Self::Copy { from, to } => copy(from, to, at),
            Self::Fill { span, pattern } => fill(span, pattern, at),
            Self::Other(command) => command.enqueue(at),
        }
    }
}

fn copy(from: &Span, to: &Span, at: &Placement) -> Result<Enqueued> {
    let size = from.size.min(to.size);
    // SAFETY: both buffers are live, and each span lies inside its own.
    unsafe {
        enqueue!(
            at,
            clEnqueueCopyBuffer(from.mem.raw(), to.mem.raw(), from.offset, to.offset, size)
        )
    }
    .explain(|| format!("src_offset {}, dst_offset {}, size {size}", from.offset, to.offset))
}

fn fill(span: &Span, pattern: &[u8], at: &Placement) -> Result<Enqueued> {
    let Span { mem, offset, size, .. } = span;
    at.platform.require((1, 2), "clEnqueueFillBuffer")?;
    // SAFETY: the buffer is live, the span lies inside it, and the driver copies the pattern.
    unsafe {
        enqueue!(
            at,
            clEnqueueFillBuffer(mem.raw(), pattern.as_ptr().cast(), pattern.len(), *offset, *size)
        )
    }
    .explain(|| format!("offset {offset}, size {size}, pattern size {}", pattern.len()))
}

/// `steps` as one command, called `name`, which no other thread's command comes between.
pub fn as_one(queue: &Queue, name: &str, steps: &[Step]) -> impl Command {
    command(Label::named(name), move |at| {
        let _alone = queue.enqueueing.write();
        enqueue_all(queue, steps, at, |index| match &steps[index] {
            Step::Launch { range, .. } => format!("kernel {name}, {range}"),
            _ => format!("a copy for kernel {name}"),
        })
    })
}

/// Enqueues `steps` in order, as the one command that `at` is for. `describe` names a step that fails.
pub(super) fn enqueue_all(
    queue: &Queue,
    steps: &[Step],
    at: &Placement,
    describe: impl Fn(usize) -> String,
) -> Result<Enqueued> {
    let Some((last, others)) = steps.split_last() else { return ordering::marker().enqueue(at) };
    // PoCL aborts when a user event fails a command whose event nobody holds.
    let wants_every_event = queue.user_events().may_hold_back() || queue.is_watched;
    let mut earlier_parts = Vec::new();
    let mut waits = at.waits;
    for (index, step) in others.iter().enumerate() {
        let explain = |error: Error| error.without_retry(describe(index));
        let wants_event = wants_every_event || (index == 0 && queue.profiling && at.wants_event);
        let enqueued = step.enqueue(&Placement { waits, wants_event, ..*at }).map_err(explain)?;
        earlier_parts.extend(enqueued.event);
        waits = &[];
        if !queue.in_order {
            let at = Placement { waits, wants_event: wants_every_event, ..*at };
            earlier_parts.extend(ordering::barrier().enqueue(&at).map_err(explain)?.event);
        }
    }
    let enqueued = last.enqueue(&Placement { waits, ..*at });
    let event = enqueued.map_err(|error| error.without_retry(describe(others.len())))?.event;
    Ok(Enqueued { event, earlier_parts, place: None })
}
