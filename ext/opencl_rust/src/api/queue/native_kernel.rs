//! `clEnqueueNativeKernel`, with a Ruby block as the native function.

use crate::api::convert::{number, required_block};
use crate::cl::base::{Object, refuse};
use crate::cl::commands::{BufferSlot, native_kernel};
use crate::cl::memory::{Mem, MemClass};
use crate::cl::objects::Feature;
use crate::cl::program::Bytes;
use crate::cl::queue::{Enqueued, Queue};
use crate::runtime::{Submission, This, When, callbacks, host, objects};
use crate::tables::errors::CL_INVALID_VALUE;
use crate::vm::host_memory::ffi;
use crate::vm::values::{self, given};
use crate::vm::{Result, methods};
use magnus::{RClass, Value};
use std::ops::Range;

/// The limit on the size of one argument.
const MAX_ARGUMENT_BYTES: usize = 1 << 30;

pub fn init(class: RClass) -> Result<()> {
    methods!(class; "_enqueue_native_kernel" => enqueue_native_kernel / 3);
    Ok(())
}

/// `enqueue_native_kernel(args:, mem_list:, event_wait_list:) { |pointer| }`
///
/// `mem_list` maps each buffer to the index of the argument that receives its address.
fn enqueue_native_kernel(
    This(queue): This<Queue>,
    args: Value,
    mem_list: Value,
    event_wait_list: Value,
) -> Result<Enqueued> {
    let mut bytes = Vec::new();
    let mut byte_ranges = Vec::new();
    for argument in values::optional_leaves(args, read_argument)? {
        byte_ranges.push(bytes.len()..bytes.len() + argument.len());
        bytes.extend(argument);
    }
    let mut slots = Vec::new();
    if let Some(pairs) = given(mem_list) {
        values::each_pair(pairs, |buffer, index| {
            read_slot(&queue, buffer, index, &byte_ranges).map(|slot| slots.push(slot))
        })?;
    }
    queue.device.require(Feature::NativeKernels)?;
    let submission = Submission::after(&queue, event_wait_list)?;
    let registration =
        callbacks::register(required_block()?, When::Notified, |block, notice, _| {
            let pointer = if notice.bytes.is_empty() {
                ffi::pointer(0)?
            } else {
                ffi::copy_of(&notice.bytes)?
            };
            block.call::<_, Value>((pointer,)).map(drop)
        })?;
    let command =
        native_kernel::native_kernel(&queue.device, registration.ticket(), &bytes, &slots);
    // A command that fails never runs the block, so the block is withdrawn when the command ends.
    submission.holding(registration).submit(&command)
}

/// The bytes of one argument. A memory object takes the room of a pointer.
fn read_argument(argument: Value) -> Result<Bytes> {
    match objects::try_get::<Mem>(argument)? {
        Some(mem) => Ok(Bytes::from_slice(&mem.address().to_ne_bytes())),
        None => host::small_value(argument, None, MAX_ARGUMENT_BYTES, "an argument"),
    }
}

/// Reads one pair of `mem_list`. `byte_ranges` tells where each argument lies in the block of all arguments.
fn read_slot(
    queue: &Queue,
    buffer: Value,
    index: Value,
    byte_ranges: &[Range<usize>],
) -> Result<BufferSlot> {
    let buffer = objects::mem(buffer, MemClass::Buffer)?;
    let index: usize = number(index, "an argument's index")?;
    let Some(range) = byte_ranges.get(index).filter(|range| range.len() >= size_of::<usize>())
    else {
        refuse!(
            CL_INVALID_VALUE,
            "mem_list names argument {index}, which is not there or is too small for a pointer"
        );
    };
    buffer.use_on(queue)?;
    Ok(BufferSlot { buffer, offset: range.start })
}
