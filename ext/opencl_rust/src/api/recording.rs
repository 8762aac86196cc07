//! `CommandQueue#record`, which captures commands, and `OpenCL::Recording`, which replays them.

use crate::cl::commands::Recording;
use crate::cl::queue::{Enqueued, Queue};
use crate::runtime::{Recorder, Releasable, This, submission};
use crate::vm::object::{self, shared};
use crate::vm::{self, Result, methods};
use magnus::Value;
use std::sync::Arc;

shared!(Recorder, Recording);
impl Releasable for Recorder {}
impl Releasable for Recording {}

pub fn init() -> Result<()> {
    methods!(vm::class("CommandQueue")?; "_recorder" => recorder / 0);
    methods!(object::define::<Arc<Recorder>>("Recorder")?; "start" => start / 0, "finish" => finish / 0, "stop" => stop / 0);
    methods!(object::define::<Arc<Recording>>("Recording")?;
        "_enqueue" => enqueue / 1,
        "_copy" => copy / 1,
        "release" => release / 0,
        "size" => size / 0,
        "command_buffer?" => is_command_buffer / 0,
    );
    Ok(())
}

fn recorder(This(queue): This<Queue>) -> Value {
    object::wrap(Arc::new(Recorder::new(queue)))
}

fn start(This(recorder): This<Recorder>) -> Result<()> {
    recorder.start()
}

fn copy(this: Value, This(original): This<Recording>) {
    object::replace(this, Some(original));
}

fn finish(This(recorder): This<Recorder>) -> Result<Value> {
    Ok(object::wrap(Arc::new(recorder.finish()?)))
}

fn stop(this: Value) {
    object::replace::<Arc<Recorder>>(this, None);
}

/// `enqueue(event_wait_list:)`
fn enqueue(This(recording): This<Recording>, event_wait_list: Value) -> Result<Enqueued> {
    submission::replay(&recording, submission::read_waits(&recording.queue, event_wait_list)?)
}

/// `Recording#release`. Replays that are still running keep what they need.
fn release(this: Value) {
    object::replace::<Arc<Recording>>(this, None);
}

fn size(This(recording): This<Recording>) -> usize {
    recording.script.steps.len()
}

fn is_command_buffer(This(recording): This<Recording>) -> bool {
    recording.has_command_buffer()
}
