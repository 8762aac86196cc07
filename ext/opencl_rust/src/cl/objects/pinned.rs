//! Pinned (page-locked) host memory: an `ALLOC_HOST_PTR` buffer that stays mapped for its whole life. It is mapped
//! through the context's internal queue, which no user command can stall.

use crate::cl::base::handle::{ContextKind, MemKind, QueueKind};
use crate::cl::base::library::{call, checked, create};
use crate::cl::base::{Explain, Handle, Raw, Result, reaper};
use crate::tables::constants::{CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, CL_TRUE};
use std::ptr::{null, null_mut};
use std::sync::Arc;

/// A block of pinned memory. It holds no `Context`, so that a context can own a block without a reference cycle.
pub struct Pinned {
    pub(in crate::cl) address: usize,
    /// `None` only during `drop`.
    mapping: Option<Mapping>,
}

struct Mapping {
    buffer: Handle<MemKind>,
    queue: Arc<Handle<QueueKind>>,
}

impl Pinned {
    /// Allocates and maps `size` bytes. This can block.
    pub(in crate::cl) fn new(
        context: &Handle<ContextKind>,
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
        Ok(Self { address: address as usize, mapping: Some(Mapping { buffer, queue }) })
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        let Some(Mapping { buffer, queue }) = self.mapping.take() else { return };
        let address = self.address;
        reaper::MEMORY.add(move || {
            // SAFETY: the address is that of the buffer's one mapping, which nothing uses any more.
            drop(unsafe {
                call!(clEnqueueUnmapMemObject(
                    queue.raw(),
                    buffer.raw(),
                    address as Raw,
                    0,
                    null(),
                    null_mut()
                ))
                .and_then(|()| call!(clFinish(queue.raw())))
            });
        });
    }
}
