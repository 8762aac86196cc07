//! Allocating shared virtual memory (SVM) and Intel's unified shared memory (USM), and the `Region`
//! that stands behind a Ruby pointer into driver memory.

use super::prelude::*;
use crate::cl::region::{Backing, Region};
use crate::vm::object::Found;

pub fn init() -> Result<()> {
    methods!(object::define::<Arc<Region>>("Region")?; "_close" => close / 1);
    methods!(vm::class("Context")?;
        "_svm_region" => svm_alloc / 3,
        "_usm_region" => usm_alloc / 5,
        "_adopt_region" => adopt_region / 2,
    );
    methods!(vm::class("Device")?; "_global_variable" => global_variable / 2);
    Ok(())
}

/// What the Ruby layer makes a pointer from.
pub fn region_and_pointer(region: Arc<Region>, size: usize) -> Result<RArray> {
    let pointer = ffi::sized_pointer(region.address, size)?;
    Ok(tuple([object::wrap(region), pointer]))
}

/// Refuses further commands on the region. With `let_go`, it is freed once its pending ones have ended.
fn close(this: Value, let_go: bool) -> Result<()> {
    if let Found::Holding(()) = object::peek(this, |region: &Arc<Region>| region.revoke())
        && let_go
    {
        crate::runtime::in_flight::sweep();
        object::replace::<Arc<Region>>(this, None);
        memory::settle()?;
    }
    Ok(())
}

fn allocate(
    context: &Arc<Context>,
    size: usize,
    backing: Backing,
    make: impl Fn() -> cl::Result<Raw>,
) -> Result<RArray> {
    let region =
        memory::slowly(|| make().map(|address| Region::new(context, address, backing.clone())))?;
    // A region that was sliced is freed by the collector.
    memory::account(size);
    region_and_pointer(region, size)
}

fn svm_alloc(
    This(context): This<Context>,
    size: Value,
    flag_list: Value,
    alignment: Value,
) -> Result<RArray> {
    let (size, flags) = (number::<usize>(size, "size")?, flags(flag_list, "flags")?);
    let alignment = or_zero(alignment, "alignment")?;
    context.require(Feature::Svm)?;
    for (flag, ability, name) in [
        (MEM_SVM_FINE_GRAIN_BUFFER, DEVICE_SVM_FINE_GRAIN_BUFFER, "fine-grained SVM"),
        (MEM_SVM_ATOMICS, DEVICE_SVM_ATOMICS, "SVM atomics"),
    ] {
        let able =
            |device: &Arc<Device>| device.fact::<u64>(DEVICE_SVM_CAPABILITIES) & ability != 0;
        if flags & flag != 0 && !context.devices.iter().any(able) {
            refuse!(MEM_OBJECT_ALLOCATION_FAILURE, "{} has no {name}", context.device.name);
        }
    }
    allocate(&context, size, Backing::Svm, || {
        match invoke!(clSVMAlloc(context.raw(), flags, size, alignment))? {
            address if address.is_null() => refuse!(
                MEM_OBJECT_ALLOCATION_FAILURE,
                "clSVMAlloc refused size {size}, flags {flags:#x}, alignment {alignment}; the device allows 1 to {} bytes",
                context.device.max_allocation
            ),
            address => Ok(address),
        }
    })
}

/// `place` is `:host`, `:device` or `:shared`.
fn usm_alloc(
    This(context): This<Context>,
    place: magnus::Symbol,
    device: Value,
    size: Value,
    given: Value,
    alignment: Value,
) -> Result<RArray> {
    let (size, alignment) =
        (number::<usize>(size, "size")?, or_zero::<u32>(alignment, "alignment")?);
    let (properties, devices, place) =
        (wide_properties(given)?, devices_of(&context, device)?, place.name()?);
    context.require(Feature::Usm)?;
    let (platform, raw, properties) = (&context.platform, context.raw(), list(&properties));
    let device = devices.first().map_or(null_mut(), |device| device.raw());
    allocate(&context, size, Backing::Usm, || {
        let made = match &*place {
            "host" => extension!(platform, clHostMemAllocINTEL(
                raw => Raw, properties => *const u64, size => usize, alignment => u32,
            ) creates),
            "device" => extension!(platform, clDeviceMemAllocINTEL(
                raw => Raw, device => Raw, properties => *const u64, size => usize, alignment => u32,
            ) creates),
            _ => extension!(platform, clSharedMemAllocINTEL(
                raw => Raw, device => Raw, properties => *const u64, size => usize, alignment => u32,
            ) creates),
        };
        made.explain(|| format!("size {size}, alignment {alignment}"))
    })
}

/// A region for memory that other code allocated. It is freed only if the user asks, through Ruby's
/// table of open regions, which otherwise keeps it for good.
fn adopt_region(This(context): This<Context>, address: usize, usm: bool) -> Result<Value> {
    context.require(if usm { Feature::Usm } else { Feature::Svm })?;
    Ok(object::wrap(Region::new(
        &context,
        address as Raw,
        if usm { Backing::Usm } else { Backing::Svm },
    )))
}

fn global_variable(
    This(device): This<Device>,
    This(program): This<Program>,
    name: Value,
) -> Result<RArray> {
    let (name, mut size, mut address) = (c_string(name, "the variable's name")?, 0, null_mut());
    device.require(Feature::Usm)?;
    program.must_be_idle()?;
    let found = extension!(device.platform, clGetDeviceGlobalVariablePointerINTEL(
        device.raw() => Raw, program.raw() => Raw, name.as_ptr() => *const std::ffi::c_char,
        &raw mut size => *mut usize, &raw mut address => *mut Raw,
    ));
    found.explain(|| format!("variable {name:?}"))?;
    region_and_pointer(
        Region::new(&program.context.clone(), address, Backing::Variable(program)),
        size,
    )
}
