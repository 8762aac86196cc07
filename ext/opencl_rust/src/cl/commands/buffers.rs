//! Reading and writing stretches of buffers. Their copies and fills are steps: see `step.rs`.

use crate::cl::base::{Direction, Explain, HasRaw, Raw, Result};
use crate::cl::memory::Span;
use crate::cl::queue::command::{command, enqueue};
use crate::cl::queue::{CallCost, Command, Enqueued, Label, Placement};
use crate::tables::constants::{CL_COMMAND_READ_BUFFER, CL_COMMAND_WRITE_BUFFER};

/// Moves the bytes of `span` to or from the command's host memory.
#[inline]
pub fn transfer(span: &Span, direction: Direction) -> impl Command {
    command(transfer_label(span, direction), move |at| {
        let host = at.host(0)?.for_transfer(direction, span.size)?;
        // SAFETY: the placement's host memory has that many bytes.
        unsafe { enqueue_transfer(at, span, host, direction) }.explain(|| describe(span))
    })
}

#[inline]
pub fn transfer_label(span: &Span, direction: Direction) -> Label<'static> {
    let command_type = match direction {
        Direction::ToDevice => CL_COMMAND_WRITE_BUFFER,
        Direction::ToHost => CL_COMMAND_READ_BUFFER,
    };
    let label = Label::moving(transfer_name(direction), span.size).plain(command_type);
    Label { call: CallCost::CopiesOrBlocks, ..label }
}

pub(in crate::cl) fn transfer_name(direction: Direction) -> &'static str {
    match direction {
        Direction::ToDevice => "write_buffer",
        Direction::ToHost => "read_buffer",
    }
}

/// The values that matter, for a transfer that has failed.
pub(in crate::cl) fn describe(span: &Span) -> String {
    format!("offset {}, size {}, buffer flags {:#x}", span.offset, span.size, span.mem.flags)
}

/// # Safety
/// `host` has as many bytes as `span` until the command has ended, and can be written if it is the destination.
#[inline]
pub(in crate::cl) unsafe fn enqueue_transfer(
    at: &Placement,
    span: &Span,
    host: Raw,
    direction: Direction,
) -> Result<Enqueued> {
    let buffer = span.mem.raw();
    let blocks = at.blocks.into();
    // SAFETY: the buffer is live, the span lies inside it, and the caller vouches for `host`.
    unsafe {
        match direction {
            Direction::ToDevice => {
                enqueue!(at, clEnqueueWriteBuffer(buffer, blocks, span.offset, span.size, host))
            }
            Direction::ToHost => {
                enqueue!(at, clEnqueueReadBuffer(buffer, blocks, span.offset, span.size, host))
            }
        }
    }
}
