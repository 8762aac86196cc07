//! A device, and the facts about it that are consulted before a call.

use super::handle::{Handle, Kind, Object, Raw, Registry};
use super::info::{self, Plain, source};
use super::{Explain, Platform, Result, signals};
use crate::tables::{constants::*, errors};
use std::sync::Arc;

pub struct Device {
    handle: Handle<Device>,
    pub platform: Arc<Platform>,
    pub name: String,
    pub class: u64,
    pub global_memory: u64,
    pub local_memory: u64,
    pub max_allocation: u64,
    /// Whether the device works in the host's own memory.
    pub unified: bool,
    extensions: String,
}

static DEVICES: Registry<Device> = Registry::new();

/// What a device may lack even though its platform's version has the entry points. Drivers leave
/// those NULL, or make them exit.
#[derive(Clone, Copy)]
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

/// Extensions that a driver may have without listing them, each with a function that shows it. The
/// loader has stubs of its own for the functions of older extensions, so those would show nothing.
const PROVEN_BY_FUNCTION: [(&str, &str); 4] = [
    ("cl_intel_accelerator", "clCreateAcceleratorINTEL"),
    ("cl_intel_unified_shared_memory", "clHostMemAllocINTEL"),
    ("cl_khr_semaphore", "clCreateSemaphoreWithPropertiesKHR"),
    ("cl_khr_terminate_context", "clTerminateContextKHR"),
];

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

impl Kind for Device {
    const INVALID: i32 = errors::INVALID_DEVICE;

    fn retain(raw: Raw) -> Result<()> {
        match counted_by(raw)? {
            Some(platform) if platform.version >= (1, 2) => call!(clRetainDevice(raw)),
            Some(platform) => extension!(platform, clRetainDeviceEXT(raw => Raw)),
            None => Ok(()),
        }
    }

    fn release(raw: Raw) -> Result<()> {
        match counted_by(raw)? {
            Some(platform) if platform.version >= (1, 2) => call!(clReleaseDevice(raw)),
            Some(platform) => extension!(platform, clReleaseDeviceEXT(raw => Raw)),
            None => Ok(()),
        }
    }
}

fn platform_of(device: Raw) -> Result<Arc<Platform>> {
    Platform::find(info::handle(source!(clGetDeviceInfo(device, DEVICE_PLATFORM)))?)
}

/// The device's platform, if it counts references to devices at all.
fn counted_by(device: Raw) -> Result<Option<Arc<Platform>>> {
    let platform = platform_of(device)?;
    let counts = platform.version >= (1, 2)
        || info::text(source!(clGetDeviceInfo(device, DEVICE_EXTENSIONS)))?.contains(FISSION);
    Ok(counts.then_some(platform))
}

const FISSION: &str = "cl_ext_device_fission";

impl Object for Device {
    type Kind = Self;

    fn raw(&self) -> Raw {
        self.handle.raw()
    }

    fn describe(handle: Handle<Self>) -> Result<Arc<Self>> {
        let raw = handle.raw();
        let number = |param| info::one::<u64>(source!(clGetDeviceInfo(raw, param)));
        let text = |param| info::text(source!(clGetDeviceInfo(raw, param)));
        let unified = info::one::<u32>(source!(clGetDeviceInfo(raw, DEVICE_HOST_UNIFIED_MEMORY)));
        let class = number(DEVICE_TYPE)?;
        Ok(DEVICES.add(Self {
            platform: platform_of(raw)?,
            name: text(DEVICE_NAME)?,
            class,
            global_memory: number(DEVICE_GLOBAL_MEM_SIZE)?,
            local_memory: number(DEVICE_LOCAL_MEM_SIZE)?,
            max_allocation: number(DEVICE_MAX_MEM_ALLOC_SIZE)?,
            unified: class & DEVICE_TYPE_CPU != 0 || unified.is_ok_and(|flag| flag != 0),
            extensions: text(DEVICE_EXTENSIONS)?,
            handle,
        }))
    }

    fn known(raw: Raw) -> Option<Arc<Self>> {
        DEVICES.get(raw)
    }
}

impl Device {
    pub fn of(platform: &Platform, class: u64) -> Result<Vec<Arc<Self>>> {
        let ask = |room, into: *mut usize, count| {
            call!(clGetDeviceIDs(platform.raw(), class, room, into.cast(), count))
        };
        let found = signals::preserved(|| info::counted(ask)).explain(|| {
            format!(
                "{} has no usable device of type {class:#x}. A missing kernel driver, or no \
                 permission for its device node, looks like this: run `opencl-rust doctor`",
                platform.name
            )
        });
        Self::find_all(&found?)
    }

    pub fn find_all(addresses: &[usize]) -> Result<Vec<Arc<Self>>> {
        addresses.iter().map(|address| Self::find(*address as Raw)).collect()
    }

    /// A query's answer, or zero where the driver does not know the query.
    pub fn fact<T: Plain>(&self, param: u32) -> T {
        info::one(source!(clGetDeviceInfo(self.raw(), param))).unwrap_or_default()
    }

    /// Whether this is `other`, or was split from it.
    pub fn is_part_of(&self, other: &Self) -> bool {
        let parent = || {
            self.fact::<usize>(if self.platform.version >= (1, 2) {
                DEVICE_PARENT_DEVICE
            } else {
                DEVICE_PARENT_DEVICE_EXT
            })
        };
        self.raw() == other.raw()
            || Self::find(parent() as Raw).is_ok_and(|parent| parent.is_part_of(other))
    }

    pub fn is_cpu(&self) -> bool {
        self.class & DEVICE_TYPE_CPU != 0
    }

    pub fn has(&self, feature: Feature) -> bool {
        let since = |version| self.platform.version >= version;
        match feature {
            Feature::DeviceQueues => {
                since((2, 0)) && self.fact::<u32>(DEVICE_MAX_ON_DEVICE_QUEUES) > 0
            }
            Feature::Doubles => {
                self.has_extension("cl_khr_fp64") || self.fact::<u64>(DEVICE_DOUBLE_FP_CONFIG) != 0
            }
            Feature::Il => {
                let languages =
                    || info::bytes(source!(clGetDeviceInfo(self.raw(), DEVICE_IL_VERSION)));
                since((2, 1)) && languages().is_ok_and(|names| !names.is_empty())
            }
            Feature::Images => self.fact::<u32>(DEVICE_IMAGE_SUPPORT) != 0,
            Feature::NativeKernels => {
                self.fact::<u64>(DEVICE_EXECUTION_CAPABILITIES) & EXEC_NATIVE_KERNEL != 0
            }
            Feature::Pipes => since((2, 0)) && self.fact::<u32>(DEVICE_MAX_PIPE_ARGS) > 0,
            Feature::SubGroups => since((2, 1)) && self.fact::<u32>(DEVICE_MAX_NUM_SUB_GROUPS) > 0,
            Feature::Svm => since((2, 0)) && self.fact::<u64>(DEVICE_SVM_CAPABILITIES) != 0,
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
        super::library::open()?;
        if !self.has(feature) {
            refuse!(INVALID_OPERATION, "{} does not support {}", self.name, feature.name());
        }
        Ok(())
    }

    /// Splits the device. `properties` ends in 0; `ext` picks `cl_ext_device_fission` over the core.
    pub fn partition(&self, properties: &[isize], ext: bool) -> Result<Vec<Arc<Self>>> {
        let wide: Vec<i64> = properties.iter().map(|word| *word as i64).collect();
        if ext {
            self.require(Feature::Extension(FISSION))?;
        } else {
            self.platform.require((1, 2), "clCreateSubDevices")?;
            if self.fact::<u32>(DEVICE_PARTITION_MAX_SUB_DEVICES) == 0 {
                refuse!(INVALID_VALUE, "{} cannot be split into sub-devices", self.name);
            }
        }
        let made = info::counted(|room, into: *mut usize, count| match ext {
            false => {
                call!(clCreateSubDevices(self.raw(), properties.as_ptr(), room, into.cast(), count))
            }
            true => extension!(self.platform, clCreateSubDevicesEXT(
                self.raw() => Raw, wide.as_ptr() => *const i64, room => u32, into => *mut usize,
                count => *mut u32,
            )),
        });
        let made = made.explain(|| format!("splitting {} by {properties:?}", self.name))?;
        let handles: Vec<_> =
            made.into_iter().map(|address| Handle::adopt(address as Raw)).collect();
        handles.into_iter().map(|handle| Self::describe(handle?)).collect()
    }
}
