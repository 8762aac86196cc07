//! `clEnqueueReadBuffer` and `clEnqueueWriteBuffer`. Buffer copies and fills can be recorded, and are in `step.rs`.

use crate::cl::base::{Direction, Explain, HasRaw, Raw, Result};
use crate::cl::memory::Span;
use crate::cl::queue::command::{command, enqueue};
use crate::cl::queue::{CallCost, Command, EnqueueTarget, Enqueued, Label};
use crate::tables::constants::{CL_COMMAND_READ_BUFFER, CL_COMMAND_WRITE_BUFFER};

/// Moves the bytes of `span` to or from the command's host memory.
#[inline]
pub fn transfer(span: &Span, direction: Direction) -> impl Command {
    command(transfer_label(span, direction), move |target| {
        let host = target.host(0)?.for_transfer(direction, span.size)?;
        // SAFETY: the target's host memory has that many bytes.
        unsafe { enqueue_transfer(target, span, host, direction) }.explain(|| describe(span))
    })
}

#[inline]
pub fn transfer_label(span: &Span, direction: Direction) -> Label<'static> {
    let command_type = match direction {
        Direction::ToDevice => CL_COMMAND_WRITE_BUFFER,
        Direction::ToHost => CL_COMMAND_READ_BUFFER,
    };
    let label =
        Label::with_bytes(transfer_name(direction), span.size).allow_eventless(command_type);
    Label { call: CallCost::CopiesOrBlocks, ..label }
}

pub(in crate::cl) fn transfer_name(direction: Direction) -> &'static str {
    match direction {
        Direction::ToDevice => "write_buffer",
        Direction::ToHost => "read_buffer",
    }
}

/// Describes `span` for the error message of a failed transfer.
pub(in crate::cl) fn describe(span: &Span) -> String {
    format!("offset {}, size {}, buffer flags {:#x}", span.offset, span.size, span.mem.flags)
}

/// Enqueues a read or write of `span` at the raw address `host`.
///
/// # Safety
/// `host` has as many bytes as `span` until the command has ended, and can be written if it is the destination.
#[inline]
pub(in crate::cl) unsafe fn enqueue_transfer(
    target: &EnqueueTarget,
    span: &Span,
    host: Raw,
    direction: Direction,
) -> Result<Enqueued> {
    let buffer = span.mem.raw();
    let blocks = target.blocks.into();
    // SAFETY: the buffer is live, the span lies inside it, and the caller vouches for `host`.
    unsafe {
        match direction {
            Direction::ToDevice => {
                enqueue!(target, clEnqueueWriteBuffer(buffer, blocks, span.offset, span.size, host))
            }
            Direction::ToHost => {
                enqueue!(target, clEnqueueReadBuffer(buffer, blocks, span.offset, span.size, host))
            }
        }
    }
}
