//! Reading, writing, copying and filling images.

use crate::api::convert::{self, arguments, number_or_zero};
use crate::api::queue::color;
use crate::cl::base::Direction;
use crate::cl::commands::{Pitches, images};
use crate::cl::memory::{MemClass, Window};
use crate::cl::queue::{Enqueued, Queue};
use crate::runtime::{
    BufferLike, HostMemory, Mirrors, Submission, This, Usage, objects, typed_data,
};
use crate::vm::values::optional;
use crate::vm::{Result, methods};
use magnus::prelude::*;
use magnus::{RClass, Value};

pub fn init(class: RClass) -> Result<()> {
    methods!(class;
        "_enqueue_read_image" => enqueue_read_image / any,
        "_enqueue_write_image" => enqueue_write_image / any,
        "_enqueue_fill_image" => enqueue_fill_image / any,
        "_enqueue_copy_image" => enqueue_copy_image / any,
        "_enqueue_copy_image_to_buffer" => enqueue_copy_image_to_buffer / any,
        "_enqueue_copy_buffer_to_image" => enqueue_copy_buffer_to_image / any,
    );
    Ok(())
}

/// Reads the part of `image` that a command covers: `region` from `origin`, or by default everything from `origin` on.
pub fn read_window(queue: &Queue, image: Value, origin: Value, region: Value) -> Result<Window> {
    let image = objects::mem(image, MemClass::Image)?;
    let origin = convert::origin(origin, "origin")?;
    Ok(Window::new(queue, image, origin, optional(region, convert::region)?)?)
}

/// `enqueue_read_image(image, memory, blocking:, origin:, region:, row_pitch:, slice_pitch:, event_wait_list:)`
fn enqueue_read_image(This(queue): This<Queue>, args: &[Value]) -> Result<Enqueued> {
    move_pixels(&queue, args, Direction::ToHost)
}

/// As `enqueue_read_image`, but its pitches are `input_row_pitch:` and `input_slice_pitch:`.
fn enqueue_write_image(This(queue): This<Queue>, args: &[Value]) -> Result<Enqueued> {
    move_pixels(&queue, args, Direction::ToDevice)
}

fn move_pixels(queue: &Queue, args: &[Value], direction: Direction) -> Result<Enqueued> {
    let [image, memory, blocking, origin, region, row_pitch, slice_pitch, event_wait_list] =
        arguments(args, 8)?;
    let window = read_window(queue, image, origin, region)?;
    typed_data::must_suit_host_pixels(memory, window.format()?)?;
    let pitches = Pitches {
        row: number_or_zero(row_pitch, "the row pitch")?,
        slice: number_or_zero(slice_pitch, "the slice pitch")?,
    };
    let submission = Submission::after(queue, event_wait_list)?.blocking(blocking.to_bool());
    let host = HostMemory::for_transfer(memory, direction, blocking.to_bool())?;
    submission.with_hosts([host]).submit(&images::transfer(&window, pitches, direction))
}

/// `enqueue_fill_image(image, color, origin:, region:, event_wait_list:)`
fn enqueue_fill_image(This(queue): This<Queue>, args: &[Value]) -> Result<Enqueued> {
    let [image, color, origin, region, event_wait_list] = arguments(args, 5)?;
    let window = read_window(&queue, image, origin, region)?;
    let color = color::read(color, window.format()?)?;
    Submission::after(&queue, event_wait_list)?.perform(images::fill(window, &color)?)
}

/// `enqueue_copy_image(source, destination, src_origin:, dst_origin:, region:, event_wait_list:)`
fn enqueue_copy_image(This(queue): This<Queue>, args: &[Value]) -> Result<Enqueued> {
    let [source, destination, src_origin, dst_origin, region, event_wait_list] =
        arguments(args, 6)?;
    let from = read_window(&queue, source, src_origin, region)?;
    let to = read_window(&queue, destination, dst_origin, region)?;
    Submission::after(&queue, event_wait_list)?.perform(images::copy(from, to)?)
}

/// `enqueue_copy_image_to_buffer(image, buffer, src_origin:, region:, dst_offset:, event_wait_list:)`
fn enqueue_copy_image_to_buffer(This(queue): This<Queue>, args: &[Value]) -> Result<Enqueued> {
    let [image, buffer, src_origin, region, dst_offset, event_wait_list] = arguments(args, 6)?;
    let window = read_window(&queue, image, src_origin, region)?;
    let BufferLike { span, mirror, .. } = objects::buffer(buffer, &queue, Usage::Writes)?;
    typed_data::must_suit_pixels(span.scalar(), window.format()?)?;
    let step = images::copy_to_buffer(window, span, number_or_zero(dst_offset, "dst_offset")?)?;
    Mirrors::between(None, mirror).perform(Submission::after(&queue, event_wait_list)?, step)
}

/// `enqueue_copy_buffer_to_image(buffer, image, dst_origin:, region:, src_offset:, event_wait_list:)`
fn enqueue_copy_buffer_to_image(This(queue): This<Queue>, args: &[Value]) -> Result<Enqueued> {
    let [buffer, image, dst_origin, region, src_offset, event_wait_list] = arguments(args, 6)?;
    let window = read_window(&queue, image, dst_origin, region)?;
    let BufferLike { span, mirror, .. } = objects::buffer(buffer, &queue, Usage::Reads)?;
    typed_data::must_suit_pixels(span.scalar(), window.format()?)?;
    let step = images::copy_from_buffer(span, number_or_zero(src_offset, "src_offset")?, window)?;
    Mirrors::between(mirror, None).perform(Submission::after(&queue, event_wait_list)?, step)
}
