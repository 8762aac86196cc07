//! The error codes. A row defines `OpenCL::NAME`, and the exception class under both its names.

macro_rules! errors {
    ($($name:ident = $code:expr, $($class:ident)+;)*) => {
        $(pub const $name: i32 = $code;)*
        pub static ALL: &[(i32, &str, &[&str])] =
            &[$(($name, stringify!($name), &[$(stringify!($class)),+])),*];
    };
}

errors! {
    DEVICE_NOT_FOUND = -1, DeviceNotFound;
    DEVICE_NOT_AVAILABLE = -2, DeviceNotAvailable;
    COMPILER_NOT_AVAILABLE = -3, CompilerNotAvailable;
    MEM_OBJECT_ALLOCATION_FAILURE = -4, MemObjectAllocationFailure;
    OUT_OF_RESOURCES = -5, OutOfResources;
    OUT_OF_HOST_MEMORY = -6, OutOfHostMemory;
    PROFILING_INFO_NOT_AVAILABLE = -7, ProfilingInfoNotAvailable;
    MEM_COPY_OVERLAP = -8, MemCopyOverlap;
    IMAGE_FORMAT_MISMATCH = -9, ImageFormatMismatch;
    IMAGE_FORMAT_NOT_SUPPORTED = -10, ImageFormatNotSupported;
    BUILD_PROGRAM_FAILURE = -11, BuildProgramFailure;
    MAP_FAILURE = -12, MapFailure;
    MISALIGNED_SUB_BUFFER_OFFSET = -13, MisalignedSubBufferOffset;
    EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST = -14, ExecStatusErrorForEventsInWaitList;
    COMPILE_PROGRAM_FAILURE = -15, CompileProgramFailure;
    LINKER_NOT_AVAILABLE = -16, LinkerNotAvailable;
    LINK_PROGRAM_FAILURE = -17, LinkProgramFailure;
    DEVICE_PARTITION_FAILED = -18, DevicePartitionFailed;
    KERNEL_ARG_INFO_NOT_AVAILABLE = -19, KernelArgInfoNotAvailable;
    INVALID_VALUE = -30, InvalidValue;
    INVALID_DEVICE_TYPE = -31, InvalidDeviceType;
    INVALID_PLATFORM = -32, InvalidPlatform;
    INVALID_DEVICE = -33, InvalidDevice;
    INVALID_CONTEXT = -34, InvalidContext;
    INVALID_QUEUE_PROPERTIES = -35, InvalidQueueProperties;
    INVALID_COMMAND_QUEUE = -36, InvalidCommandQueue;
    INVALID_HOST_PTR = -37, InvalidHostPtr;
    INVALID_MEM_OBJECT = -38, InvalidMemObject;
    INVALID_IMAGE_FORMAT_DESCRIPTOR = -39, InvalidImageFormatDescriptor;
    INVALID_IMAGE_SIZE = -40, InvalidImageSize;
    INVALID_SAMPLER = -41, InvalidSampler;
    INVALID_BINARY = -42, InvalidBinary;
    INVALID_BUILD_OPTIONS = -43, InvalidBuildOptions;
    INVALID_PROGRAM = -44, InvalidProgram;
    INVALID_PROGRAM_EXECUTABLE = -45, InvalidProgramExecutable;
    INVALID_KERNEL_NAME = -46, InvalidKernelName;
    INVALID_KERNEL_DEFINITION = -47, InvalidKernelDefinition;
    INVALID_KERNEL = -48, InvalidKernel;
    INVALID_ARG_INDEX = -49, InvalidArgIndex;
    INVALID_ARG_VALUE = -50, InvalidArgValue;
    INVALID_ARG_SIZE = -51, InvalidArgSize;
    INVALID_KERNEL_ARGS = -52, InvalidKernelArgs;
    INVALID_WORK_DIMENSION = -53, InvalidWorkDimension;
    INVALID_WORK_GROUP_SIZE = -54, InvalidWorkGroupSize;
    INVALID_WORK_ITEM_SIZE = -55, InvalidWorkItemSize;
    INVALID_GLOBAL_OFFSET = -56, InvalidGlobalOffset InvalidGLOBALOffset;
    INVALID_EVENT_WAIT_LIST = -57, InvalidEventWaitList;
    INVALID_EVENT = -58, InvalidEvent;
    INVALID_OPERATION = -59, InvalidOperation;
    INVALID_GL_OBJECT = -60, InvalidGLObject;
    INVALID_BUFFER_SIZE = -61, InvalidBufferSize;
    INVALID_MIP_LEVEL = -62, InvalidMipLevel;
    INVALID_GLOBAL_WORK_SIZE = -63, InvalidGlobalWorkSize InvalidGLOBALWorkSize;
    INVALID_PROPERTY = -64, InvalidProperty;
    INVALID_IMAGE_DESCRIPTOR = -65, InvalidImageDescriptor;
    INVALID_COMPILER_OPTIONS = -66, InvalidCompilerOptions;
    INVALID_LINKER_OPTIONS = -67, InvalidLinkerOptions;
    INVALID_DEVICE_PARTITION_COUNT = -68, InvalidDevicePartitionCount;
    INVALID_PIPE_SIZE = -69, InvalidPipeSize;
    INVALID_DEVICE_QUEUE = -70, InvalidDeviceQueue;
    INVALID_SPEC_ID = -71, InvalidSpecID;
    MAX_SIZE_RESTRICTION_EXCEEDED = -72, MaxSizeRestrictionExceeded;
    INVALID_GL_SHAREGROUP_REFERENCE_KHR = -1000, InvalidGLSharegroupReferenceKHR;
    PLATFORM_NOT_FOUND_KHR = -1001, PlatformNotFoundKHR;
    INVALID_D3D10_DEVICE_KHR = -1002, InvalidD3D10DeviceKHR;
    INVALID_D3D10_RESOURCE_KHR = -1003, InvalidD3D10ResourceKHR;
    D3D10_RESOURCE_ALREADY_ACQUIRED_KHR = -1004, D3D10ResourceAlreadyAcquiredKHR;
    D3D10_RESOURCE_NOT_ACQUIRED_KHR = -1005, D3D10ResourceNotAcquiredKHR;
    INVALID_D3D11_DEVICE_KHR = -1006, InvalidD3D11DeviceKHR;
    INVALID_D3D11_RESOURCE_KHR = -1007, InvalidD3D11ResourceKHR;
    D3D11_RESOURCE_ALREADY_ACQUIRED_KHR = -1008, D3D11ResourceAlreadyAcquiredKHR;
    D3D11_RESOURCE_NOT_ACQUIRED_KHR = -1009, D3D11ResourceNotAcquiredKHR;
    INVALID_DX9_MEDIA_ADAPTER_KHR = -1010, InvalidDX9MediaAdapterKHR;
    INVALID_DX9_MEDIA_SURFACE_KHR = -1011, InvalidDX9MediaSurfaceKHR;
    DX9_MEDIA_SURFACE_ALREADY_ACQUIRED_KHR = -1012, DX9MediaSurfaceAlreadyAcquiredKHR;
    DX9_MEDIA_SURFACE_NOT_ACQUIRED_KHR = -1013, DX9MediaSurfaceNotAcquiredKHR;
    DEVICE_PARTITION_FAILED_EXT = -1057, DevicePartitionFailedEXT;
    INVALID_PARTITION_COUNT_EXT = -1058, InvalidPartitionCountEXT;
    INVALID_PARTITION_NAME_EXT = -1059, InvalidPartitionNameEXT InvalidPartitionNameExt;
    EGL_RESOURCE_NOT_ACQUIRED_KHR = -1092, EGLResourceNotAcquiredKHR;
    INVALID_EGL_OBJECT_KHR = -1093, InvalidEGLObjectKHR;
    INVALID_ACCELERATOR_INTEL = -1094, InvalidAcceleratorINTEL;
    INVALID_ACCELERATOR_TYPE_INTEL = -1095, InvalidAcceleratorTypeINTEL;
    INVALID_ACCELERATOR_DESCRIPTOR_INTEL = -1096, InvalidAcceleratorDescriptorINTEL;
    ACCELERATOR_TYPE_NOT_SUPPORTED_INTEL = -1097, AcceleratorTypeNotSupportedINTEL;
    INVALID_COMMAND_BUFFER_KHR = -1138, InvalidCommandBufferKHR;
    INVALID_SEMAPHORE_KHR = -1142, InvalidSemaphoreKHR;
}
