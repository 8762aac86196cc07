//! How far the host has run ahead of a device, in commands and in the bytes that they keep alive.

use crate::cl::base::{Event, Result};
use std::collections::VecDeque;

/// Every this many commands, one is kept as a milestone.
pub const STRIDE: u64 = 64;
/// The milestones that may be pending before the host is made to wait. NVIDIA's enqueue blocks at about
/// 340 pending launches, where it would hold the GVL and miss interrupts, so a GPU's backlog ends sooner.
const CPU_MILESTONES: usize = 15;
const GPU_MILESTONES: usize = 2;

/// A command is also kept once those since the last such command hold this many bytes.
const BYTE_STRIDE: usize = 16 << 20;
/// The bytes that pending commands may hold before the host is made to wait.
const MOST_BYTES: usize = 128 << 20;
/// However large they are, this many loads may be pending, so that transfers and kernels overlap.
const FEWEST_LOADS: usize = 4;

/// The bytes that the commands up to and including `event` hold, since the load before.
struct Load {
    event: Event,
    bytes: usize,
}

#[derive(Default)]
pub struct Backlog {
    commands_since_milestone: u64,
    milestones: VecDeque<Event>,
    bytes_since_load: usize,
    loads: VecDeque<Load>,
    /// A command that was waited for in vain. Nobody waits again until it has ended.
    stalled: Option<Event>,
}

impl Backlog {
    /// Adds a command that stands for `commands` of the driver's. Returns whether it is time to
    /// [`Self::keep`] its event and ask [`Self::overdue`].
    #[inline]
    pub fn add(&mut self, commands: u64, bytes: usize) -> bool {
        self.commands_since_milestone += commands;
        self.bytes_since_load = self.bytes_since_load.saturating_add(bytes);
        self.commands_since_milestone >= STRIDE || self.bytes_since_load >= BYTE_STRIDE
    }

    /// Keeps an event that ends with the last command.
    pub fn keep(&mut self, event: &Event) -> Result<()> {
        let is_milestone = self.commands_since_milestone >= STRIDE;
        if is_milestone {
            self.commands_since_milestone %= STRIDE;
            self.milestones.push_back(event.share()?);
        }
        let is_load = self.bytes_since_load >= BYTE_STRIDE;
        if is_load {
            let bytes = std::mem::take(&mut self.bytes_since_load);
            self.loads.push_back(Load { event: event.share()?, bytes });
        }
        Ok(())
    }

    /// The commands to wait for, if the host has run too far ahead.
    pub fn overdue(&mut self, is_cpu: bool) -> Vec<Event> {
        self.stalled.take_if(|event| event.is_over());
        let allowed = if is_cpu { CPU_MILESTONES } else { GPU_MILESTONES };
        let excess = self.milestones.len().saturating_sub(allowed);
        let mut due = Vec::from_iter(self.milestones.drain(..excess).next_back());
        // A driver may keep a command's memory for as long as its event.
        self.loads.retain(|load| !load.event.is_over());
        while self.loads.len() > FEWEST_LOADS && self.pending_bytes() > MOST_BYTES {
            due.extend(self.loads.pop_front().map(|load| load.event));
        }
        if self.stalled.is_some() { Vec::new() } else { due }
    }

    fn pending_bytes(&self) -> usize {
        self.loads.iter().fold(0, |sum, load| sum.saturating_add(load.bytes))
    }

    pub fn stall(&mut self, event: Event) {
        self.stalled = Some(event);
    }
}
