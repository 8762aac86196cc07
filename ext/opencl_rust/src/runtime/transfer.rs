//! Reads and writes of buffers, by the driver's own path or through staging memory.

use crate::cl::base::{Direction, Event};
use crate::cl::commands::buffers;
use crate::cl::memory::Span;
use crate::cl::queue::{Enqueued, Queue};
use crate::cl::transfer::readback::{self, Readback};
use crate::cl::transfer::{staged_transfer, staging};
use crate::runtime::{HostMemory, Submission, wait, without_gvl};
use crate::vm::Result;

/// Moves the bytes of `span` to or from `host`.
#[inline]
pub fn transfer(
    submission: Submission,
    span: &Span,
    host: HostMemory,
    direction: Direction,
) -> Result<Enqueued> {
    let queue = submission.queue;
    // Pinned, mapped and shared memory is already as fast as staging memory.
    let should_stage = host.region.is_none()
        && staging::should_stage(
            &queue.device,
            span.mem.flags,
            span.size,
            direction,
            submission.is_blocking(),
        );
    if should_stage && let Some(ended) = submission.transfer_at_once(span, &host, direction)? {
        return Ok(ended);
    }
    let is_small_read =
        direction == Direction::ToHost && host.region.is_none() && readback::suits(queue, span);
    let submission = submission.with_hosts([host]);
    if should_stage && let Some(staged) = staged_transfer::transfer(queue, span, direction) {
        return submission.submit(&staged);
    }
    if is_small_read {
        return submission.submit(&readback::read(queue, span));
    }
    submission.submit(&buffers::transfer(span, direction))
}

/// A read of a small span, such as a sum's partial results, into pinned memory. The read is enqueued right after its
/// kernel, with no wait between the two.
pub struct SmallRead<'a> {
    queue: &'a Queue,
    span: Span,
    memory: Readback,
    event: Event,
}

impl<'a> SmallRead<'a> {
    /// Enqueues the read. Returns `None` if `span` must be read in the ordinary way.
    pub fn begin(submission: Submission<'a>, span: Span) -> Result<Option<Self>> {
        let queue = submission.queue;
        if !Readback::suits(queue, &span) {
            return Ok(None);
        }
        let memory = match Readback::take(&queue.context) {
            None => without_gvl(&Readback::pin(queue))?.ok(),
            kept => kept,
        };
        let Some(memory) = memory else { return Ok(None) };
        span.mem.use_on(queue)?;
        // SAFETY: the span suits, and the submission keeps the memory for as long as the read is pending.
        let enqueued = submission.holding(memory.clone()).submit(&unsafe { memory.read(&span) })?;
        Ok(Some(Self { queue, span, memory, event: enqueued.into_event()? }))
    }

    /// Waits for the read, but not for commands enqueued since, and returns the bytes.
    pub fn bytes(self) -> Result<Vec<u8>> {
        wait::complete(&self.event)?;
        self.queue.look_for_failures();
        self.span.mem.must_be_valid()?;
        // SAFETY: the read has ended.
        Ok(unsafe { self.memory.finish(&self.span) })
    }
}
