//! Creates `cl_command_queue`s, and keeps each context's internal queues for the binding's own commands.

use crate::cl::base::handle::{ContextKind, QueueKind};
use crate::cl::base::library::{c_list, checked};
use crate::cl::base::{Explain, Handle, HasRaw, Object, Result, lock};
use crate::cl::objects::Device;
use crate::tables::constants::{CL_QUEUE_PROPERTIES, CL_QUEUE_SIZE};
use rustc_hash::FxHashMap;
use std::sync::{Arc, Mutex};

/// Creates a command queue. `size` is the `CL_QUEUE_SIZE` of an on-device queue.
pub(in crate::cl) fn create(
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

/// A context's internal queues, by device address. Only commands without dependencies go on them, so they never stall.
#[derive(Default)]
pub(super) struct PrivateQueues(Mutex<FxHashMap<usize, Arc<Handle<QueueKind>>>>);

impl PrivateQueues {
    /// Returns the internal queue on `device`, creating it on first use.
    pub(in crate::cl) fn get(
        &self,
        context: &Handle<ContextKind>,
        device: &Device,
    ) -> Result<Arc<Handle<QueueKind>>> {
        let mut queues = lock(&self.0);
        if let Some(queue) = queues.get(&device.address()) {
            return Ok(queue.clone());
        }
        let queue = Arc::new(create(context, device, 0, None)?);
        queues.insert(device.address(), queue.clone());
        Ok(queue)
    }
}
