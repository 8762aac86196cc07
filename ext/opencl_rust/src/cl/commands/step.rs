//! Commands that use no host memory, and so can be kept and run again: launches, copies and fills.

use crate::cl::base::blocking::sealed::Sealed;
use crate::cl::base::{Error, Explain, HasRaw, Result};
use crate::cl::memory::{Region, Span};
use crate::cl::program::{Bytes, Callee, Kernel, Mirror, MirrorRoute, Range};
use crate::cl::queue::command::{command, enqueue};
use crate::cl::queue::{Command, EnqueueTarget, Enqueued, Label, Queue, ordering};
use crate::tables::constants::{
    CL_COMMAND_COPY_BUFFER, CL_COMMAND_FILL_BUFFER, CL_COMMAND_NDRANGE_KERNEL,
};
use std::sync::Arc;

/// A command that can be recorded.
pub enum RecordableStep {
    /// The kernel object belongs to this step, and its arguments are set once.
    Launch {
        kernel: Arc<Kernel>,
        range: Range,
    },
    /// Both spans have the same size.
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

impl RecordableStep {
    pub(in crate::cl) fn other(command: impl Command + Send + 'static) -> Self {
        Self::Other(Box::new(command))
    }

    /// The shared memory that the step uses. It fails if any has been freed.
    pub(in crate::cl) fn regions(&self, queue: &Queue) -> Result<Vec<Arc<Region>>> {
        match self {
            Self::Launch { kernel, .. } => {
                Ok(Callee::Own { kernel, new_args: None }.check_args(queue)?.regions)
            }
            _ => Ok(Vec::new()),
        }
    }
}

impl Mirror {
    /// Copies the view into the mirror.
    pub fn gather(&self) -> RecordableStep {
        match &self.route {
            MirrorRoute::Copy(span) => {
                RecordableStep::Copy { from: span.clone(), to: Span::whole(self.dense.clone()) }
            }
            MirrorRoute::Launches { gather, .. } => {
                RecordableStep::Launch { kernel: gather.kernel.clone(), range: gather.range }
            }
        }
    }

    /// Copies the mirror into the view.
    pub fn scatter(&self) -> RecordableStep {
        match &self.route {
            MirrorRoute::Copy(span) => {
                RecordableStep::Copy { from: Span::whole(self.dense.clone()), to: span.clone() }
            }
            MirrorRoute::Launches { scatter, .. } => {
                RecordableStep::Launch { kernel: scatter.kernel.clone(), range: scatter.range }
            }
        }
    }
}

impl Sealed for RecordableStep {}

impl Command for RecordableStep {
    fn label(&self) -> Label<'_> {
        match self {
            Self::Launch { kernel, .. } => {
                Label::named(&kernel.bare.name).allow_eventless(CL_COMMAND_NDRANGE_KERNEL)
            }
            Self::Copy { from, .. } => {
                Label::with_bytes("copy_buffer", from.size).allow_eventless(CL_COMMAND_COPY_BUFFER)
            }
            Self::Fill { span, .. } => {
                Label::with_bytes("fill_buffer", span.size).allow_eventless(CL_COMMAND_FILL_BUFFER)
            }
            Self::Other(command) => command.label(),
        }
    }

    #[inline]
    fn enqueue(&self, target: &EnqueueTarget) -> Result<Enqueued> {
        match self {
            Self::Launch { kernel, range } => kernel.bare.enqueue(range, target),
            Self::Copy { from, to } => copy(from, to, target),
            Self::Fill { span, pattern } => fill(span, pattern, target),
            Self::Other(command) => command.enqueue(target),
        }
    }
}

fn copy(from: &Span, to: &Span, target: &EnqueueTarget) -> Result<Enqueued> {
    let size = from.size.min(to.size);
    // SAFETY: both buffers are live, and each span lies inside its buffer.
    unsafe {
        enqueue!(
            target,
            clEnqueueCopyBuffer(from.mem.raw(), to.mem.raw(), from.offset, to.offset, size)
        )
    }
    .explain(|| format!("src_offset {}, dst_offset {}, size {size}", from.offset, to.offset))
}

fn fill(span: &Span, pattern: &[u8], target: &EnqueueTarget) -> Result<Enqueued> {
    let Span { mem, offset, size, .. } = span;
    target.platform.require((1, 2), "clEnqueueFillBuffer")?;
    // SAFETY: the buffer is live, the span lies inside it, and the driver copies the pattern.
    unsafe {
        enqueue!(
            target,
            clEnqueueFillBuffer(mem.raw(), pattern.as_ptr().cast(), pattern.len(), *offset, *size)
        )
    }
    .explain(|| format!("offset {offset}, size {size}, pattern size {}", pattern.len()))
}

/// Combines `steps` into one command called `name`. No other thread's command is enqueued between the steps.
pub fn as_one(queue: &Queue, name: &str, steps: &[RecordableStep]) -> impl Command {
    command(Label::named(name), move |target| {
        let _write_lock = queue.enqueueing.write();
        enqueue_all(queue, steps, target, |index| match &steps[index] {
            RecordableStep::Launch { range, .. } => format!("kernel {name}, {range}"),
            _ => format!("a copy for kernel {name}"),
        })
    })
}

/// Enqueues `steps` in order, as one command: the first step takes the wait list of `target`, and the last gives the
/// event. `describe` names a step that fails.
pub(super) fn enqueue_all(
    queue: &Queue,
    steps: &[RecordableStep],
    target: &EnqueueTarget,
    describe: impl Fn(usize) -> String,
) -> Result<Enqueued> {
    let Some((last, others)) = steps.split_last() else {
        return ordering::marker().enqueue(target);
    };
    // PoCL aborts when a user event fails a command whose event nobody holds.
    let wants_every_event = queue.user_events().may_block_commands() || queue.is_watched;
    let mut earlier_parts = Vec::new();
    let mut waits = target.waits;
    for (index, step) in others.iter().enumerate() {
        let explain = |error: Error| error.without_retry(describe(index));
        let wants_event =
            wants_every_event || (index == 0 && queue.profiling && target.wants_event);
        let enqueued =
            step.enqueue(&EnqueueTarget { waits, wants_event, ..*target }).map_err(explain)?;
        earlier_parts.extend(enqueued.event);
        waits = &[];
        if !queue.in_order {
            let target = EnqueueTarget { waits, wants_event: wants_every_event, ..*target };
            earlier_parts.extend(ordering::barrier().enqueue(&target).map_err(explain)?.event);
        }
    }
    let enqueued = last.enqueue(&EnqueueTarget { waits, ..*target });
    let event = enqueued.map_err(|error| error.without_retry(describe(others.len())))?.event;
    Ok(Enqueued { event, earlier_parts, lazy_event: None })
}
