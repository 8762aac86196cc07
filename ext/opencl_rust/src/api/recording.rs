//! `CommandQueue#record` and `OpenCL::Recording`.

use super::prelude::*;
use crate::runtime::objects::Releasable;
use crate::runtime::replay::Recording;
use crate::vm::object::shared;

shared!(Recording);
impl Releasable for Recording {}

pub fn init() -> Result<()> {
    let class = object::define::<Arc<Recording>>("Recording")?;
    methods!(class; "_enqueue" => replay / 1, "size" => size / 0, "command_buffer?" => is_command_buffer / 0);
    methods!(vm::class("CommandQueue")?; "record" => record / 0);
    Ok(())
}

fn record(this: Value) -> Result<Value> {
    let queue = get::<Queue>(this)?;
    if !ruby().block_given() {
        raise!(exception_arg_error, "record needs a block that enqueues the commands");
    }
    let recording = Recording::capture(queue, || ruby().yield_value::<_, Value>(this).map(drop))?;
    Ok(object::wrap(Arc::new(recording)))
}

fn replay(This(recording): This<Recording>, waits: Value) -> Result<Value> {
    recording.enqueue(command::waits(&recording.queue, waits)?)?.wrap()
}

fn size(This(recording): This<Recording>) -> usize {
    recording.steps.len()
}

fn is_command_buffer(This(recording): This<Recording>) -> bool {
    recording.buffer.is_some()
}
