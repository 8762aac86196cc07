//! Small reads from a discrete device, through pinned memory.
//!
//! Into ordinary memory, NVIDIA's driver takes several times as long for a read that does not block as
//! for one that does. Into pinned memory a read that blocks is quicker still.

use crate::cl::command::{CallCost, Command, Label, command};
use crate::cl::commands::buffers;
use crate::cl::error::Explain;
use crate::cl::host_bytes::Direction;
use crate::cl::library::Raw;
use crate::cl::mem::Span;
use crate::cl::queue::Queue;
use crate::cl::staging::{self, Mode};

/// Above this, copying the bytes once more costs what pinned memory saves.
const LARGEST: usize = 64 << 10;

#[inline]
pub fn suits(queue: &Queue, span: &Span) -> bool {
    (1..=LARGEST).contains(&span.size) && !queue.device.unified && staging::mode() != Mode::Off
}

/// Reads `span` into the command's host memory.
#[inline]
pub fn read(queue: &Queue, span: &Span) -> impl Command {
    let plain = buffers::transfer(span, Direction::ToHost);
    let mut label = buffers::transfer_label(span, Direction::ToHost);
    // Pinning may wait for any running kernel, and a read for another queue's use of the buffer.
    let is_pinned = queue.context.small_read_memory.try_lock().is_ok_and(|memory| memory.is_some());
    if is_pinned && span.mem.stayed_on(queue) {
        label = Label { call: CallCost::BlocksBriefly, ..label };
    }
    command(label, move |at| {
        if !at.blocks || span.size > LARGEST {
            return plain.enqueue(at);
        }
        let Ok(mut memory) = queue.context.small_read_memory.try_lock() else {
            return plain.enqueue(at);
        };
        if memory.is_none() {
            *memory = queue.context.pin(&queue.device, LARGEST).ok();
        }
        let Some(pinned) = &*memory else { return plain.enqueue(at) };
        let host = at.host(0)?.destination(span.size)?;
        // SAFETY: the span fits the pinned memory, which the lock keeps ours, and the call blocks.
        let enqueued = unsafe {
            buffers::enqueue_transfer(at, span, pinned.address as Raw, Direction::ToHost)
        }
        .explain(|| buffers::describe(span))?;
        // SAFETY: the read has ended, and the host memory can be written and has that many bytes.
        unsafe {
            std::ptr::copy_nonoverlapping(pinned.address as *const u8, host.cast(), span.size)
        };
        Ok(enqueued)
    })
}
