//! Creates buffers and images from a `host_ptr:`, which they are initialized from or live in.

use crate::cl;
use crate::cl::base::{Blocking, Direction, HostBytes, refuse};
use crate::cl::memory::{BufferRequest, ImageRequest, Mem};
use crate::cl::transfer::staging;
use crate::runtime::{HostMemory, in_flight, memory, typed_data};
use crate::tables::constants::{
    CL_MEM_ALLOC_HOST_PTR, CL_MEM_COPY_HOST_PTR, CL_MEM_READ_ONLY, CL_MEM_USE_HOST_PTR,
};
use crate::tables::errors::CL_INVALID_HOST_PTR;
use crate::vm::Result;
use crate::vm::host_memory::lease::Access;
use crate::vm::values::{self, given, optional};
use magnus::Value;
use magnus::prelude::*;
use std::sync::Arc;

/// From this size on, a create call that touches host memory is slow enough to release the GVL.
const SLOW_BYTES: usize = 1 << 20;

/// The `host_ptr:` of a new buffer or image, held as its flags require.
struct InitialMemory {
    host: Option<HostMemory>,
    flags: u64,
}

impl InitialMemory {
    #[inline(always)]
    fn new(memory: Value, flags: u64) -> Result<Self> {
        let is_wanted = flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) != 0;
        let host = optional(memory, |memory| Self::take(memory, flags))?;
        let host = host.filter(|host| is_wanted || host.address() != 0);
        if host.is_some() != is_wanted {
            refuse!(
                CL_INVALID_HOST_PTR,
                "host_ptr: and one of the flags USE_HOST_PTR and COPY_HOST_PTR go together"
            );
        }
        Ok(Self { host, flags })
    }

    fn take(memory: Value, flags: u64) -> Result<HostMemory> {
        if flags & CL_MEM_USE_HOST_PTR == 0 {
            return HostMemory::take(memory, Access::ReadNow);
        }
        // A command can write even a buffer that kernels only read, so frozen memory is replaced by a copy.
        if flags & CL_MEM_READ_ONLY != 0 && memory.is_frozen() {
            let frozen = HostMemory::take(memory, Access::ReadNow)?;
            if let Some(length) = frozen.length() {
                return HostMemory::take(values::binary(&frozen.copy(length)?), Access::Write);
            }
        }
        HostMemory::take(memory, Access::Write)
    }

    fn bytes(&self) -> Option<HostBytes<'_>> {
        self.host.as_ref().map(HostMemory::bytes)
    }

    /// Runs `create`, letting other threads run if it may touch much memory.
    #[inline(always)]
    fn call(&self, size: usize, create: &impl Blocking<cl::Result<Mem>>) -> Result<Mem> {
        if size >= SLOW_BYTES && (self.host.is_some() || self.flags & CL_MEM_ALLOC_HOST_PTR != 0) {
            return memory::retrying_without_gvl(create);
        }
        memory::retrying(|| create.run())
    }

    /// Returns the finished object. With `USE_HOST_PTR`, the host memory is kept until the driver has destroyed `new`.
    #[inline(always)]
    fn hand_to(self, new: Mem) -> Result<Arc<Mem>> {
        if let Some(host) = self.host.filter(|_| self.flags & CL_MEM_USE_HOST_PTR != 0) {
            in_flight::keep_behind(&new, host)?;
        }
        Ok(memory::account_for(new))
    }
}

/// Makes a buffer. `memory` is the `host_ptr:`.
#[inline(always)]
pub fn create_buffer(request: BufferRequest, memory: Value) -> Result<Arc<Mem>> {
    let host_flags = CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR | CL_MEM_ALLOC_HOST_PTR;
    if memory.is_nil() && request.flags & host_flags == 0 {
        return memory::retrying(|| request.create_empty()).map(memory::account_for);
    }
    create_with_host_memory(request, memory)
}

fn create_with_host_memory(request: BufferRequest, memory: Value) -> Result<Arc<Mem>> {
    let BufferRequest { context, flags, size, .. } = request;
    let initial = InitialMemory::new(memory, flags)?;
    if let Some(host) = &initial.host
        && host.region.is_none()
        && context.devices.len() == 1
        && staging::should_stage(&context.device, flags, size, Direction::ToDevice, true)
    {
        return create_staged(request, host);
    }
    // SAFETY: `hand_to` keeps the memory for as long as the buffer lives in it.
    let buffer = initial.call(size, &unsafe { request.create(initial.bytes()) })?;
    initial.hand_to(buffer)
}

/// Creates an empty buffer and fills it through pinned staging memory, which is faster than the driver's own copy.
fn create_staged(request: BufferRequest, host: &HostMemory) -> Result<Arc<Mem>> {
    host.bytes().must_hold(request.size).map_err(|error| error.with_code(CL_INVALID_HOST_PTR))?;
    let empty = BufferRequest { flags: request.flags & !CL_MEM_COPY_HOST_PTR, ..request };
    let mut buffer = memory::retrying(|| empty.create_empty())?;
    buffer.flags = request.flags;
    let buffer = memory::account_for(buffer);
    memory::retrying_without_gvl(&staging::fill_new_buffer(&buffer, host.bytes()))?;
    Ok(buffer)
}

/// Makes an image. `memory` is the `host_ptr:`.
pub fn create_image(request: &ImageRequest, memory: Value) -> Result<Arc<Mem>> {
    let size = request.check(given(memory).is_some())?;
    typed_data::must_suit_host_pixels(memory, request.format)?;
    let initial = InitialMemory::new(memory, request.flags)?;
    // SAFETY: `hand_to` keeps the memory for as long as the image lives in it.
    let image = initial.call(size, &unsafe { request.create(initial.bytes()) })?;
    initial.hand_to(image)
}
