//! Reading, writing, copying and filling stretches of buffers.

use super::pattern_and_size;
use crate::api::prelude::*;
use crate::cl::recording::Step;
use crate::runtime::transfer::transfer;

pub fn init(class: RClass) -> Result<()> {
    methods!(class;
        "_enqueue_read_buffer" => read / 6,
        "_enqueue_write_buffer" => write / 6,
        "_enqueue_copy_buffer" => copy / 6,
        "_enqueue_fill_buffer" => fill / 6,
    );
    Ok(())
}

#[inline]
fn move_bytes(
    queue: &Queue,
    to_device: bool,
    [buffer, memory, blocking, offset, size, waits]: [Value; 6],
) -> Result<Value> {
    let span = objects::span(buffer, queue)?.part(
        or_zero(offset, "offset")?,
        maybe(size, "size")?,
        "the transfer",
    )?;
    let (blocking, waits) = (blocking.to_bool(), command::waits(queue, waits)?);
    transfer(
        queue,
        span,
        Host::take(memory, access(to_device, blocking))?,
        to_device,
        blocking,
        waits,
    )?
    .wrap()
}

/// How a command uses its host memory.
#[inline]
pub fn access(to_device: bool, blocking: bool) -> Access {
    match (to_device, blocking) {
        (false, _) => Access::Write,
        (true, false) => Access::Read,
        (true, true) => Access::ReadNow,
    }
}

fn read(
    This(queue): This<Queue>,
    buffer: Value,
    memory: Value,
    blocking: Value,
    offset: Value,
    size: Value,
    waits: Value,
) -> Result<Value> {
    move_bytes(&queue, false, [buffer, memory, blocking, offset, size, waits])
}

fn write(
    This(queue): This<Queue>,
    buffer: Value,
    memory: Value,
    blocking: Value,
    offset: Value,
    size: Value,
    waits: Value,
) -> Result<Value> {
    move_bytes(&queue, true, [buffer, memory, blocking, offset, size, waits])
}

fn copy(
    This(queue): This<Queue>,
    from: Value,
    to: Value,
    from_offset: Value,
    to_offset: Value,
    size: Value,
    waits: Value,
) -> Result<Option<Event>> {
    let (from_offset, to_offset, size) = (
        or_zero(from_offset, "src_offset")?,
        or_zero(to_offset, "dst_offset")?,
        maybe(size, "size")?,
    );
    let mut from = objects::span(from, &queue)?.part(from_offset, size, "the copy's source")?;
    let mut to = objects::span(to, &queue)?.part(to_offset, size, "the copy's destination")?;
    let size = from.size.min(to.size);
    (from.size, to.size) = (size, size);
    if from.mem.raw() == to.mem.raw() && from.offset.abs_diff(to.offset) < size {
        refuse!(
            MEM_COPY_OVERLAP,
            "src_offset {from_offset}, dst_offset {to_offset} and size {size} overlap in one buffer"
        );
    }
    let detail = || format!("src_offset {from_offset}, dst_offset {to_offset}, size {size}");
    Command::after(&queue, "copy_buffer", waits)?
        .moving(size)
        .perform(Step::Copy { from, to }, detail)
}

fn fill(
    This(queue): This<Queue>,
    buffer: Value,
    pattern: Value,
    offset: Value,
    pattern_size: Value,
    size: Value,
    waits: Value,
) -> Result<Option<Event>> {
    let (whole, offset) = (objects::span(buffer, &queue)?, or_zero(offset, "offset")?);
    let (pattern, size) =
        pattern_and_size(pattern, pattern_size, size, Some(whole.size.saturating_sub(offset)))?;
    let (span, width) = (whole.part(offset, Some(size), "the fill")?, pattern.len());
    if !span.offset.is_multiple_of(width) {
        refuse!(
            INVALID_VALUE,
            "offset {} is not a multiple of the pattern's {width} bytes",
            span.offset
        );
    }
    queue.context.platform.require((1, 2), "clEnqueueFillBuffer")?;
    let detail = || format!("offset {offset}, size {size}, pattern size {width}");
    Command::after(&queue, "fill_buffer", waits)?
        .moving(size)
        .perform(Step::Fill { span, pattern }, detail)
}
