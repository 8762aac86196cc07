//! Allocating shared virtual memory (SVM) and Intel's unified shared memory (USM), and the `Region`
//! that stands behind a Ruby pointer into driver memory.

use crate::api::convert::{self, bit_flags, c_string, devices_of, number, number_or_zero};
use crate::cl;
use crate::cl::base::{Blocking, ForeignAddress};
use crate::cl::memory::{Region, SharedMemoryKind, UsmPlace, shared_memory};
use crate::cl::objects::{Context, Device};
use crate::cl::program::{Program, variable};
use crate::runtime::objects::get;
use crate::runtime::{This, host, in_flight, memory};
use crate::vm::base::id;
use crate::vm::{self, PayloadLookup, Result, methods, natives, object};
use magnus::prelude::*;
use magnus::{RArray, Value};
use std::sync::Arc;

pub fn init() -> Result<()> {
    methods!(object::define::<Arc<Region>>("Region")?; "_close" => close / 1);
    methods!(vm::class("Context")?;
        "_svm_alloc" => svm_alloc / 3,
        "_host_mem_alloc_intel" => host_mem_alloc_intel / 3,
        "_device_mem_alloc_intel" => device_mem_alloc_intel / 4,
        "_shared_mem_alloc_intel" => shared_mem_alloc_intel / 4,
    );
    methods!(vm::class("Device")?; "_get_global_variable_pointer_intel" => get_global_variable_pointer_intel / 2);
    natives!("adopt_region" => adopt_region / 3);
    Ok(())
}

/// Refuses further commands on the region. With `frees_memory`, the memory is freed as soon as the region's pending
/// commands have ended.
fn close(this: Value, frees_memory: bool) -> Result<()> {
    let found = object::peek(this, |region: &Arc<Region>| region.revoke());
    if frees_memory && matches!(found, PayloadLookup::Holding(())) {
        in_flight::sweep();
        object::replace::<Arc<Region>>(this, None);
        memory::settle()?;
    }
    Ok(())
}

/// Allocates shared memory by `call`. Returns a pointer of the Ruby `class`, which stays valid until the user frees it.
fn allocate(
    context: Value,
    class: &str,
    call: &impl Blocking<cl::Result<Arc<Region>>>,
) -> Result<Value> {
    let region = memory::retrying_without_gvl(call)?;
    // The size is reported to Ruby's garbage collector, which frees a closed region that has several pointers into it.
    memory::account(region.size);
    context.funcall(id!("_share"), (vm::class(class)?, host::region_and_pointer(region)?))
}

/// `svm_alloc(size, flags:, alignment:)`
fn svm_alloc(this: Value, size: Value, flags: Value, alignment: Value) -> Result<Value> {
    let context = get::<Context>(this)?;
    let size = number(size, "size")?;
    let flags = bit_flags(flags, "flags")?;
    let alignment = number_or_zero(alignment, "alignment")?;
    shared_memory::require_svm(&context, flags)?;
    allocate(this, "SVMPointer", &shared_memory::allocate_svm(&context, flags, size, alignment))
}

fn allocate_usm(
    this: Value,
    place: UsmPlace,
    size: Value,
    properties: Value,
    alignment: Value,
) -> Result<Value> {
    let context = get::<Context>(this)?;
    let size = number(size, "size")?;
    let alignment = number_or_zero(alignment, "alignment")?;
    let properties = convert::properties(properties)?;
    allocate(
        this,
        "USMPointer",
        &shared_memory::allocate_usm(&context, place, &properties, size, alignment),
    )
}

/// Reads a device that must belong to the context, or nil.
fn optional_device(context: Value, device: Value) -> Result<Option<Arc<Device>>> {
    Ok(devices_of(&*get(context)?, device)?.into_iter().next())
}

/// `host_mem_alloc_intel(size, properties:, alignment:)`
fn host_mem_alloc_intel(
    this: Value,
    size: Value,
    properties: Value,
    alignment: Value,
) -> Result<Value> {
    allocate_usm(this, UsmPlace::Host, size, properties, alignment)
}

/// `device_mem_alloc_intel(device, size, properties:, alignment:)`
fn device_mem_alloc_intel(
    this: Value,
    device: Value,
    size: Value,
    properties: Value,
    alignment: Value,
) -> Result<Value> {
    let device = optional_device(this, device)?;
    allocate_usm(this, UsmPlace::Device(device.as_deref()), size, properties, alignment)
}

/// `shared_mem_alloc_intel(device, size, properties:, alignment:)`
fn shared_mem_alloc_intel(
    this: Value,
    device: Value,
    size: Value,
    properties: Value,
    alignment: Value,
) -> Result<Value> {
    let device = optional_device(this, device)?;
    allocate_usm(this, UsmPlace::Shared(device.as_deref()), size, properties, alignment)
}

/// Makes a Region for shared memory that other code has allocated. The Ruby layer keeps it in its table of open
/// regions, so the memory is freed only if the user asks for that.
fn adopt_region(
    This(context): This<Context>,
    address: ForeignAddress,
    is_usm: bool,
) -> Result<Value> {
    let sharing = if is_usm { SharedMemoryKind::Usm } else { SharedMemoryKind::Svm };
    Ok(object::wrap(shared_memory::adopt(&context, address, sharing)?))
}

/// Returns the Region and the pointer for a global variable of a program.
fn get_global_variable_pointer_intel(
    This(device): This<Device>,
    This(program): This<Program>,
    name: Value,
) -> Result<RArray> {
    let name = c_string(name, "the variable's name")?;
    host::region_and_pointer(variable::global_variable(&device, &program, &name)?)
}
