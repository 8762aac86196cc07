//! Pinned host memory: a buffer that stays mapped, through a queue that nothing else holds up.

use crate::cl::command::{Placement, enqueue};
use crate::cl::device::Device;
use crate::cl::error::{Explain, Result};
use crate::cl::handle::{ContextKind, Handle, HasRaw, MemKind, Object, QueueKind};
use crate::cl::library::{Raw, c_list, checked, create};
use crate::cl::platform::Platform;
use crate::cl::reaper;
use crate::cl::sync::lock;
use crate::tables::constants::{
    CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, CL_QUEUE_PROPERTIES, CL_QUEUE_SIZE, CL_TRUE,
};
use rustc_hash::FxHashMap;
use std::ptr::{null, null_mut};
use std::sync::{Arc, Mutex};

/// Makes a driver queue. `size` is that of an on-device queue.
pub(super) fn create_queue(
    context: &Handle<ContextKind>,
    device: &Device,
    flags: u64,
    size: Option<u64>,
) -> Result<Handle<QueueKind>> {
    let mut properties = Vec::new();
    if flags != 0 {
        properties.extend([CL_QUEUE_PROPERTIES.into(), flags]);
    }
    if let Some(size) = size {
        properties.extend([CL_QUEUE_SIZE.into(), size]);
    }
    if !properties.is_empty() {
        properties.push(0);
    }
    let context = context.raw();
    // SAFETY: both objects are live, the platform has the function, the list is closed, and the queue is ours.
    #[allow(deprecated, reason = "older platforms have no other")]
    unsafe {
        let made = if device.platform.version < (2, 0) {
            checked!(
                clCreateCommandQueue,
                opencl3::command_queue::create_command_queue(context, device.raw(), flags)
            )
        } else {
            let create = opencl3::command_queue::create_command_queue_with_properties;
            checked!(
                clCreateCommandQueueWithProperties,
                create(context, device.raw(), c_list(&properties))
            )
        };
        Handle::adopt(made.explain(|| format!("device {}, properties {flags:#x}", device.name))?)
    }
}

/// A context's queues of our own, one for each device. Only commands that wait for nothing go on them.
#[derive(Default)]
pub(super) struct PrivateQueues(Mutex<FxHashMap<usize, Arc<Handle<QueueKind>>>>);

impl PrivateQueues {
    pub(super) fn get(
        &self,
        context: &Handle<ContextKind>,
        device: &Device,
    ) -> Result<Arc<Handle<QueueKind>>> {
        let mut queues = lock(&self.0);
        if let Some(queue) = queues.get(&device.address()) {
            return Ok(queue.clone());
        }
        let queue = Arc::new(create_queue(context, device, 0, None)?);
        queues.insert(device.address(), queue.clone());
        Ok(queue)
    }
}

/// It does not hold its context, so that a context can own one.
pub(super) struct Pinned {
    pub(super) address: usize,
    /// Empty only while it is being dropped.
    mapping: Option<Mapping>,
}

struct Mapping {
    buffer: Handle<MemKind>,
    queue: Arc<Handle<QueueKind>>,
    platform: Arc<Platform>,
}

impl Pinned {
    /// New pinned memory. It can block.
    pub(super) fn new(
        context: &Handle<ContextKind>,
        platform: &Arc<Platform>,
        queue: Arc<Handle<QueueKind>>,
        size: usize,
    ) -> Result<Self> {
        // SAFETY: the context is live, the flags ask for no memory of ours, and the buffer is ours.
        let buffer = unsafe {
            let create = opencl3::memory::create_buffer;
            let made = checked!(
                clCreateBuffer,
                create(context.raw(), CL_MEM_ALLOC_HOST_PTR, size, null_mut())
            );
            Handle::<MemKind>::adopt(made.explain(|| format!("{size} bytes of pinned memory"))?)?
        };
        let access = CL_MAP_READ | CL_MAP_WRITE;
        // SAFETY: both objects are live, and the mapping covers exactly the buffer.
        let address = unsafe {
            create!(clEnqueueMapBuffer(
                queue.raw(),
                buffer.raw(),
                CL_TRUE,
                access,
                0,
                size,
                0,
                null(),
                null_mut()
            ))
        }?;
        Ok(Self {
            address: address as usize,
            mapping: Some(Mapping { buffer, queue, platform: platform.clone() }),
        })
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        let Some(Mapping { buffer, queue, platform }) = self.mapping.take() else { return };
        let address = self.address;
        reaper::MEMORY.add(move || {
            let at = Placement::on(&queue, &platform);
            // SAFETY: the address is that of the buffer's one mapping, which nothing uses any more.
            let unmapped =
                unsafe { enqueue!(at, clEnqueueUnmapMemObject(buffer.raw(), address as Raw)) };
            drop(unmapped.and_then(|unmapped| unmapped.into_event()?.synchronize()));
        });
    }
}
