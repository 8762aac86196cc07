//! Creates and releases `OpenCL::Mem`, `Buffer` and `Pipe` objects.

use crate::api::convert::{
    self, bit_flags, enum_instance, number, number_or_error, required_block,
};
use crate::api::handles;
use crate::cl::base::{Object, refuse};
use crate::cl::memory::{BufferRequest, Mem, MemClass, Region, destruction};
use crate::cl::objects::Context;
use crate::cl::objects::completion::SLICE;
use crate::runtime::objects::{self, get};
use crate::runtime::{
    HostMemory, This, UserData, When, callbacks, host, in_flight, initial_memory, memory,
    without_gvl,
};
use crate::tables::constants::{
    CL_BUFFER_CREATE_TYPE_REGION, CL_MEM_COPY_HOST_PTR, CL_MEM_FLAGS, CL_MEM_USE_HOST_PTR,
};
use crate::tables::errors::{CL_INVALID_BUFFER_SIZE, CL_INVALID_PIPE_SIZE, CL_INVALID_VALUE};
use crate::vm::host_memory::ffi;
use crate::vm::host_memory::lease::Access;
use crate::vm::{self, PayloadLookup, Result, methods, object};
use magnus::{RArray, Value};
use std::sync::Arc;

pub fn init() -> Result<()> {
    methods!(vm::class("Context")?;
        "_create_buffer" => create_buffer / 4,
        "_create_host_buffer" => create_host_buffer / 1,
        "_create_pipe" => create_pipe / 3,
    );
    methods!(vm::class("Mem")?;
        "flags" => flags / 0,
        "release" => release / 0,
        "_set_destructor_callback" => set_destructor_callback / 1,
    );
    methods!(vm::class("Buffer")?; "_create_sub_buffer" => create_sub_buffer / 3);
    Ok(())
}

#[inline]
fn buffer_size(size: Value) -> Result<usize> {
    let size: isize = number_or_error(CL_INVALID_BUFFER_SIZE, size, "size")?;
    if size <= 0 {
        refuse!(CL_INVALID_BUFFER_SIZE, "the size must be positive, not {size}");
    }
    Ok(size as usize)
}

/// `create_buffer(size, flags:, host_ptr:, properties:)`
fn create_buffer(
    This(context): This<Context>,
    size: Value,
    flags: Value,
    host_ptr: Value,
    properties: Value,
) -> Result<Value> {
    let request = BufferRequest {
        context: &context,
        size: buffer_size(size)?,
        flags: bit_flags(flags, "flags")?,
        properties: &convert::properties(properties)?,
    };
    initial_memory::create_buffer(request, host_ptr).map(objects::wrap_mem)
}

/// Allocates pinned host memory. Returns the Region and the pointer from which the Ruby layer makes a `HostBuffer`.
fn create_host_buffer(This(context): This<Context>, size: Value) -> Result<RArray> {
    let size = buffer_size(size)?;
    let region = memory::retrying_without_gvl(&Region::pinned(&context, size))?;
    memory::account(size);
    host::region_and_pointer(region)
}

/// `create_sub_buffer(type, region, flags:)`
fn create_sub_buffer(this: Value, kind: Value, region: Value, flags: Value) -> Result<Value> {
    let buffer = objects::mem(this, MemClass::Buffer)?;
    let flags = bit_flags(flags, "flags")?;
    if number::<u32>(kind, "the type")? != CL_BUFFER_CREATE_TYPE_REGION {
        refuse!(CL_INVALID_VALUE, "the type of a sub-buffer is BUFFER_CREATE_TYPE_REGION");
    }
    let [origin, size] = HostMemory::take(region, Access::Read)?.read_as::<[usize; 2]>()?;
    let part = memory::retrying(|| buffer.sub_buffer(flags, origin, size))?;
    Ok(objects::wrap_mem(Arc::new(part)))
}

/// `create_pipe(packet_size, max_packets, flags:)`
fn create_pipe(
    This(context): This<Context>,
    packet_size: Value,
    max_packets: Value,
    flags: Value,
) -> Result<Value> {
    let packet_size = number_or_error(CL_INVALID_PIPE_SIZE, packet_size, "the packet size")?;
    let packets = number_or_error(CL_INVALID_PIPE_SIZE, max_packets, "the packet count")?;
    let flags = bit_flags(flags, "flags")?;
    let pipe = memory::retrying(|| Mem::pipe(&context, flags, packet_size, packets))?;
    Ok(objects::wrap_mem(memory::account_for(pipe)))
}

/// `Mem#release`. For an object made with `USE_HOST_PTR`, it waits briefly for the driver to destroy the object. So the
/// host memory is the user's again on return, unless a command still needs it.
fn release(this: Value) -> Result<()> {
    let frees_host_memory =
        |mem: &Arc<Mem>| mem.flags & CL_MEM_USE_HOST_PTR != 0 && Arc::strong_count(mem) == 1;
    if !matches!(object::peek(this, frees_host_memory), PayloadLookup::Holding(true)) {
        return handles::release::<Arc<Mem>>(this);
    }
    in_flight::sweep();
    let backed_before = in_flight::backed_objects();
    handles::release::<Arc<Mem>>(this)?;
    if in_flight::backed_objects() == backed_before {
        without_gvl(&destruction::wait_for_one(SLICE))?;
        in_flight::sweep();
    }
    Ok(())
}

/// `Mem#flags`. A buffer that was filled by a staged transfer was created without `COPY_HOST_PTR`, so the flag is added
/// back if the user asked for it.
fn flags(This(mem): This<Mem>) -> Result<Value> {
    let reported: u64 = mem.handle().info(CL_MEM_FLAGS).one()?;
    enum_instance("Mem::Flags", (reported | (mem.flags & CL_MEM_COPY_HOST_PTR)).into())
}

/// `set_destructor_callback(user_data:) { |pointer, user_data| }`
fn set_destructor_callback(this: Value, user_data: Value) -> Result<Value> {
    let mem = get::<Mem>(this)?;
    let data = UserData::new(user_data)?;
    mem.context.platform.require((1, 1), "clSetMemObjectDestructorCallback")?;
    let registration =
        callbacks::register(required_block()?, When::Notified, move |block, notice, _| {
            data.call(block, &[ffi::pointer(notice.address)?])
        })?;
    mem.notify_on_destruction(registration.ticket())?;
    registration.keep();
    Ok(this)
}
