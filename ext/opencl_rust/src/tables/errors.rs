//! The error codes. A row defines `OpenCL::NAME`, and the exception class under each of its names.

use crate::tables::constants::{NamedConstant, constant};

pub struct ErrorCode {
    pub constant: NamedConstant,
    /// The exception class's other names under `OpenCL::Error`, besides the constant's name.
    pub class_names: &'static [&'static str],
}

/// Re-exports the error codes of each listed module, and collects them in `ALL`.
macro_rules! errors {
    ($($($module:ident)::+ { $($name:ident => $($class:ident)+;)* })*) => {
        $(pub use $($module)::+::{$($name),*};)*
        pub static ALL: &[ErrorCode] = &[$($(ErrorCode {
            constant: constant!($name),
            class_names: &[$(stringify!($class)),+],
        },)*)*];
    };
}

/// The Khronos registry (`cl.xml`) has these codes, and the opencl3 and cl3 crates do not.
mod registry {
    pub const CL_INVALID_VA_API_MEDIA_ADAPTER_INTEL: i32 = -1098;
    pub const CL_INVALID_VA_API_MEDIA_SURFACE_INTEL: i32 = -1099;
    pub const CL_VA_API_MEDIA_SURFACE_ALREADY_ACQUIRED_INTEL: i32 = -1100;
    pub const CL_VA_API_MEDIA_SURFACE_NOT_ACQUIRED_INTEL: i32 = -1101;
    pub const CL_PIPE_FULL_INTEL: i32 = -1106;
    pub const CL_PIPE_EMPTY_INTEL: i32 = -1107;
}

errors! {
    opencl3::error_codes {
        CL_DEVICE_NOT_FOUND => DeviceNotFound;
        CL_DEVICE_NOT_AVAILABLE => DeviceNotAvailable;
        CL_COMPILER_NOT_AVAILABLE => CompilerNotAvailable;
        CL_MEM_OBJECT_ALLOCATION_FAILURE => MemObjectAllocationFailure;
        CL_OUT_OF_RESOURCES => OutOfResources;
        CL_OUT_OF_HOST_MEMORY => OutOfHostMemory;
        CL_PROFILING_INFO_NOT_AVAILABLE => ProfilingInfoNotAvailable;
        CL_MEM_COPY_OVERLAP => MemCopyOverlap;
        CL_IMAGE_FORMAT_MISMATCH => ImageFormatMismatch;
        CL_IMAGE_FORMAT_NOT_SUPPORTED => ImageFormatNotSupported;
        CL_BUILD_PROGRAM_FAILURE => BuildProgramFailure;
        CL_MAP_FAILURE => MapFailure;
        CL_MISALIGNED_SUB_BUFFER_OFFSET => MisalignedSubBufferOffset;
        CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST => ExecStatusErrorForEventsInWaitList;
        CL_COMPILE_PROGRAM_FAILURE => CompileProgramFailure;
        CL_LINKER_NOT_AVAILABLE => LinkerNotAvailable;
        CL_LINK_PROGRAM_FAILURE => LinkProgramFailure;
        CL_DEVICE_PARTITION_FAILED => DevicePartitionFailed;
        CL_KERNEL_ARG_INFO_NOT_AVAILABLE => KernelArgInfoNotAvailable;
        CL_INVALID_VALUE => InvalidValue;
        CL_INVALID_DEVICE_TYPE => InvalidDeviceType;
        CL_INVALID_PLATFORM => InvalidPlatform;
        CL_INVALID_DEVICE => InvalidDevice;
        CL_INVALID_CONTEXT => InvalidContext;
        CL_INVALID_QUEUE_PROPERTIES => InvalidQueueProperties;
        CL_INVALID_COMMAND_QUEUE => InvalidCommandQueue;
        CL_INVALID_HOST_PTR => InvalidHostPtr;
        CL_INVALID_MEM_OBJECT => InvalidMemObject;
        CL_INVALID_IMAGE_FORMAT_DESCRIPTOR => InvalidImageFormatDescriptor;
        CL_INVALID_IMAGE_SIZE => InvalidImageSize;
        CL_INVALID_SAMPLER => InvalidSampler;
        CL_INVALID_BINARY => InvalidBinary;
        CL_INVALID_BUILD_OPTIONS => InvalidBuildOptions;
        CL_INVALID_PROGRAM => InvalidProgram;
        CL_INVALID_PROGRAM_EXECUTABLE => InvalidProgramExecutable;
        CL_INVALID_KERNEL_NAME => InvalidKernelName;
        CL_INVALID_KERNEL_DEFINITION => InvalidKernelDefinition;
        CL_INVALID_KERNEL => InvalidKernel;
        CL_INVALID_ARG_INDEX => InvalidArgIndex;
        CL_INVALID_ARG_VALUE => InvalidArgValue;
        CL_INVALID_ARG_SIZE => InvalidArgSize;
        CL_INVALID_KERNEL_ARGS => InvalidKernelArgs;
        CL_INVALID_WORK_DIMENSION => InvalidWorkDimension;
        CL_INVALID_WORK_GROUP_SIZE => InvalidWorkGroupSize;
        CL_INVALID_WORK_ITEM_SIZE => InvalidWorkItemSize;
        CL_INVALID_GLOBAL_OFFSET => InvalidGlobalOffset InvalidGLOBALOffset;
        CL_INVALID_EVENT_WAIT_LIST => InvalidEventWaitList;
        CL_INVALID_EVENT => InvalidEvent;
        CL_INVALID_OPERATION => InvalidOperation;
        CL_INVALID_GL_OBJECT => InvalidGLObject;
        CL_INVALID_BUFFER_SIZE => InvalidBufferSize;
        CL_INVALID_MIP_LEVEL => InvalidMipLevel;
        CL_INVALID_GLOBAL_WORK_SIZE => InvalidGlobalWorkSize InvalidGLOBALWorkSize;
        CL_INVALID_PROPERTY => InvalidProperty;
        CL_INVALID_IMAGE_DESCRIPTOR => InvalidImageDescriptor;
        CL_INVALID_COMPILER_OPTIONS => InvalidCompilerOptions;
        CL_INVALID_LINKER_OPTIONS => InvalidLinkerOptions;
        CL_INVALID_DEVICE_PARTITION_COUNT => InvalidDevicePartitionCount;
        CL_INVALID_PIPE_SIZE => InvalidPipeSize;
        CL_INVALID_DEVICE_QUEUE => InvalidDeviceQueue;
        CL_INVALID_SPEC_ID => InvalidSpecID;
        CL_MAX_SIZE_RESTRICTION_EXCEEDED => MaxSizeRestrictionExceeded;
        CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR => InvalidGLSharegroupReferenceKHR;
        CL_PLATFORM_NOT_FOUND_KHR => PlatformNotFoundKHR;
        CL_INVALID_D3D11_DEVICE_KHR => InvalidD3D11DeviceKHR;
        CL_INVALID_D3D11_RESOURCE_KHR => InvalidD3D11ResourceKHR;
        CL_D3D11_RESOURCE_ALREADY_ACQUIRED_KHR => D3D11ResourceAlreadyAcquiredKHR;
        CL_D3D11_RESOURCE_NOT_ACQUIRED_KHR => D3D11ResourceNotAcquiredKHR;
        CL_INVALID_DX9_MEDIA_ADAPTER_KHR => InvalidDX9MediaAdapterKHR;
        CL_INVALID_DX9_MEDIA_SURFACE_KHR => InvalidDX9MediaSurfaceKHR;
        CL_DX9_MEDIA_SURFACE_ALREADY_ACQUIRED_KHR => DX9MediaSurfaceAlreadyAcquiredKHR;
        CL_DX9_MEDIA_SURFACE_NOT_ACQUIRED_KHR => DX9MediaSurfaceNotAcquiredKHR;
        CL_DEVICE_PARTITION_FAILED_EXT => DevicePartitionFailedEXT;
        CL_INVALID_PARTITION_COUNT_EXT => InvalidPartitionCountEXT;
        CL_INVALID_PARTITION_NAME_EXT => InvalidPartitionNameEXT InvalidPartitionNameExt;
        CL_EGL_RESOURCE_NOT_ACQUIRED_KHR => EGLResourceNotAcquiredKHR;
        CL_INVALID_EGL_OBJECT_KHR => InvalidEGLObjectKHR;
        CL_INVALID_ACCELERATOR_INTEL => InvalidAcceleratorINTEL;
        CL_INVALID_ACCELERATOR_TYPE_INTEL => InvalidAcceleratorTypeINTEL;
        CL_INVALID_ACCELERATOR_DESCRIPTOR_INTEL => InvalidAcceleratorDescriptorINTEL;
        CL_ACCELERATOR_TYPE_NOT_SUPPORTED_INTEL => AcceleratorTypeNotSupportedINTEL;
        CL_INVALID_COMMAND_BUFFER_KHR => InvalidCommandBufferKHR;
        CL_INVALID_SEMAPHORE_KHR => InvalidSemaphoreKHR;
    }
    cl3::ext {
        CL_COMMAND_TERMINATED_ITSELF_WITH_FAILURE_ARM => CommandTerminatedItselfWithFailureARM;
        CL_CONTEXT_TERMINATED_KHR => ContextTerminatedKHR;
        CL_CANCELLED_IMG => CancelledIMG;
        CL_PAGE_FAULT_IMG => PageFaultIMG;
        CL_SAFETY_FAULT_IMG => SafetyFaultIMG;
        CL_GENERAL_FAULT_IMG => GeneralFaultIMG;
        CL_ECC_UNRECOVERED_IMG => ECCUnrecoveredIMG;
        CL_INVALID_SYNC_POINT_WAIT_LIST_KHR => InvalidSyncPointWaitListKHR;
        CL_INCOMPATIBLE_COMMAND_QUEUE_KHR => IncompatibleCommandQueueKHR;
        CL_INVALID_MUTABLE_COMMAND_KHR => InvalidMutableCommandKHR;
    }
    registry {
        CL_INVALID_VA_API_MEDIA_ADAPTER_INTEL => InvalidVAAPIMediaAdapterINTEL;
        CL_INVALID_VA_API_MEDIA_SURFACE_INTEL => InvalidVAAPIMediaSurfaceINTEL;
        CL_VA_API_MEDIA_SURFACE_ALREADY_ACQUIRED_INTEL => VAAPIMediaSurfaceAlreadyAcquiredINTEL;
        CL_VA_API_MEDIA_SURFACE_NOT_ACQUIRED_INTEL => VAAPIMediaSurfaceNotAcquiredINTEL;
        CL_PIPE_FULL_INTEL => PipeFullINTEL;
        CL_PIPE_EMPTY_INTEL => PipeEmptyINTEL;
    }
    cl3::d3d10 {
        CL_INVALID_D3D10_DEVICE_KHR => InvalidD3D10DeviceKHR;
        CL_INVALID_D3D10_RESOURCE_KHR => InvalidD3D10ResourceKHR;
        CL_D3D10_RESOURCE_ALREADY_ACQUIRED_KHR => D3D10ResourceAlreadyAcquiredKHR;
        CL_D3D10_RESOURCE_NOT_ACQUIRED_KHR => D3D10ResourceNotAcquiredKHR;
    }
}
