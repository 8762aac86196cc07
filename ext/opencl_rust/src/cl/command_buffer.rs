//! Recorded steps as a `cl_khr_command_buffer`, at the revisions that have been run.

use super::info::{self, source};
use super::queue::Slots;
use super::recording::Step;
use super::{Object, Queue, Raw, Result, reaper};
use crate::tables::constants::DEVICE_EXTENSIONS_WITH_VERSION;
use std::ptr::{null, null_mut};
use std::sync::Arc;

const EXTENSION: &[u8] = b"cl_khr_command_buffer\0";

/// The functions' parameters changed between revisions, so no other is tried.
const REVISIONS: [[u32; 3]; 2] = [[0, 9, 6], [1, 0, 0]];

pub struct CommandBuffer {
    queue: Arc<Queue>,
    address: usize,
}

impl CommandBuffer {
    /// `None` where the driver cannot hold these steps.
    pub fn new(queue: &Arc<Queue>, steps: &[Step]) -> Option<Self> {
        if !REVISIONS.contains(&revision(queue)?) {
            return None;
        }
        let platform = &queue.context.platform;
        let made = extension!(platform, clCreateCommandBufferKHR(
            1 => u32, &queue.raw() => *const Raw, null() => *const u64,
        ) creates);
        let buffer = Self { queue: queue.clone(), address: made.ok()? as usize };
        steps.iter().try_fold(None, |after, step| buffer.add(step, after).map(Some)).ok()?;
        extension!(platform, clFinalizeCommandBufferKHR(buffer.address => usize)).ok()?;
        Some(buffer)
    }

    /// Records `step` to follow the sync point `after`, and returns its own.
    fn add(&self, step: &Step, after: Option<u32>) -> Result<u32> {
        let (mut point, after) = (0, after.as_slice());
        macro_rules! record {
            ($name:ident($($arg:expr => $type:ty),*)) => {
                extension!(self.queue.context.platform, $name(
                    self.address => usize, null_mut() => Raw, null() => *const u64, $($arg => $type,)*
                    after.len() as u32 => u32, super::list(after) => *const u32, &raw mut point => *mut u32,
                    null_mut() => Raw,
                ))
            };
        }
        match step {
            Step::Launch(kernel, range) => {
                let [offset, global, local] = range.pointers();
                record!(clCommandNDRangeKernelKHR(
                    kernel.raw() => Raw, range.rank as u32 => u32, offset => *const usize,
                    global => *const usize, local => *const usize
                ))
            }
            Step::Copy { from, to } => record!(clCommandCopyBufferKHR(
                from.mem.raw() => Raw, to.mem.raw() => Raw, from.offset => usize, to.offset => usize,
                from.size => usize
            )),
            Step::Fill { span, pattern } => record!(clCommandFillBufferKHR(
                span.mem.raw() => Raw, pattern.as_ptr() => *const u8, pattern.len() => usize,
                span.offset => usize, span.size => usize
            )),
            Step::Other(_) => {
                refuse!(INVALID_OPERATION, "not a step that a command buffer is given")
            }
        }?;
        Ok(point)
    }

    pub fn enqueue(&self, slots: &Slots) -> Result<()> {
        extension!(self.queue.context.platform, clEnqueueCommandBufferKHR(
            0 => u32, null() => *const Raw, self.address => usize, slots.count => u32,
            slots.waits => *const Raw, slots.event => *mut Raw,
        ))
    }
}

impl Drop for CommandBuffer {
    fn drop(&mut self) {
        let (queue, address) = (self.queue.clone(), self.address);
        let release = move || {
            drop(extension!(queue.context.platform, clReleaseCommandBufferKHR(address => usize)))
        };
        reaper::QUEUES.run(|| super::gates::release_when_defined(release));
    }
}

/// The extension's revision on the queue's device.
fn revision(queue: &Queue) -> Option<[u32; 3]> {
    queue.context.platform.require((3, 0), "").ok()?;
    // Each is a `cl_name_version`: a packed version, then 64 bytes of name.
    let listed = info::many::<[u32; 17]>(source!(clGetDeviceInfo(
        queue.device.raw(),
        DEVICE_EXTENSIONS_WITH_VERSION
    )));
    let named = |words: &[u32]| {
        words
            .iter()
            .flat_map(|word| word.to_ne_bytes())
            .take(EXTENSION.len())
            .eq(EXTENSION.iter().copied())
    };
    let [version, ..] = listed.ok()?.into_iter().find(|entry| named(&entry[1..]))?;
    Some([version >> 22, (version >> 12) & 0x3ff, version & 0xfff])
}
