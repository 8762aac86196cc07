//! Small reads from a discrete device, through pinned memory.
//!
//! Into pageable memory, NVIDIA's driver takes several times as long for a non-blocking read as for a blocking read. A
//! blocking read into pinned memory is faster still.

use crate::cl::base::blocking::blocking;
use crate::cl::base::{Blocking, Direction, Explain, Raw, Result};
use crate::cl::commands::buffers;
use crate::cl::memory::Span;
use crate::cl::objects::{Context, Pinned};
use crate::cl::queue::command::command;
use crate::cl::queue::{CallCost, Command, Label, Queue};
use crate::cl::transfer::staging::{self, StagingMode};
use std::sync::Arc;

/// The size of the pinned block. Above this size, the extra copy costs as much as pinned memory saves.
const MAX_BYTES: usize = 64 << 10;

/// Whether `span` should be read through [`read`].
#[inline]
pub fn suits(queue: &Queue, span: &Span) -> bool {
    (1..=MAX_BYTES).contains(&span.size)
        && !queue.device.unified
        && staging::mode() != StagingMode::Off
}

/// The command that reads `span` into its host memory through the context's pinned block. It falls back to an ordinary
/// read if the call does not block, or the block is unavailable.
#[inline]
pub fn read(queue: &Queue, span: &Span) -> impl Command {
    let plain = buffers::transfer(span, Direction::ToHost);
    let mut label = buffers::transfer_label(span, Direction::ToHost);
    // Blocking is not brief if the block must first be allocated, which may wait for any running kernel, or if another
    // queue has used the buffer, which the read may wait for.
    let is_pinned = queue.context.readback_memory.try_lock().is_ok_and(|memory| memory.is_some());
    if is_pinned && span.mem.stayed_on(queue) {
        label = Label { call: CallCost::BlocksBriefly, ..label };
    }
    command(label, move |target| {
        if !target.blocks || span.size > MAX_BYTES {
            return plain.enqueue(target);
        }
        let Ok(mut memory) = queue.context.readback_memory.try_lock() else {
            return plain.enqueue(target);
        };
        if memory.is_none() {
            *memory = queue.context.pin(&queue.device, MAX_BYTES).ok().map(Arc::new);
        }
        let Some(pinned) = &*memory else { return plain.enqueue(target) };
        let host = target.host(0)?.destination(span.size)?;
        // SAFETY: the span fits the pinned memory, which the lock keeps ours, and the call blocks.
        let enqueued = unsafe {
            buffers::enqueue_transfer(target, span, pinned.address as Raw, Direction::ToHost)
        }
        .explain(|| buffers::describe(span))?;
        // SAFETY: the read has ended, and the host memory can be written and has that many bytes.
        unsafe {
            std::ptr::copy_nonoverlapping(pinned.address as *const u8, host.cast(), span.size)
        };
        Ok(enqueued)
    })
}

/// A context's pinned block, taken out of the context for a non-blocking read that is enqueued right after its kernel.
#[derive(Clone)]
pub struct Readback(Arc<Pinned>);

impl Readback {
    pub fn suits(queue: &Queue, span: &Span) -> bool {
        (1..=MAX_BYTES).contains(&span.size)
            && !queue.context.platform.quirks.is_simulator
            && staging::mode() != StagingMode::Off
    }

    /// Takes the context's block. Returns `None` if it has not been allocated yet, or another thread has it.
    pub fn take(context: &Context) -> Option<Self> {
        context.readback_memory.try_lock().ok()?.take().map(Self)
    }

    /// Allocates a new block.
    pub fn pin(queue: &Queue) -> impl Blocking<Result<Self>> {
        blocking(|| Ok(Self(Arc::new(queue.context.pin(&queue.device, MAX_BYTES)?))))
    }

    /// The command that reads `span` into the block.
    ///
    /// # Safety
    /// [`Self::suits`] holds for `span`, and a clone of `self` is kept until the command has ended.
    pub unsafe fn read(&self, span: &Span) -> impl Command {
        command(
            Label::with_bytes(buffers::transfer_name(Direction::ToHost), span.size),
            move |target| {
                // SAFETY: the caller vouches for the size and the lifetime of the memory.
                unsafe {
                    buffers::enqueue_transfer(
                        target,
                        span,
                        self.0.address as Raw,
                        Direction::ToHost,
                    )
                }
            },
        )
    }

    /// Returns the bytes that were read, and gives the block back to the context.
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
