//! Reads and writes of buffers, by the driver's own path or through staging memory.

use crate::cl::command::Enqueued;
use crate::cl::commands::buffers;
use crate::cl::host_bytes::Direction;
use crate::cl::mem::Span;
use crate::cl::small_read;
use crate::cl::{staged_transfer, staging};
use crate::runtime::host::Host;
use crate::runtime::submission::Submission;
use crate::vm::base::Result;

/// Moves the bytes of `span` to or from `host`.
#[inline]
pub fn transfer(
    submission: Submission,
    span: &Span,
    host: Host,
    direction: Direction,
) -> Result<Enqueued> {
    let queue = submission.queue;
    // Memory of the driver's own is as quick as staging memory.
    let should_stage = host.region.is_none()
        && staging::pays(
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
        direction == Direction::ToHost && host.region.is_none() && small_read::suits(queue, span);
    let submission = submission.with_hosts([host]);
    if should_stage && let Some(staged) = staged_transfer::transfer(queue, span, direction) {
        return submission.submit(&staged);
    }
    if is_small_read {
        return submission.submit(&small_read::read(queue, span));
    }
    submission.submit(&buffers::transfer(span, direction))
}
