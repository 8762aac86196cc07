//! Reading, writing and copying rectangular 2D and 3D regions of buffers.

use crate::api::convert::{self, arguments, number_or_zero};
use crate::cl::base::Direction;
use crate::cl::commands::rectangles;
use crate::cl::memory::RectLayout;
use crate::cl::queue::{Enqueued, Queue};
use crate::runtime::{
    BufferLike, HostMemory, Mirrors, Submission, This, Usage, objects, typed_data,
};
use crate::vm::{Result, methods};
use magnus::prelude::*;
use magnus::{RClass, Value};

pub fn init(class: RClass) -> Result<()> {
    methods!(class;
        "_enqueue_read_buffer_rect" => enqueue_read_buffer_rect / any,
        "_enqueue_write_buffer_rect" => enqueue_write_buffer_rect / any,
        "_enqueue_copy_buffer_rect" => enqueue_copy_buffer_rect / any,
    );
    Ok(())
}

/// Reads where a region lies in one side's memory. `name` names that side in an error.
fn read_layout(
    name: &str,
    origin: Value,
    row_pitch: Value,
    slice_pitch: Value,
) -> Result<RectLayout> {
    Ok(RectLayout {
        origin: convert::origin(origin, &format!("the {name} origin"))?,
        row_pitch: number_or_zero(row_pitch, &format!("the {name} row pitch"))?,
        slice_pitch: number_or_zero(slice_pitch, &format!("the {name} slice pitch"))?,
    })
}

/// `enqueue_read_buffer_rect(buffer, memory, region, blocking:, buffer_origin:, ..., event_wait_list:)`
fn enqueue_read_buffer_rect(This(queue): This<Queue>, args: &[Value]) -> Result<Enqueued> {
    transfer_rect(&queue, args, Direction::ToHost)
}

/// `enqueue_write_buffer_rect(buffer, memory, region, blocking:, buffer_origin:, ..., event_wait_list:)`
fn enqueue_write_buffer_rect(This(queue): This<Queue>, args: &[Value]) -> Result<Enqueued> {
    transfer_rect(&queue, args, Direction::ToDevice)
}

fn transfer_rect(queue: &Queue, args: &[Value], direction: Direction) -> Result<Enqueued> {
    let [
        buffer,
        memory,
        region,
        blocking,
        buffer_origin,
        buffer_row_pitch,
        buffer_slice_pitch,
        host_origin,
        host_row_pitch,
        host_slice_pitch,
        event_wait_list,
    ] = arguments(args, 11)?;
    let BufferLike { span, mirror, .. } = objects::buffer(
        buffer,
        queue,
        if direction == Direction::ToDevice { Usage::Writes } else { Usage::Reads },
    )?;
    typed_data::must_suit_host(&span, memory)?;
    let region = convert::region(region)?;
    let in_buffer = read_layout("buffer", buffer_origin, buffer_row_pitch, buffer_slice_pitch)?;
    let in_host = read_layout("host memory", host_origin, host_row_pitch, host_slice_pitch)?;
    let command = rectangles::transfer(span, in_buffer, in_host, region, direction)?;
    let submission = Submission::after(queue, event_wait_list)?.blocking(blocking.to_bool());
    let host = HostMemory::for_transfer(memory, direction, blocking.to_bool())?;
    Mirrors::of(mirror, direction == Direction::ToDevice)
        .around(submission, |submission| submission.with_hosts([host]).submit(&command))
}

/// `enqueue_copy_buffer_rect(source, destination, region, src_origin:, ..., event_wait_list:)`
fn enqueue_copy_buffer_rect(This(queue): This<Queue>, args: &[Value]) -> Result<Enqueued> {
    let [
        source,
        destination,
        region,
        src_origin,
        src_row_pitch,
        src_slice_pitch,
        dst_origin,
        dst_row_pitch,
        dst_slice_pitch,
        event_wait_list,
    ] = arguments(args, 10)?;
    let from = objects::buffer(source, &queue, Usage::Reads)?;
    let to = objects::buffer(destination, &queue, Usage::Writes)?;
    typed_data::must_suit_each_other(&from.span, &to.span)?;
    let region = convert::region(region)?;
    let in_source = read_layout("source", src_origin, src_row_pitch, src_slice_pitch)?;
    let in_destination = read_layout("destination", dst_origin, dst_row_pitch, dst_slice_pitch)?;
    let step = rectangles::copy(from.span, in_source, to.span, in_destination, region)?;
    Mirrors::between(from.mirror, to.mirror)
        .perform(Submission::after(&queue, event_wait_list)?, step)
}
