//! Creating, flushing and finishing a command queue, and its markers, barriers and migrations.

use crate::api::convert::{arguments, bit_flags, devices_of, optional_number};
use crate::cl::base::Object;
use crate::cl::commands;
use crate::cl::objects::{Context, Device};
use crate::cl::queue::{Enqueued, Queue, ordering, submit};
use crate::runtime::objects::{self, get};
use crate::runtime::{Submission, This, memory, submission, wait};
use crate::vm::{self, Result, methods, object, values};
use magnus::{RClass, Value};

pub fn init(class: RClass) -> Result<()> {
    methods!(vm::class("Context")?;
        "_create_command_queue" => create_command_queue / 3,
        "set_default_device_command_queue" => set_default_device_command_queue / 2,
    );
    methods!(class;
        "finish" => finish / 0,
        "flush" => flush / 0,
        "enqueue_marker" => enqueue_marker / any,
        "enqueue_barrier" => enqueue_barrier / any,
        "enqueue_wait_for_events" => enqueue_barrier / any,
        "_enqueue_migrate_mem_objects" => enqueue_migrate_mem_objects / 3,
    );
    Ok(())
}

/// `create_command_queue(device, properties:, size:)`
fn create_command_queue(
    This(context): This<Context>,
    device: Value,
    properties: Value,
    size: Value,
) -> Result<Value> {
    let chosen = get::<Device>(device)?;
    let flags = bit_flags(properties, "properties")?;
    let size = optional_number(size, "size")?;
    devices_of(&context, device)?;
    memory::retrying_without_gvl(&Queue::create(&context, &chosen, flags, size)).map(object::wrap)
}

fn set_default_device_command_queue(
    this: Value,
    This(device): This<Device>,
    This(queue): This<Queue>,
) -> Result<Value> {
    queue.make_default(&*get(this)?, &device)?;
    Ok(this)
}

fn finish(this: Value) -> Result<Value> {
    wait::finish(&*get(this)?)?;
    Ok(this)
}

fn flush(this: Value) -> Result<Value> {
    memory::retrying_without_gvl(&get::<Queue>(this)?.handle().flush())?;
    Ok(this)
}

/// `enqueue_marker(events = nil)`
fn enqueue_marker(This(queue): This<Queue>, args: &[Value]) -> Result<Enqueued> {
    let [events] = arguments(args, 0)?;
    Submission::after(&queue, events)?.submit(&ordering::marker())
}

/// `enqueue_barrier(events = nil)`. Before OpenCL 1.2 a barrier has no event.
fn enqueue_barrier(This(queue): This<Queue>, args: &[Value]) -> Result<Enqueued> {
    let [events] = arguments(args, 0)?;
    if queue.context.platform.version < (1, 2) {
        submit::barrier_without_event(&queue, &submission::read_waits(&queue, events)?)?;
        return Ok(Enqueued::default());
    }
    Submission::after(&queue, events)?.submit(&ordering::barrier())
}

/// `enqueue_migrate_mem_objects(mems, flags:, event_wait_list:)`
fn enqueue_migrate_mem_objects(
    This(queue): This<Queue>,
    mems: Value,
    flags: Value,
    event_wait_list: Value,
) -> Result<Enqueued> {
    let mems = values::leaves(mems, |item| objects::any_mem(item, &queue))?;
    let flags = bit_flags(flags, "flags")?;
    Submission::after(&queue, event_wait_list)?.submit(&commands::objects::migrate(&mems, flags))
}
