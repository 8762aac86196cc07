//! Small reads from a discrete device, through pinned memory.
//!
//! Into ordinary memory, NVIDIA's driver takes several times as long for a read that does not block as
//! for one that does. Into pinned memory a read that blocks is quicker still.

use crate::cl::base::blocking::blocking;
use crate::cl::base::{Blocking, Direction, Explain, Raw, Result};
use crate::cl::commands::buffers;
use crate::cl::memory::Span;
use crate::cl::objects::{Context, Pinned};
use crate::cl::queue::command::command;
use crate::cl::queue::{CallCost, Command, Label, Queue};
use crate::cl::transfer::staging::{self, Mode};
use std::sync::Arc;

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
    let is_pinned = queue.context.readback_memory.try_lock().is_ok_and(|memory| memory.is_some());
    if is_pinned && span.mem.stayed_on(queue) {
        label = Label { call: CallCost::BlocksBriefly, ..label };
    }
    command(label, move |at| {
        if !at.blocks || span.size > LARGEST {
            return plain.enqueue(at);
        }
        let Ok(mut memory) = queue.context.readback_memory.try_lock() else {
            return plain.enqueue(at);
        };
        if memory.is_none() {
            *memory = queue.context.pin(&queue.device, LARGEST).ok().map(Arc::new);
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

/// The pinned memory of a context, taken out of it for a read that is queued straight behind its kernel.
#[derive(Clone)]
pub struct Readback(Arc<Pinned>);

impl Readback {
    pub fn suits(queue: &Queue, span: &Span) -> bool {
        (1..=LARGEST).contains(&span.size)
            && !queue.context.platform.quirks.is_simulator
            && staging::mode() != Mode::Off
    }

    /// `None` before the first read, and while another thread has it.
    pub fn take(context: &Context) -> Option<Self> {
        context.readback_memory.try_lock().ok()?.take().map(Self)
    }

    pub fn pin(queue: &Queue) -> impl Blocking<Result<Self>> {
        blocking(|| Ok(Self(Arc::new(queue.context.pin(&queue.device, LARGEST)?))))
    }

    /// # Safety
    /// `span` suits, and a clone of this is kept until the command has ended.
    pub unsafe fn read(&self, span: &Span) -> impl Command {
        command(Label::moving(buffers::transfer_name(Direction::ToHost), span.size), move |at| {
            // SAFETY: the caller vouches for the size and the lifetime of the memory.
            unsafe { buffers::enqueue_transfer(at, span, self.0.address as Raw, Direction::ToHost) }
        })
    }

    /// Gives what was read, and puts the memory back.
    ///
    /// # Safety
    /// The [`Self::read`] of `span` has ended.
    pub unsafe fn finish(self, span: &Span) -> Vec<u8> {
        // SAFETY: the memory has that many bytes, and nothing writes it.
        let bytes =
            unsafe { std::slice::from_raw_parts(self.0.address as *const u8, span.size) }.to_vec();
        if let Ok(mut memory) = span.mem.context.readback_memory.try_lock() {
            *memory = Some(self.0);
        }
        bytes
    }
}
