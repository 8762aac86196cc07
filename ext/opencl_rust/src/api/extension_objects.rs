//! `OpenCL::AcceleratorINTEL` and `OpenCL::SemaphoreKHR`.

use super::handles::{self, Wrapped, handle_class};
use super::prelude::*;
use crate::cl::extension_object::{
    Accelerator, Accelerators, ExtensionObject, Family, Semaphore, Semaphores,
};
use crate::runtime::objects::Releasable;

macro_rules! wrapped {
    ($($type:ty),*) => {$(
        impl Wrapped for Arc<$type> {
            const INVALID: i32 = <$type as Releasable>::INVALID;

            fn address(&self) -> Raw {
                self.address as Raw
            }
        }
    )*};
}
wrapped!(Accelerator, Semaphore);

pub fn init() -> Result<()> {
    methods!(handle_class!("AcceleratorINTEL", Arc<Accelerator>);
        "_adopt" => adopt<Accelerators> / 3,
        "_context" => owner<Accelerators> / 0,
    );
    methods!(handle_class!("SemaphoreKHR", Arc<Semaphore>);
        "_adopt" => adopt<Semaphores> / 3,
        "_context" => owner<Semaphores> / 0,
    );
    methods!(vm::class("Context")?;
        "_create_accelerator_intel" => create_accelerator / 2,
        "_create_semaphore_khr" => create_semaphore / 1,
    );
    methods!(vm::class("CommandQueue")?;
        "_enqueue_signal_semaphores_khr" => signal / 2,
        "_enqueue_wait_semaphores_khr" => wait_for / 2,
    );
    Ok(())
}

fn adopt<F: Family>(
    this: Value,
    address: usize,
    This(context): This<Context>,
    retain: bool,
) -> Result<()>
where
    ExtensionObject<F>: Releasable,
{
    handles::must_be_empty::<Arc<ExtensionObject<F>>>(this)?;
    object::replace(this, Some(ExtensionObject::<F>::new(&context, address as Raw, retain)?));
    Ok(())
}

fn owner<F: Family>(This(object): This<ExtensionObject<F>>) -> Value {
    object::wrap(object.context.clone())
}

fn create_accelerator(
    This(context): This<Context>,
    kind: Value,
    descriptor: Value,
) -> Result<Value> {
    let (kind, descriptor) =
        (number(kind, "the type")?, host::small_value(descriptor, None, 4096, "the descriptor")?);
    context.require(Accelerators::EXTENSION)?;
    let made = extension!(context.platform, clCreateAcceleratorINTEL(
        context.raw() => Raw, kind => u32, descriptor.len() => usize, descriptor.as_ptr() => *const u8,
    ) creates)?;
    Ok(object::wrap(Accelerator::new(&context, made, false)?))
}

fn create_semaphore(This(context): This<Context>, given: Value) -> Result<Value> {
    let mut properties = wide_properties(given)?;
    if !properties.iter().step_by(2).any(|key| *key == SEMAPHORE_TYPE_KHR.into()) {
        properties.splice(..0, [SEMAPHORE_TYPE_KHR, SEMAPHORE_TYPE_BINARY_KHR].map(u64::from));
    }
    properties.push(0);
    context.require(Semaphores::EXTENSION)?;
    let made = extension!(context.platform, clCreateSemaphoreWithPropertiesKHR(
        context.raw() => Raw, properties.as_ptr() => *const u64,
    ) creates)?;
    Ok(object::wrap(Semaphore::new(&context, made, false)?))
}

fn enqueue_semaphores(
    queue: &Queue,
    semaphores: Value,
    waits: Value,
    signal: bool,
) -> Result<Event> {
    queue.device.require(Semaphores::EXTENSION)?;
    let semaphores = objects::all::<Semaphore>(semaphores)?;
    semaphores
        .iter()
        .try_for_each(|semaphore| queue.context.must_own(&semaphore.context, "the semaphore"))?;
    let raws: Vec<_> = semaphores.iter().map(|semaphore| semaphore.address).collect();
    let (platform, count, raws) = (&queue.context.platform, raws.len() as u32, list(&raws));
    let name = if signal { "signal_semaphores" } else { "wait_semaphores" };
    Command::after(queue, name, waits)?.holding(semaphores).submit(|slots| match signal {
        true => enqueue!(slots, platform, clEnqueueSignalSemaphoresKHR(count => u32, raws => *const usize, null() => *const u64)),
        false => enqueue!(slots, platform, clEnqueueWaitSemaphoresKHR(count => u32, raws => *const usize, null() => *const u64)),
    })
}

fn signal(This(queue): This<Queue>, semaphores: Value, waits: Value) -> Result<Event> {
    enqueue_semaphores(&queue, semaphores, waits, true)
}

fn wait_for(This(queue): This<Queue>, semaphores: Value, waits: Value) -> Result<Event> {
    enqueue_semaphores(&queue, semaphores, waits, false)
}
