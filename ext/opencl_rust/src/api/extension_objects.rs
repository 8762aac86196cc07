//! `OpenCL::AcceleratorINTEL` and `OpenCL::SemaphoreKHR`: the objects that only extensions define.

use crate::api::convert::{self, number};
use crate::api::handles::{self, Wrapped};
use crate::cl::base::ForeignAddress;
use crate::cl::objects::{
    Accelerator, Accelerators, Context, ExtensionKind, ExtensionObject, Properties, Semaphore,
    Semaphores,
};
use crate::cl::queue::{Enqueued, Queue};
use crate::cl::{self, commands};
use crate::runtime::{Releasable, Submission, This, host, objects};
use crate::tables::constants::{CL_SEMAPHORE_TYPE_BINARY_KHR, CL_SEMAPHORE_TYPE_KHR};
use crate::tables::errors::CL_INVALID_VALUE;
use crate::vm::{self, Result, methods, object};
use magnus::Value;
use std::sync::Arc;

/// No accelerator has a larger descriptor.
const MAX_DESCRIPTOR_BYTES: usize = 4096;

impl Wrapped for Arc<Accelerator> {
    const INVALID: i32 = CL_INVALID_VALUE;

    fn handle_address(&self) -> cl::Result<usize> {
        Ok(self.address())
    }
}

impl Wrapped for Arc<Semaphore> {
    const INVALID: i32 = CL_INVALID_VALUE;

    fn handle_address(&self) -> cl::Result<usize> {
        Ok(self.address())
    }
}

pub fn init() -> Result<()> {
    methods!(handles::define_class!(Arc<Accelerator>, "AcceleratorINTEL");
        "_adopt" => adopt<Accelerators> / 3,
        "_context" => context<Accelerators> / 0,
    );
    methods!(handles::define_class!(Arc<Semaphore>, "SemaphoreKHR");
        "_adopt" => adopt<Semaphores> / 3,
        "_context" => context<Semaphores> / 0,
    );
    methods!(vm::class("Context")?;
        "_create_accelerator_intel" => create_accelerator_intel / 2,
        "_create_semaphore_khr" => create_semaphore_khr / 1,
    );
    methods!(vm::class("CommandQueue")?;
        "_enqueue_signal_semaphores_khr" => enqueue_signal_semaphores_khr / 2,
        "_enqueue_wait_semaphores_khr" => enqueue_wait_semaphores_khr / 2,
    );
    Ok(())
}

/// Fills an empty wrapper with a handle that other code has created.
fn adopt<F: ExtensionKind>(
    this: Value,
    address: ForeignAddress,
    This(context): This<Context>,
    retain: bool,
) -> Result<()>
where
    ExtensionObject<F>: Releasable,
{
    handles::must_be_empty::<Arc<ExtensionObject<F>>>(this)?;
    object::replace(this, Some(ExtensionObject::<F>::foreign(&context, address, retain)?));
    Ok(())
}

fn context<F: ExtensionKind>(This(extension_object): This<ExtensionObject<F>>) -> Value {
    object::wrap(extension_object.context.clone())
}

/// `create_accelerator_intel(type, descriptor)`
fn create_accelerator_intel(
    This(context): This<Context>,
    kind: Value,
    descriptor: Value,
) -> Result<Value> {
    let kind = number(kind, "the type")?;
    let descriptor = host::small_value(descriptor, None, MAX_DESCRIPTOR_BYTES, "the descriptor")?;
    Ok(object::wrap(Accelerator::create(&context, kind, &descriptor)?))
}

/// `create_semaphore_khr(properties:)`. The semaphore is binary unless the properties give another type.
fn create_semaphore_khr(This(context): This<Context>, properties: Value) -> Result<Value> {
    let mut words: Vec<_> =
        convert::property_words(properties)?.into_iter().map(|word| word as u64).collect();
    let type_key = CL_SEMAPHORE_TYPE_KHR as u64;
    if !words.iter().step_by(2).any(|key| *key == type_key) {
        words.splice(..0, [type_key, CL_SEMAPHORE_TYPE_BINARY_KHR as u64]);
    }
    Ok(object::wrap(Semaphore::create(&context, &Properties::new(words))?))
}

fn read_semaphores(queue: &Queue, given: Value) -> Result<Vec<Arc<Semaphore>>> {
    queue.device.require(Semaphores::EXTENSION)?;
    let semaphores = objects::all::<Semaphore>(given)?;
    for semaphore in &semaphores {
        queue.context.must_own(&semaphore.context, "the semaphore")?;
    }
    Ok(semaphores)
}

/// `enqueue_signal_semaphores_khr(semaphores, event_wait_list:)`
fn enqueue_signal_semaphores_khr(
    This(queue): This<Queue>,
    semaphores: Value,
    event_wait_list: Value,
) -> Result<Enqueued> {
    let semaphores = read_semaphores(&queue, semaphores)?;
    let submission = Submission::after(&queue, event_wait_list)?.holding(semaphores.clone());
    submission.submit(&commands::objects::signal_semaphores(&semaphores))
}

/// `enqueue_wait_semaphores_khr(semaphores, event_wait_list:)`
fn enqueue_wait_semaphores_khr(
    This(queue): This<Queue>,
    semaphores: Value,
    event_wait_list: Value,
) -> Result<Enqueued> {
    let semaphores = read_semaphores(&queue, semaphores)?;
    let submission = Submission::after(&queue, event_wait_list)?.holding(semaphores.clone());
    submission.submit(&commands::objects::wait_for_semaphores(&semaphores))
}
