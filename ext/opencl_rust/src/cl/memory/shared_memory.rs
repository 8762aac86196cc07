//! Allocating shared virtual memory (SVM) and Intel's unified shared memory (USM).

use crate::cl::base::blocking::blocking;
use crate::cl::base::library::{extension, invoke};
use crate::cl::base::{
    Blocking, Explain, ForeignAddress, HasRaw, Info, InfoGetter, Raw, Result, refuse,
};
use crate::cl::memory::{Backing, Region};
use crate::cl::objects::{Context, Device, Feature, Properties};
use crate::tables::constants::{
    CL_DEVICE_SVM_ATOMICS, CL_DEVICE_SVM_CAPABILITIES, CL_DEVICE_SVM_FINE_GRAIN_BUFFER,
    CL_MEM_SVM_ATOMICS, CL_MEM_SVM_FINE_GRAIN_BUFFER,
};
use crate::tables::errors::CL_MEM_OBJECT_ALLOCATION_FAILURE;
use std::ptr::null_mut;
use std::sync::Arc;

/// Flags of `clSVMAlloc` that a device may lack, the capability that each needs, and its name.
const OPTIONAL_SVM: [(u64, u64, &str); 2] = [
    (CL_MEM_SVM_FINE_GRAIN_BUFFER, CL_DEVICE_SVM_FINE_GRAIN_BUFFER, "fine-grained SVM"),
    (CL_MEM_SVM_ATOMICS, CL_DEVICE_SVM_ATOMICS, "SVM atomics"),
];

/// SVM or Intel's USM. The two have equivalent commands under different names.
#[derive(Clone, Copy, PartialEq)]
pub enum SharedMemoryKind {
    Svm,
    Usm,
}

impl SharedMemoryKind {
    pub fn feature(self) -> Feature {
        match self {
            Self::Svm => Feature::Svm,
            Self::Usm => Feature::Usm,
        }
    }
}

/// Refuses SVM with `flags` unless a device of the context has it.
pub fn require_svm(context: &Context, flags: u64) -> Result<()> {
    context.require(Feature::Svm)?;
    for (flag, capability, name) in OPTIONAL_SVM {
        let is_able = |device: &Arc<Device>| {
            device.query_or_zero::<u64>(CL_DEVICE_SVM_CAPABILITIES) & capability != 0
        };
        if flags & flag != 0 && !context.devices.iter().any(is_able) {
            refuse!(CL_MEM_OBJECT_ALLOCATION_FAILURE, "{} has no {name}", context.device.name);
        }
    }
    Ok(())
}

pub fn allocate_svm(
    context: &Arc<Context>,
    flags: u64,
    size: usize,
    alignment: u32,
) -> impl Blocking<Result<Arc<Region>>> {
    blocking(move || {
        context.require(Feature::Svm)?;
        // SAFETY: the context is live, and has SVM.
        let address = unsafe { invoke!(clSVMAlloc(context.raw(), flags, size, alignment)) }?;
        if address.is_null() {
            refuse!(
                CL_MEM_OBJECT_ALLOCATION_FAILURE,
                "clSVMAlloc refused size {size}, flags {flags:#x}, alignment {alignment}; the device \
                 allows 1 to {} bytes",
                context.device.max_allocation
            );
        }
        // SAFETY: the allocation is new, and has this size.
        Ok(unsafe { Region::new(context, address, size, Backing::Svm) })
    })
}

/// Where USM lives.
#[derive(Clone, Copy)]
pub enum UsmPlace<'a> {
    Host,
    Device(Option<&'a Device>),
    Shared(Option<&'a Device>),
}

pub fn allocate_usm(
    context: &Arc<Context>,
    place: UsmPlace,
    properties: &Properties,
    size: usize,
    alignment: u32,
) -> impl Blocking<Result<Arc<Region>>> {
    blocking(move || {
        context.require(Feature::Usm)?;
        let platform = &context.platform;
        let list = properties.as_ptr();
        let raw_or_null =
            |device: Option<&Device>| device.map_or(null_mut(), |device| device.raw());
        // SAFETY: the context and the device are live, and the list is closed.
        let made = unsafe {
            match place {
                UsmPlace::Host => extension!(platform, clHostMemAllocINTEL(
                    context.raw() => Raw, list => *const u64, size => usize, alignment => u32,
                ) creates),
                UsmPlace::Device(device) => extension!(platform, clDeviceMemAllocINTEL(
                    context.raw() => Raw, raw_or_null(device) => Raw, list => *const u64, size => usize,
                    alignment => u32,
                ) creates),
                UsmPlace::Shared(device) => extension!(platform, clSharedMemAllocINTEL(
                    context.raw() => Raw, raw_or_null(device) => Raw, list => *const u64, size => usize,
                    alignment => u32,
                ) creates),
            }
        };
        let address = made.explain(|| format!("size {size}, alignment {alignment}"))?;
        // SAFETY: the allocation is new, and has this size.
        Ok(unsafe { Region::new(context, address, size, Backing::Usm) })
    })
}

/// Takes ownership of shared memory that foreign code has allocated, so that dropping the region frees it.
pub fn adopt(
    context: &Arc<Context>,
    address: ForeignAddress,
    sharing: SharedMemoryKind,
) -> Result<Arc<Region>> {
    context.require(sharing.feature())?;
    let backing = if sharing == SharedMemoryKind::Svm { Backing::Svm } else { Backing::Usm };
    // SAFETY: the caller of `ForeignAddress::new` has vouched for the address.
    Ok(unsafe { Region::new(context, address.raw(), 0, backing) })
}

/// A query about the USM allocation that `address` lies in. The driver only looks the address up.
pub fn usm_info(context: &Context, address: usize, param: u32) -> Result<Info<impl InfoGetter>> {
    context.require(Feature::Usm)?;
    // SAFETY: the context is live, and `Info` passes the size of the memory that it gives.
    Ok(Info::new(param, move |capacity, into, length| unsafe {
        extension!(context.platform, clGetMemAllocInfoINTEL(
            context.raw() => Raw, address => usize, param => u32, capacity => usize, into => Raw,
            length => *mut usize,
        ))
    }))
}
