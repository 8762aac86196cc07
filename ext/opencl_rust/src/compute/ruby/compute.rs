//! `OpenCL::Compute`, and the exceptions for its callers' mistakes.

use crate::cl::base::library;
use crate::cl::queue::Queue;
use crate::compute::exec::pool::MemoryUse;
use crate::compute::exec::{Engine, fusion, transfer};
use crate::compute::model::{Fault, FaultKind};
use crate::runtime::objects::get;
use crate::runtime::{Releasable, This, recorder, wait};
use crate::vm::object::{self, shared};
use crate::vm::{Result, methods, ruby};
use magnus::Value;
use std::sync::Arc;

shared!(Engine);
impl Releasable for Engine {}

impl From<Fault> for magnus::Error {
    #[cold]
    fn from(fault: Fault) -> Self {
        let class = match fault.kind {
            FaultKind::Argument => ruby().exception_arg_error(),
            FaultKind::Index => ruby().exception_index_error(),
            FaultKind::Range => ruby().exception_range_error(),
            FaultKind::Type => ruby().exception_type_error(),
            FaultKind::ZeroDivision => ruby().exception_zero_div_error(),
        };
        Self::new(class, fault.message)
    }
}

pub fn init() -> Result<()> {
    methods!(object::define::<Arc<Engine>>("Compute")?; "_adopt" => adopt / 1, "finish" => finish / 0, "memory" => memory_use / 0);
    Ok(())
}

fn adopt(this: Value, This(queue): This<Queue>) -> Result<()> {
    object::replace(this, Some(Engine::new(queue)?));
    Ok(())
}

fn memory_use(This(engine): This<Engine>) -> Result<magnus::RHash> {
    library::open()?;
    let MemoryUse { in_use, pooled, peak } = engine.pool.memory_use();
    let figures = [("in_use", in_use), ("pooled", pooled), ("peak", peak)];
    Ok(ruby().hash_from_iter(figures.map(|(name, bytes)| (ruby().to_symbol(name), bytes))))
}

fn finish(this: Value) -> Result<Value> {
    let engine = get::<Engine>(this)?;
    recorder::must_not_be_recording(&engine.queue, "a wait")?;
    fusion::start_unread(&engine)?;
    wait::finish(&engine.queue)?;
    transfer::must_have_no_alarm(&engine)?;
    Ok(this)
}
