//! Replays recorded steps through `cl_khr_command_buffer`, at the revisions of that extension that have been tested.

use crate::cl::base::library::{c_list, extension};
use crate::cl::base::{HasRaw, Object, Raw, Result, reaper, refuse, release};
use crate::cl::commands::RecordableStep;
use crate::cl::program::range;
use crate::cl::queue::{EnqueueTarget, Enqueued, Queue};
use crate::tables::constants::CL_DEVICE_EXTENSIONS_WITH_VERSION;
use crate::tables::errors::CL_INVALID_OPERATION;
use std::ptr::{null, null_mut};
use std::sync::Arc;
use zerocopy::FromBytes;

const EXTENSION: &[u8] = b"cl_khr_command_buffer\0";

/// The functions' parameters changed between revisions, so no other is tried.
const REVISIONS: [[u32; 3]; 2] = [[0, 9, 6], [1, 0, 0]];

/// A `cl_name_version`.
#[derive(FromBytes)]
#[repr(C)]
struct NameVersion {
    version: u32,
    name: [u8; 64],
}

pub(super) struct CommandBuffer {
    queue: Arc<Queue>,
    address: usize,
}

impl CommandBuffer {
    /// Records and finalizes `steps`, which must outlive the command buffer. Returns `None` if the driver cannot record
    /// them.
    pub(in crate::cl) fn new(queue: &Arc<Queue>, steps: &[RecordableStep]) -> Option<Self> {
        if !REVISIONS.contains(&revision(queue)?) {
            return None;
        }
        let platform = &queue.context.platform;
        // SAFETY: the list is of one live queue, and the function has this type at both revisions.
        let made = unsafe {
            extension!(platform, clCreateCommandBufferKHR(1 => u32, &queue.raw() => *const Raw, null() => *const u64) creates)
        };
        let buffer = Self { queue: queue.clone(), address: made.ok()? as usize };
        let mut sync_point = None;
        for step in steps {
            sync_point = Some(buffer.add(step, sync_point).ok()?);
        }
        // SAFETY: the command buffer is live.
        unsafe { extension!(platform, clFinalizeCommandBufferKHR(buffer.address => usize)) }
            .ok()?;
        Some(buffer)
    }

    /// Records `step` to follow the sync point `after`, and returns the step's sync point.
    fn add(&self, step: &RecordableStep, after: Option<u32>) -> Result<u32> {
        let after = after.as_slice();
        let mut sync_point = 0;
        // Calls a `clCommand*` function, with its own arguments between those that all of them have.
        macro_rules! record {
            ($name:ident($($arg:expr => $type:ty),* $(,)?)) => {
                extension!(self.queue.context.platform, $name(
                    self.address => usize, null_mut() => Raw, null() => *const u64, $($arg => $type,)*
                    after.len() as u32 => u32, c_list(after) => *const u32, &raw mut sync_point => *mut u32,
                    null_mut() => Raw,
                ))
            };
        }
        // SAFETY: the step's objects are live, and its sizes are those that it would be enqueued with.
        unsafe {
            match step {
                RecordableStep::Launch { kernel, range } => record!(clCommandNDRangeKernelKHR(
                    kernel.raw() => Raw, range.c_rank() => u32, range::c_sizes(&range.offset) => *const usize,
                    range.global.as_ptr() => *const usize, range::c_sizes(&range.local) => *const usize,
                )),
                RecordableStep::Copy { from, to } => record!(clCommandCopyBufferKHR(
                    from.mem.raw() => Raw, to.mem.raw() => Raw, from.offset => usize, to.offset => usize,
                    from.size.min(to.size) => usize,
                )),
                RecordableStep::Fill { span, pattern } => record!(clCommandFillBufferKHR(
                    span.mem.raw() => Raw, pattern.as_ptr() => *const u8, pattern.len() => usize,
                    span.offset => usize, span.size => usize,
                )),
                RecordableStep::Other(_) => {
                    refuse!(CL_INVALID_OPERATION, "not a step that a command buffer is given")
                }
            }
        }?;
        Ok(sync_point)
    }

    pub(in crate::cl) fn enqueue(&self, target: &EnqueueTarget) -> Result<Enqueued> {
        // SAFETY: the command buffer is live and finalized. With no queues given, it runs on the queue it was made for.
        unsafe {
            target.call(|_queue, count, waits, event| {
                extension!(target.platform, clEnqueueCommandBufferKHR(
                    0 => u32, null() => *const Raw, self.address => usize, count => u32, waits => *const Raw,
                    event => *mut Raw,
                ))
            })
        }
    }
}

impl Drop for CommandBuffer {
    fn drop(&mut self) {
        let queue = self.queue.clone();
        let address = self.address;
        let release = move || {
            // SAFETY: this object owned one reference.
            drop(unsafe {
                extension!(queue.context.platform, clReleaseCommandBufferKHR(address => usize))
            })
        };
        reaper::QUEUES.add(|| release::run_or_defer(release));
    }
}

/// The extension's revision on the queue's device.
fn revision(queue: &Queue) -> Option<[u32; 3]> {
    if queue.context.platform.version < (3, 0) {
        return None;
    }
    let listed =
        queue.device.handle().info(CL_DEVICE_EXTENSIONS_WITH_VERSION).many::<NameVersion>().ok()?;
    let version = listed.iter().find(|entry| entry.name.starts_with(EXTENSION))?.version;
    Some([version >> 22, (version >> 12) & 0x3ff, version & 0xfff])
}
