//! Native kernels: a Ruby block as a command.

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

/// No argument has more bytes than this.
const LARGEST_ARGUMENT: usize = 1 << 30;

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
    let mut places = Vec::new();
    for argument in values::optional_leaves(args, read_argument)? {
        places.push(bytes.len()..bytes.len() + argument.len());
        bytes.extend(argument);
    }
    let mut slots = Vec::new();
    if let Some(pairs) = given(mem_list) {
        values::each_pair(pairs, |buffer, index| {
            read_slot(&queue, buffer, index, &places).map(|slot| slots.push(slot))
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

/// A memory object among the arguments takes the room of a pointer.
fn read_argument(argument: Value) -> Result<Bytes> {
    match objects::try_get::<Mem>(argument)? {
        Some(mem) => Ok(Bytes::from_slice(&mem.address().to_ne_bytes())),
        None => host::small_value(argument, None, LARGEST_ARGUMENT, "an argument"),
    }
}

/// One pair of `mem_list`. `places` are the bytes that each argument takes.
fn read_slot(
    queue: &Queue,
    buffer: Value,
    index: Value,
    places: &[Range<usize>],
) -> Result<BufferSlot> {
    let buffer = objects::mem(buffer, MemClass::Buffer)?;
    let index: usize = number(index, "an argument's index")?;
    let Some(place) = places.get(index).filter(|place| place.len() >= size_of::<usize>()) else {
        refuse!(
            CL_INVALID_VALUE,
            "mem_list names argument {index}, which is not there or is too small for a pointer"
        );
    };
    buffer.use_on(queue)?;
    Ok(BufferSlot { buffer, offset: place.start })
}
