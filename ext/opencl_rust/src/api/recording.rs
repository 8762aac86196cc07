//! `CommandQueue#record` and `OpenCL::Recording`.

use super::prelude::*;
use crate::runtime::objects::Releasable;
use crate::runtime::replay::{Recorder, Recording};
use crate::vm::object::shared;

shared!(Recorder, Recording);
impl Releasable for Recorder {}
impl Releasable for Recording {}

pub fn init() -> Result<()> {
    let class = object::define::<Arc<Recording>>("Recording")?;
    methods!(class; "_enqueue" => replay / 1, "size" => size / 0, "command_buffer?" => is_command_buffer / 0);
    methods!(object::define::<Arc<Recorder>>("Recorder")?; "start" => start / 0, "finish" => finish / 0, "stop" => stop / 0);
    methods!(vm::class("CommandQueue")?; "_recorder" => recorder / 0);
    Ok(())
}

fn recorder(This(queue): This<Queue>) -> Value {
    object::wrap(Arc::new(Recorder::new(queue)))
}

fn start(This(recorder): This<Recorder>) -> Result<()> {
    recorder.start()
}

fn finish(This(recorder): This<Recorder>) -> Result<Value> {
    Ok(object::wrap(Arc::new(recorder.finish()?)))
}

fn stop(this: Value) {
    object::replace::<Arc<Recorder>>(this, None);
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
