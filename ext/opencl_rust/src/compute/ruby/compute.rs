//! Defines `OpenCL::Compute`, whose instances each own an `Engine`.

use crate::cl::base::library;
use crate::cl::queue::Queue;
use crate::compute::arrays::{Engine, deferral};
use crate::compute::memory::pool::MemoryUse;
use crate::runtime::{This, recorder, wait};
use crate::vm::local::confined;
use crate::vm::{Local, Result, methods, object, ruby};
use magnus::prelude::*;
use magnus::{RHash, Value};

confined!(Engine);

pub fn init() -> Result<()> {
    methods!(object::define::<Local<Engine>>("Compute")?;
        "_adopt" => adopt / 1,
        "finish" => finish / 0,
        "memory" => memory_use / 0,
    );
    Ok(())
}

/// Gives a new Compute its engine, which works on `queue`.
fn adopt(this: Value, This(queue): This<Queue>) -> Result<()> {
    object::replace(this, Some(Local(Engine::new(queue)?)));
    Ok(())
}

/// `memory`: the bytes that are in use, the bytes that the pool keeps for reuse, and the peak.
fn memory_use(Local(engine): Local<Engine>) -> Result<RHash> {
    library::open()?;
    let MemoryUse { in_use, pooled, peak } = engine.pool.memory_use();
    let figures = [("in_use", in_use), ("pooled", pooled), ("peak", peak)];
    Ok(ruby().hash_from_iter(figures.map(|(name, bytes)| (ruby().to_symbol(name), bytes))))
}

/// `finish`: enqueues the deferred results that no operation has read, and waits for the queue.
fn finish(this: Value) -> Result<Value> {
    let Local(engine) = Local::<Engine>::try_convert(this)?;
    recorder::must_not_be_recording(&engine.queue, "a wait")?;
    deferral::start_unread(&engine)?;
    wait::finish(&engine.queue)?;
    Ok(this)
}
