//! Backpressure: limits how far the host runs ahead of a device, in pending commands and in the bytes that they keep
//! alive.
//!
//! Only some commands' events are kept, as checkpoints. When too many checkpoints are pending, the host waits for an
//! old one. For example, on a GPU:
//!
//! ```text
//! command  64: checkpoints [64]
//! command 128: checkpoints [64, 128]
//! command 192: checkpoints [128, 192], and the host waits for command 64
//! ```

use crate::cl::base::{Event, Result};
use std::collections::VecDeque;

/// One command in this many is kept as a checkpoint.
pub const STRIDE: u64 = 64;
/// How many checkpoints may be pending before the host must wait. NVIDIA's enqueue call blocks at about 340 pending
/// launches, holding the GVL and missing interrupts, so a GPU's limit is lower.
const MAX_CPU_CHECKPOINTS: usize = 15;
const MAX_GPU_CHECKPOINTS: usize = 2;

/// A command becomes a byte checkpoint once the commands since the last byte checkpoint hold this many bytes.
const BYTE_STRIDE: usize = 16 << 20;
/// The bytes that pending commands may hold before the host is made to wait.
const MAX_BYTES: usize = 128 << 20;
/// This many byte checkpoints may be pending however large they are, so that transfers and kernels overlap.
const MIN_BYTE_CHECKPOINTS: usize = 4;

/// An event, and the bytes held by the commands from the previous byte checkpoint up to and including this event.
struct ByteCheckpoint {
    event: Event,
    bytes: usize,
}

#[derive(Default)]
pub struct Backlog {
    commands_since_checkpoint: u64,
    checkpoints: VecDeque<Event>,
    bytes_since_checkpoint: usize,
    byte_checkpoints: VecDeque<ByteCheckpoint>,
    /// A checkpoint whose wait timed out. The host is not throttled again until this command has ended.
    stalled: Option<Event>,
}

impl Backlog {
    /// Counts a command that consists of `commands` driver commands and holds `bytes`. Returns whether a checkpoint is
    /// due, in which case the caller calls [`Self::keep`] and then [`Self::overdue`].
    #[inline]
    pub fn add(&mut self, commands: u64, bytes: usize) -> bool {
        self.commands_since_checkpoint += commands;
        self.bytes_since_checkpoint = self.bytes_since_checkpoint.saturating_add(bytes);
        self.commands_since_checkpoint >= STRIDE || self.bytes_since_checkpoint >= BYTE_STRIDE
    }

    /// Keeps `event`, which ends with the last command, as whichever checkpoints are due.
    pub fn keep(&mut self, event: &Event) -> Result<()> {
        let is_checkpoint = self.commands_since_checkpoint >= STRIDE;
        if is_checkpoint {
            self.commands_since_checkpoint %= STRIDE;
            self.checkpoints.push_back(event.share()?);
        }
        let is_byte_checkpoint = self.bytes_since_checkpoint >= BYTE_STRIDE;
        if is_byte_checkpoint {
            let bytes = std::mem::take(&mut self.bytes_since_checkpoint);
            self.byte_checkpoints.push_back(ByteCheckpoint { event: event.share()?, bytes });
        }
        Ok(())
    }

    /// Returns the events to wait for, if the host has run too far ahead.
    pub fn overdue(&mut self, is_cpu: bool) -> Vec<Event> {
        self.stalled.take_if(|event| event.has_ended());
        let allowed = if is_cpu { MAX_CPU_CHECKPOINTS } else { MAX_GPU_CHECKPOINTS };
        let excess = self.checkpoints.len().saturating_sub(allowed);
        let mut due = Vec::from_iter(self.checkpoints.drain(..excess).next_back());
        // A driver may keep a command's memory for as long as its event.
        self.byte_checkpoints.retain(|checkpoint| !checkpoint.event.has_ended());
        while self.byte_checkpoints.len() > MIN_BYTE_CHECKPOINTS && self.pending_bytes() > MAX_BYTES
        {
            due.extend(self.byte_checkpoints.pop_front().map(|checkpoint| checkpoint.event));
        }
        if self.stalled.is_some() { Vec::new() } else { due }
    }

    fn pending_bytes(&self) -> usize {
        self.byte_checkpoints.iter().fold(0, |sum, checkpoint| sum.saturating_add(checkpoint.bytes))
    }

    /// Records that the wait for `event` timed out.
    pub fn stall(&mut self, event: Event) {
        self.stalled = Some(event);
    }
}
