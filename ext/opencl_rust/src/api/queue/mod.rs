//! `OpenCL::CommandQueue`: making one, waiting on it, and the commands that only order others.

mod buffers;
mod images;
mod mappings;
mod native_kernel;
mod rectangles;
mod shared;

use super::prelude::*;
use crate::cl::queue;

pub fn init() -> Result<()> {
    methods!(vm::class("Context")?;
        "_create_command_queue" => create_queue / 3,
        "set_default_device_command_queue" => set_default_device_queue / 2,
    );
    let class = vm::class("CommandQueue")?;
    methods!(class;
        "finish" => finish / 0,
        "flush" => flush / 0,
        "enqueue_marker" => enqueue_marker / any,
        "enqueue_barrier" => enqueue_barrier / any,
        "enqueue_wait_for_events" => enqueue_barrier / any,
        "_enqueue_migrate_mem_objects" => migrate / 3,
    );
    [
        buffers::init,
        images::init,
        mappings::init,
        native_kernel::init,
        rectangles::init,
        shared::init,
    ]
    .into_iter()
    .try_for_each(|init: fn(RClass) -> Result<()>| init(class))
}

fn create_queue(
    This(context): This<Context>,
    device: Value,
    properties: Value,
    size: Value,
) -> Result<Value> {
    let (checked, flags) = (get::<Device>(device)?, flags(properties, "properties")?);
    let size = maybe(size, "size")?;
    devices_of(&context, device)?;
    if flags & QUEUE_ON_DEVICE != 0 {
        checked.require(Feature::DeviceQueues)?;
    }
    let handle = memory::slowly(|| queue::create(&context, &checked, flags, size))?;
    Ok(object::wrap(Queue::new(handle, context, checked, flags)))
}

fn set_default_device_queue(
    this: Value,
    This(device): This<Device>,
    This(queue): This<Queue>,
) -> Result<Value> {
    let context = get::<Context>(this)?;
    context.platform.require((2, 1), "clSetDefaultDeviceCommandQueue")?;
    device.require(Feature::DeviceQueues)?;
    call!(clSetDefaultDeviceCommandQueue(context.raw(), device.raw(), queue.raw()))?;
    Ok(this)
}

fn finish(this: Value) -> Result<Value> {
    wait::finish(&*get(this)?).map(|()| this)
}

fn flush(this: Value) -> Result<Value> {
    let queue = get::<Queue>(this)?;
    memory::slowly(|| call!(clFlush(queue.raw()))).map(|()| this)
}

fn enqueue_marker(This(queue): This<Queue>, args: &[Value]) -> Result<Event> {
    let [events] = arguments(args, 0)?;
    Command::after(&queue, "marker", events)?.submit(|slots| queue.mark(slots))
}

/// Before OpenCL 1.2 a barrier has no event.
fn enqueue_barrier(This(queue): This<Queue>, args: &[Value]) -> Result<Option<Event>> {
    let [events] = arguments(args, 0)?;
    let waits = command::waits(&queue, events)?;
    if queue.context.platform.version >= (1, 2) {
        return Command::new(&queue, "barrier", waits)
            .submit(|slots| enqueue!(slots, clEnqueueBarrierWithWaitList()))
            .map(Some);
    }
    // The queue's journal has no event for this command, so `finish` must not rely on it.
    queue.expose();
    waits.iter().for_each(cl::gates::note_awaited);
    match waits.len() as u32 {
        0 => call!(clEnqueueBarrier(queue.raw())),
        count => call!(clEnqueueWaitForEvents(
            queue.raw(),
            count,
            waits.as_ptr().cast::<Raw>().cast_mut()
        )),
    }?;
    Ok(None)
}

fn migrate(This(queue): This<Queue>, mems: Value, flag_list: Value, waits: Value) -> Result<Event> {
    let mems = values::leaves(mems, |item| {
        objects::stand_in(item)?.map_or_else(|| get::<Mem>(item), |span| Ok(span.mem))
    })?;
    let (raws, flags) = (
        mems.iter().map(|mem| mem.used_on(&queue)).collect::<cl::Result<Vec<_>>>()?,
        flags(flag_list, "flags")?,
    );
    queue.context.platform.require((1, 2), "clEnqueueMigrateMemObjects")?;
    Command::after(&queue, "migrate_mem_objects", waits)?.submit(|slots| {
        enqueue!(slots, clEnqueueMigrateMemObjects(raws.len() as u32, list(&raws), flags))
            .explain(|| format!("{} objects, flags {flags:#x}", raws.len()))
    })
}

/// The pattern of a fill, and the size to fill: the one given, or as many whole patterns as fit `room`.
fn pattern_and_size(
    pattern: Value,
    pattern_size: Value,
    size: Value,
    room: Option<usize>,
) -> Result<(cl::kernel::Bytes, usize)> {
    let pattern =
        host::small_value(pattern, maybe(pattern_size, "pattern_size")?, 128, "the pattern")?;
    let width = pattern.len();
    if !width.is_power_of_two() {
        refuse!(
            INVALID_VALUE,
            "the pattern's size is {width} bytes; it must be a power of two up to 128"
        );
    }
    match maybe::<usize>(size, "size")?.or(room.map(|room| room / width * width)) {
        Some(size) if size.is_multiple_of(width) => Ok((pattern, size)),
        Some(size) => {
            refuse!(INVALID_VALUE, "size {size} is not a multiple of the pattern's {width} bytes")
        }
        None => refuse!(INVALID_VALUE, "the pointer's size is unknown; give size:"),
    }
}
