//! `OpenCL::Mem`, `Buffer` and `Pipe`: making them, and the host memory that may lie behind them.

use super::prelude::*;
use super::query::enumerated;
use crate::cl::region::Region;
use crate::cl::staging::{self, Transfer};
use crate::runtime::callbacks::When;
use crate::runtime::in_flight;
use crate::tables::errors;

pub fn init() -> Result<()> {
    methods!(vm::class("Context")?;
        "_create_buffer" => create_buffer / 4,
        "_create_pinned" => create_pinned / 1,
        "_create_pipe" => create_pipe / 3,
    );
    methods!(vm::class("Mem")?;
        "flags" => mem_flags / 0,
        "release" => release / 0,
        "_set_destructor_callback" => set_destructor_callback / 1,
    );
    methods!(vm::class("Buffer")?; "_create_sub_buffer" => create_sub_buffer / 3);
    Ok(())
}

/// The `host_ptr:` of a new buffer or image, held as its flags require.
pub struct Initial {
    host: Option<Host>,
    flags: u64,
}

impl Initial {
    #[inline(always)]
    pub fn new(memory: Value, flags: u64) -> Result<Self> {
        let (used, wanted) =
            (flags & MEM_USE_HOST_PTR != 0, flags & (MEM_USE_HOST_PTR | MEM_COPY_HOST_PTR) != 0);
        let host = optional(memory, |mut memory| {
            // Even what kernels only read can be written by a command, so a frozen String gets a stand-in.
            if used
                && flags & MEM_READ_ONLY != 0
                && memory.is_frozen()
                && magnus::RString::from_value(memory).is_some()
            {
                memory = memory.funcall(id!("dup"), ())?;
            }
            Host::take(memory, if used { Access::Write } else { Access::ReadNow })
        })?;
        let host = host.filter(|host| wanted || !host.address().is_null());
        if host.is_some() != wanted {
            refuse!(
                INVALID_HOST_PTR,
                "host_ptr: and one of the flags USE_HOST_PTR and COPY_HOST_PTR go together"
            );
        }
        Ok(Self { host, flags })
    }

    /// The address for the driver, once `size` bytes are seen to be there.
    #[inline]
    pub fn address(&self, size: usize) -> cl::Result<Raw> {
        self.host
            .as_ref()
            .map_or(Ok(null_mut()), |host| host.reach_or(errors::INVALID_HOST_PTR, size))
    }

    /// Calls the driver, letting other threads run if it may touch much memory.
    #[inline(always)]
    pub fn create(self, size: usize, make: impl Fn() -> cl::Result<Mem>) -> Result<Arc<Mem>> {
        let slow = size >= 1 << 20 && (self.host.is_some() || self.flags & MEM_ALLOC_HOST_PTR != 0);
        let mut mem = if slow { memory::slowly(make)? } else { memory::quickly(make)? };
        if let Some(host) = self.host.filter(|_| self.flags & MEM_USE_HOST_PTR != 0) {
            in_flight::back(&mem, Box::new(host))?;
        }
        mem.weight = if mem.parent.is_some() { 0 } else { mem.size };
        memory::account(mem.weight);
        Ok(Arc::new(mem))
    }
}

/// A buffer with no host memory behind it.
pub fn allocate(context: &Arc<Context>, size: usize) -> Result<Arc<Mem>> {
    Initial { host: None, flags: 0 }
        .create(size, || Mem::buffer(context, MEM_READ_WRITE, size, null_mut(), &[]))
}

#[inline]
fn buffer_size(size: Value) -> Result<usize> {
    match number_or::<isize>(errors::INVALID_BUFFER_SIZE, size, "size")? {
        size @ ..=0 => refuse!(INVALID_BUFFER_SIZE, "the size must be positive, not {size}"),
        size => Ok(size as usize),
    }
}

fn create_buffer(
    This(context): This<Context>,
    size: Value,
    flag_list: Value,
    memory: Value,
    properties: Value,
) -> Result<Value> {
    let (size, flags, properties) =
        (buffer_size(size)?, flags(flag_list, "flags")?, wide_properties(properties)?);
    let initial = Initial::new(memory, flags)?;
    let address = initial.address(size)?;
    let staged = flags & MEM_COPY_HOST_PTR != 0
        && context.devices.len() == 1
        && initial.host.as_ref().is_some_and(|host| host.region.is_none())
        && staging::pays(&context.device, flags, size, true, true);
    if !staged {
        return initial
            .create(size, || Mem::buffer(&context, flags, size, address, &properties))
            .map(objects::wrap_mem);
    }
    let mem = Initial { host: None, flags }.create(size, || {
        let mut mem =
            Mem::buffer(&context, flags & !MEM_COPY_HOST_PTR, size, null_mut(), &properties)?;
        mem.flags = flags;
        Ok(mem)
    })?;
    let transfer = Transfer { mem, offset: 0, host: address as usize, size, to_device: true };
    memory::slowly(|| staging::run(&transfer, &context.device))?;
    Ok(objects::wrap_mem(transfer.mem))
}

/// Gives the region and the pointer of a `HostBuffer`.
fn create_pinned(This(context): This<Context>, size: Value) -> Result<RArray> {
    let size = buffer_size(size)?;
    let region = memory::slowly(|| Region::pinned(&context, size))?;
    memory::account(size);
    super::shared_memory::region_and_pointer(region, size)
}

fn create_sub_buffer(this: Value, kind: Value, region: Value, flag_list: Value) -> Result<Value> {
    let (buffer, flags) = (objects::mem(this, MemClass::Buffer)?, flags(flag_list, "flags")?);
    if number::<u32>(kind, "the type")? != BUFFER_CREATE_TYPE_REGION {
        refuse!(INVALID_VALUE, "the type of a sub-buffer is BUFFER_CREATE_TYPE_REGION");
    }
    let [origin, size] = Host::take(region, Access::Read)?.read_as::<[usize; 2]>()?;
    Ok(objects::wrap_mem(Arc::new(memory::quickly(|| buffer.sub_buffer(flags, origin, size))?)))
}

fn create_pipe(
    This(context): This<Context>,
    packet_size: Value,
    packets: Value,
    flag_list: Value,
) -> Result<Value> {
    let size = |value, name| number_or::<u32>(errors::INVALID_PIPE_SIZE, value, name);
    let (packet_size, packets) =
        (size(packet_size, "the packet size")?, size(packets, "the packet count")?);
    let flags = flags(flag_list, "flags")?;
    context.require(Feature::Pipes)?;
    let pipe = Initial { host: None, flags }.create(0, || {
        let made = create!(clCreatePipe(context.raw(), flags, packet_size, packets, null()));
        Mem::inspect(Handle::adopt(
            made.explain(|| format!("{packets} packets of size {packet_size}"))?,
        )?)
    });
    pipe.map(objects::wrap_mem)
}

/// The host memory behind the object is the user's again on return, unless a command still needs it.
fn release(this: Value) -> Result<()> {
    let last_of_backed =
        |mem: &Arc<Mem>| mem.flags & MEM_USE_HOST_PTR != 0 && Arc::strong_count(mem) == 1;
    if !matches!(object::peek(this, last_of_backed), object::Found::Holding(true)) {
        return super::handles::release::<Arc<Mem>>(this);
    }
    in_flight::sweep();
    let backed = in_flight::backed();
    super::handles::release::<Arc<Mem>>(this)?;
    if in_flight::backed() == backed {
        gvl::without(in_flight::await_destruction)?;
        in_flight::sweep();
    }
    Ok(())
}

/// A staged buffer was made without `COPY_HOST_PTR`, but the user asked for it.
fn mem_flags(This(mem): This<Mem>) -> Result<Value> {
    let reported = info::one::<u64>(source!(clGetMemObjectInfo(mem.raw(), MEM_FLAGS)))?;
    enumerated("Mem::Flags", (reported | (mem.flags & MEM_COPY_HOST_PTR)).into())
}

fn set_destructor_callback(this: Value, user_data: Value) -> Result<Value> {
    let (mem, data) = (get::<Mem>(this)?, UserData::new(user_data)?);
    mem.context.platform.require((1, 1), "clSetMemObjectDestructorCallback")?;
    let ticket = callbacks::register(required_block()?, When::Told, move |block, notice, _| {
        data.call(block, &[ffi::pointer(notice.address)?])
    })?;
    call!(clSetMemObjectDestructorCallback(
        mem.raw(),
        Some(callbacks::on_destruction),
        ticket.raw()
    ))?;
    ticket.keep();
    Ok(this)
}
