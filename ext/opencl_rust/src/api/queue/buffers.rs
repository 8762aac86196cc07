//! Reading, writing, copying and filling contiguous ranges of buffers.

use crate::api::convert::{arguments, number_or_zero, optional_number};
use crate::api::queue::pattern;
use crate::cl::base::{Direction, Object, refuse};
use crate::cl::commands::RecordableStep;
use crate::cl::memory::Span;
use crate::cl::queue::{Enqueued, Queue};
use crate::runtime::{
    BufferLike, HostMemory, Mirrors, Submission, This, Usage, objects, transfer, typed_data,
};
use crate::tables::errors::{CL_INVALID_VALUE, CL_MEM_COPY_OVERLAP};
use crate::vm::{Result, methods};
use magnus::prelude::*;
use magnus::{RClass, Value};

pub fn init(class: RClass) -> Result<()> {
    methods!(class;
        "_enqueue_read_buffer" => enqueue_read_buffer / any,
        "_enqueue_write_buffer" => enqueue_write_buffer / any,
        "_enqueue_copy_buffer" => enqueue_copy_buffer / any,
        "_enqueue_fill_buffer" => enqueue_fill_buffer / any,
    );
    Ok(())
}

/// `enqueue_read_buffer(buffer, memory, blocking:, offset:, size:, event_wait_list:)`
fn enqueue_read_buffer(This(queue): This<Queue>, args: &[Value]) -> Result<Enqueued> {
    move_bytes(&queue, args, Direction::ToHost)
}

/// `enqueue_write_buffer(buffer, memory, blocking:, offset:, size:, event_wait_list:)`
fn enqueue_write_buffer(This(queue): This<Queue>, args: &[Value]) -> Result<Enqueued> {
    move_bytes(&queue, args, Direction::ToDevice)
}

fn move_bytes(queue: &Queue, args: &[Value], direction: Direction) -> Result<Enqueued> {
    let [buffer, memory, blocking, offset, size, event_wait_list] = arguments(args, 6)?;
    let BufferLike { span: whole, mirror, .. } = objects::buffer(
        buffer,
        queue,
        if direction == Direction::ToDevice { Usage::Writes } else { Usage::Reads },
    )?;
    typed_data::must_suit_host(&whole, memory)?;
    let span = whole.part(
        number_or_zero(offset, "offset")?,
        optional_number(size, "size")?,
        "the transfer",
    )?;
    let submission = Submission::after(queue, event_wait_list)?.blocking(blocking.to_bool());
    let host = HostMemory::for_transfer(memory, direction, blocking.to_bool())?;
    Mirrors::of(mirror, direction == Direction::ToDevice)
        .around(submission, |submission| transfer::transfer(submission, &span, host, direction))
}

/// `enqueue_copy_buffer(source, destination, src_offset:, dst_offset:, size:, event_wait_list:)`
fn enqueue_copy_buffer(This(queue): This<Queue>, args: &[Value]) -> Result<Enqueued> {
    let [source, destination, src_offset, dst_offset, size, event_wait_list] = arguments(args, 6)?;
    let src_offset = number_or_zero(src_offset, "src_offset")?;
    let dst_offset = number_or_zero(dst_offset, "dst_offset")?;
    let size = optional_number(size, "size")?;
    let source = objects::buffer(source, &queue, Usage::Reads)?;
    let from = source.span.part(src_offset, size, "the copy's source")?;
    let destination = objects::buffer(destination, &queue, Usage::Writes)?;
    let to = destination.span.part(dst_offset, size, "the copy's destination")?;
    typed_data::must_suit_each_other(&from, &to)?;
    let size = from.size.min(to.size);
    if from.mem.address() == to.mem.address() && from.offset.abs_diff(to.offset) < size {
        refuse!(
            CL_MEM_COPY_OVERLAP,
            "src_offset {src_offset}, dst_offset {dst_offset} and size {size} overlap in one buffer"
        );
    }
    let step = RecordableStep::Copy { from: Span { size, ..from }, to: Span { size, ..to } };
    Mirrors::between(source.mirror, destination.mirror)
        .perform(Submission::after(&queue, event_wait_list)?, step)
}

/// `enqueue_fill_buffer(buffer, pattern, offset:, pattern_size:, size:, event_wait_list:)`
fn enqueue_fill_buffer(This(queue): This<Queue>, args: &[Value]) -> Result<Enqueued> {
    let [buffer, given, offset, pattern_size, size, event_wait_list] = arguments(args, 6)?;
    let BufferLike { span: whole, mirror, .. } = objects::buffer(buffer, &queue, Usage::Writes)?;
    let offset = number_or_zero(offset, "offset")?;
    let pattern = pattern::read(given, pattern_size)?;
    // A pattern of zero bytes is the number 0 in every type, so its type need not match the array's.
    if pattern.iter().any(|byte| *byte != 0) {
        typed_data::must_suit_host(&whole, given)?;
    }
    let size = pattern::size_to_fill(&pattern, size, Some(whole.size.saturating_sub(offset)))?;
    let span = whole.part(offset, Some(size), "the fill")?;
    if !span.offset.is_multiple_of(pattern.len()) {
        refuse!(
            CL_INVALID_VALUE,
            "offset {} is not a multiple of the pattern's {} bytes",
            span.offset,
            pattern.len()
        );
    }
    queue.context.platform.require((1, 2), "clEnqueueFillBuffer")?;
    Mirrors::between(None, mirror).perform(
        Submission::after(&queue, event_wait_list)?,
        RecordableStep::Fill { span, pattern },
    )
}
