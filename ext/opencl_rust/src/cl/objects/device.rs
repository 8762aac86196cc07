//! `cl_device_id`: cached properties, checks for optional features, sub-devices and timers.

use crate::cl::base::blocking::blocking;
use crate::cl::base::info::{self, ask};
use crate::cl::base::library::{self, call, checked, extension};
use crate::cl::base::{
    Blocking, Explain, Handle, HandleKind, HasRaw, Info, InfoGetter, Object, Raw, Registry, Result,
    handle, refuse,
};
use crate::cl::objects::{Platform, platform};
use crate::tables::constants::{
    CL_DEVICE_DOUBLE_FP_CONFIG, CL_DEVICE_EXECUTION_CAPABILITIES, CL_DEVICE_EXTENSIONS,
    CL_DEVICE_GLOBAL_MEM_SIZE, CL_DEVICE_HOST_UNIFIED_MEMORY, CL_DEVICE_IL_VERSION,
    CL_DEVICE_IMAGE_SUPPORT, CL_DEVICE_LOCAL_MEM_SIZE, CL_DEVICE_MAX_MEM_ALLOC_SIZE,
    CL_DEVICE_MAX_NUM_SUB_GROUPS, CL_DEVICE_MAX_ON_DEVICE_QUEUES, CL_DEVICE_MAX_PIPE_ARGS,
    CL_DEVICE_NAME, CL_DEVICE_PARENT_DEVICE, CL_DEVICE_PARENT_DEVICE_EXT,
    CL_DEVICE_PARTITION_MAX_SUB_DEVICES, CL_DEVICE_PLATFORM, CL_DEVICE_SVM_CAPABILITIES,
    CL_DEVICE_TYPE, CL_DEVICE_TYPE_CPU, CL_EXEC_NATIVE_KERNEL, CL_PLATFORM_HOST_TIMER_RESOLUTION,
};
use crate::tables::errors::{CL_INVALID_DEVICE, CL_INVALID_OPERATION, CL_INVALID_VALUE};
use std::mem::ManuallyDrop;
use std::sync::Arc;
use zerocopy::FromBytes;

const FISSION: &str = "cl_ext_device_fission";

/// Extensions that a driver may have without listing them, each with a function whose presence proves support. Older
/// extensions cannot be detected this way, because the loader has its own stubs for their functions.
const PROVEN_BY_FUNCTION: [(&str, &str); 4] = [
    ("cl_intel_accelerator", "clCreateAcceleratorINTEL"),
    ("cl_intel_unified_shared_memory", "clHostMemAllocINTEL"),
    ("cl_khr_semaphore", "clCreateSemaphoreWithPropertiesKHR"),
    ("cl_khr_terminate_context", "clTerminateContextKHR"),
];

pub struct Device {
    handle: Handle<Device>,
    pub platform: Arc<Platform>,
    pub name: String,
    /// The `CL_DEVICE_TYPE_*` bits.
    pub device_type: u64,
    pub global_memory: u64,
    pub local_memory: u64,
    pub max_allocation: u64,
    /// Whether the device shares the host's memory, as CPUs and integrated GPUs do.
    pub unified: bool,
    extensions: String,
}

static DEVICES: Registry<Device> = Registry::new();

/// An optional feature, which a device may lack even though its platform's version has the entry points. Drivers leave
/// such entry points NULL, or make them exit the process.
#[derive(Clone, Copy, PartialEq)]
pub enum Feature {
    DeviceQueues,
    Doubles,
    Il,
    Images,
    NativeKernels,
    Pipes,
    SubGroups,
    Svm,
    Usm,
    Extension(&'static str),
}

impl Feature {
    pub fn name(self) -> &'static str {
        match self {
            Self::DeviceQueues => "on-device queues",
            Self::Doubles => "doubles (cl_khr_fp64)",
            Self::Il => "intermediate languages (SPIR-V)",
            Self::Images => "images",
            Self::NativeKernels => "native kernels",
            Self::Pipes => "pipes",
            Self::SubGroups => "sub-groups",
            Self::Svm => "shared virtual memory (SVM)",
            Self::Usm => "cl_intel_unified_shared_memory",
            Self::Extension(name) => name,
        }
    }
}

/// Which function to call where both core OpenCL and an older extension have one.
#[derive(Clone, Copy, PartialEq)]
pub enum ApiVariant {
    Core,
    Extension,
}

impl HandleKind for Device {
    const INVALID: i32 = CL_INVALID_DEVICE;

    unsafe fn retain(raw: Raw) -> Result<()> {
        // SAFETY: the device is live, and its platform has the function that is chosen.
        unsafe {
            match counting_platform(raw)? {
                Some(platform) if platform.version < (1, 2) => {
                    extension!(platform, clRetainDeviceEXT(raw => Raw))
                }
                Some(_) => checked!(clRetainDevice, opencl3::device::retain_device(raw)),
                None => Ok(()),
            }
        }
    }

    unsafe fn release(raw: Raw) -> Result<()> {
        // SAFETY: the caller owns a reference, and the platform has the function that is chosen.
        unsafe {
            match counting_platform(raw)? {
                Some(platform) if platform.version < (1, 2) => {
                    extension!(platform, clReleaseDeviceEXT(raw => Raw))
                }
                Some(_) => checked!(clReleaseDevice, opencl3::device::release_device(raw)),
                None => Ok(()),
            }
        }
    }
}

/// Returns the device's platform if it reference-counts devices, which takes OpenCL 1.2 or the fission extension.
///
/// # Safety
/// `device` is live.
unsafe fn counting_platform(device: Raw) -> Result<Option<Arc<Platform>>> {
    // SAFETY: the handle is only borrowed, and never dropped.
    let device = ManuallyDrop::new(unsafe { Handle::<Device>::adopt(device) }?);
    let platform = device.platform()?;
    let counts =
        platform.version >= (1, 2) || device.info(CL_DEVICE_EXTENSIONS).text()?.contains(FISSION);
    Ok(counts.then_some(platform))
}

impl Handle<Device> {
    #[inline]
    pub fn info(&self, param: u32) -> Info<impl InfoGetter> {
        // SAFETY: the handle is live, and `Info` passes the size of the memory that it gives.
        unsafe { ask!(clGetDeviceInfo(self.raw()); param) }
    }

    fn platform(&self) -> Result<Arc<Platform>> {
        // SAFETY: this query gives a platform.
        unsafe { self.info(CL_DEVICE_PLATFORM).object() }
    }
}

impl Object for Device {
    type Kind = Self;

    fn handle(&self) -> &Handle<Self> {
        &self.handle
    }

    fn describe(handle: Handle<Self>) -> Result<Arc<Self>> {
        let unified = handle.info(CL_DEVICE_HOST_UNIFIED_MEMORY).one::<u32>();
        let device_type: u64 = handle.info(CL_DEVICE_TYPE).one()?;
        let name = handle.info(CL_DEVICE_NAME).text()?;
        let global_memory = handle.info(CL_DEVICE_GLOBAL_MEM_SIZE).one()?;
        let local_memory = handle.info(CL_DEVICE_LOCAL_MEM_SIZE).one()?;
        let max_allocation = handle.info(CL_DEVICE_MAX_MEM_ALLOC_SIZE).one()?;
        let extensions = handle.info(CL_DEVICE_EXTENSIONS).text()?;
        Ok(DEVICES.add(Self {
            platform: handle.platform()?,
            name,
            device_type,
            global_memory,
            local_memory,
            max_allocation,
            unified: device_type & CL_DEVICE_TYPE_CPU != 0 || unified.is_ok_and(|flag| flag != 0),
            extensions,
            handle,
        }))
    }

    fn known(address: usize) -> Option<Arc<Self>> {
        DEVICES.get(address)
    }
}

impl Device {
    /// Lists the platform's devices whose type is among the bits of `device_type`.
    pub fn of(platform: &Platform, device_type: u64) -> impl Blocking<Result<Vec<Arc<Self>>>> {
        blocking(move || platform::with_startup_lock(|| Self::list(platform, device_type)))
    }

    fn list(platform: &Platform, device_type: u64) -> Result<Vec<Arc<Self>>> {
        // SAFETY: the platform is live, and `query_list` passes the length of the list that it gives.
        let ask = |capacity, into: *mut usize, count| unsafe {
            call!(clGetDeviceIDs(platform.raw(), device_type, capacity, into.cast(), count))
        };
        let found = info::query_list(ask).explain(|| {
            format!(
                "{} has no usable device of type {device_type:#x}. A missing kernel driver, or no \
                 permission for its device node, looks like this: run `opencl-rust doctor`",
                platform.name
            )
        })?;
        // SAFETY: the platform has just listed these devices.
        found.into_iter().map(|address| unsafe { handle::find(address) }).collect()
    }

    /// Runs a `clGetDeviceInfo` query. Returns zero if the driver does not know the query.
    pub fn query_or_zero<T: FromBytes>(&self, param: u32) -> T {
        self.handle.info(param).one().unwrap_or_else(|_| T::new_zeroed())
    }

    /// Whether this device is `other`, or a sub-device of it at any depth.
    pub fn is_part_of(&self, other: &Self) -> bool {
        if self.address() == other.address() {
            return true;
        }
        let query = if self.platform.version >= (1, 2) {
            CL_DEVICE_PARENT_DEVICE
        } else {
            CL_DEVICE_PARENT_DEVICE_EXT
        };
        // SAFETY: both queries give a device, or NULL.
        let parent = unsafe { self.handle.info(query).object::<Self>() };
        parent.is_ok_and(|parent| parent.is_part_of(other))
    }

    pub fn is_cpu(&self) -> bool {
        self.device_type & CL_DEVICE_TYPE_CPU != 0
    }

    pub fn has(&self, feature: Feature) -> bool {
        let since = |version| self.platform.version >= version;
        match feature {
            Feature::DeviceQueues => {
                since((2, 0)) && self.query_or_zero::<u32>(CL_DEVICE_MAX_ON_DEVICE_QUEUES) > 0
            }
            Feature::Doubles => {
                self.has_extension("cl_khr_fp64")
                    || self.query_or_zero::<u64>(CL_DEVICE_DOUBLE_FP_CONFIG) != 0
            }
            Feature::Il => {
                since((2, 1))
                    && self
                        .handle
                        .info(CL_DEVICE_IL_VERSION)
                        .c_string()
                        .is_ok_and(|names| !names.is_empty())
            }
            Feature::Images => self.query_or_zero::<u32>(CL_DEVICE_IMAGE_SUPPORT) != 0,
            Feature::NativeKernels => {
                self.query_or_zero::<u64>(CL_DEVICE_EXECUTION_CAPABILITIES) & CL_EXEC_NATIVE_KERNEL
                    != 0
            }
            Feature::Pipes => {
                since((2, 0)) && self.query_or_zero::<u32>(CL_DEVICE_MAX_PIPE_ARGS) > 0
            }
            Feature::SubGroups => {
                since((2, 1)) && self.query_or_zero::<u32>(CL_DEVICE_MAX_NUM_SUB_GROUPS) > 0
            }
            Feature::Svm => {
                since((2, 0)) && self.query_or_zero::<u64>(CL_DEVICE_SVM_CAPABILITIES) != 0
            }
            Feature::Usm => {
                self.has_extension(feature.name())
                    || self.has_extension("cl_intel_unified_shared_memory_preview")
            }
            Feature::Extension(name) => self.has_extension(name),
        }
    }

    pub fn has_extension(&self, extension: &str) -> bool {
        let is_proven = |(name, function): &(&str, &'static str)| {
            *name == extension && self.platform.function(function).is_ok()
        };
        self.extensions.split(' ').any(|name| name == extension)
            || self.platform.lists(extension)
            || PROVEN_BY_FUNCTION.iter().any(is_proven)
    }

    pub fn require(&self, feature: Feature) -> Result<()> {
        library::open()?;
        if !self.has(feature) {
            refuse!(CL_INVALID_OPERATION, "{} does not support {}", self.name, feature.name());
        }
        Ok(())
    }

    /// Splits the device into sub-devices. `properties` must be zero-terminated.
    pub fn partition(&self, properties: &[isize], dialect: ApiVariant) -> Result<Vec<Arc<Self>>> {
        if dialect == ApiVariant::Extension {
            self.require(Feature::Extension(FISSION))?;
        } else {
            self.platform.require((1, 2), "clCreateSubDevices")?;
            if self.query_or_zero::<u32>(CL_DEVICE_PARTITION_MAX_SUB_DEVICES) == 0 {
                refuse!(CL_INVALID_VALUE, "{} cannot be split into sub-devices", self.name);
            }
        }
        if !properties.ends_with(&[0]) {
            refuse!(CL_INVALID_VALUE, "the partition's properties do not end in 0");
        }
        let wide: Vec<i64> = properties.iter().map(|word| *word as i64).collect();
        // SAFETY: the device is live and has the function, the list is closed, and new devices are ours.
        let made = unsafe {
            info::create_list(|capacity, into, count| match dialect {
                ApiVariant::Core => {
                    call!(clCreateSubDevices(
                        self.raw(),
                        properties.as_ptr(),
                        capacity,
                        into,
                        count
                    ))
                }
                ApiVariant::Extension => extension!(self.platform, clCreateSubDevicesEXT(
                    self.raw() => Raw, wide.as_ptr() => *const i64, capacity => u32, into => *mut Raw,
                    count => *mut u32,
                )),
            })
        };
        let made = made.explain(|| format!("splitting {} by {properties:?}", self.name))?;
        made.into_iter().map(Self::describe).collect()
    }

    fn require_timers(&self) -> Result<()> {
        let platform = &self.platform;
        platform.require((2, 1), "the host timer")?;
        if platform.handle().info(CL_PLATFORM_HOST_TIMER_RESOLUTION).one::<u64>()? == 0 {
            refuse!(CL_INVALID_OPERATION, "{} does not support the host timer", platform.name);
        }
        Ok(())
    }

    /// The device's clock and the host's, read together.
    pub fn device_and_host_timer(&self) -> Result<[u64; 2]> {
        self.require_timers()?;
        // SAFETY: the device is live, and has the function.
        unsafe {
            checked!(
                clGetDeviceAndHostTimer,
                opencl3::device::get_device_and_host_timer(self.raw())
            )
        }
    }

    pub fn host_timer(&self) -> Result<u64> {
        self.require_timers()?;
        // SAFETY: the device is live, and has the function.
        unsafe { checked!(clGetHostTimer, opencl3::device::get_host_timer(self.raw())) }
    }
}
