# frozen_string_literal: true

module OpenCL
  # The C signatures of the raw functions: the result, then the parameters. `waits` is a wait list and an event.
  module Raw
    CORE = {
      clBuildProgram: "i32 Program u32 ptr ptr on_build ptr",
      clCloneKernel: "Kernel Kernel ptr",
      clCompileProgram: "i32 Program u32 ptr ptr u32 ptr ptr on_build ptr",
      clCreateBuffer: "Mem Context u64 size ptr ptr",
      clCreateBufferWithProperties: "Mem Context ptr u64 size ptr ptr",
      clCreateCommandQueue: "Queue Context Device u64 ptr",
      clCreateCommandQueueWithProperties: "Queue Context Device ptr ptr",
      clCreateContext: "Context ptr u32 ptr on_error ptr ptr",
      clCreateContextFromType: "Context ptr u64 on_error ptr ptr",
      clCreateFromGLBuffer: "Mem Context u64 u32 ptr",
      clCreateFromGLRenderbuffer: "Mem Context u64 u32 ptr",
      clCreateFromGLTexture2D: "Mem Context u64 u32 i32 u32 ptr",
      clCreateFromGLTexture3D: "Mem Context u64 u32 i32 u32 ptr",
      clCreateFromGLTexture: "Mem Context u64 u32 i32 u32 ptr",
      clCreateImage2D: "Mem Context u64 ptr size size size ptr ptr",
      clCreateImage3D: "Mem Context u64 ptr size size size size size ptr ptr",
      clCreateImage: "Mem Context u64 ptr ptr ptr ptr",
      clCreateImageWithProperties: "Mem Context ptr u64 ptr ptr ptr ptr",
      clCreateKernel: "Kernel Program ptr ptr",
      clCreateKernelsInProgram: "i32 Program u32 ptr ptr",
      clCreatePipe: "Mem Context u64 u32 u32 ptr ptr",
      clCreateProgramWithBinary: "Program Context u32 ptr ptr ptr ptr ptr",
      clCreateProgramWithBuiltInKernels: "Program Context u32 ptr ptr ptr",
      clCreateProgramWithIL: "Program Context ptr size ptr",
      clCreateProgramWithSource: "Program Context u32 ptr ptr ptr",
      clCreateSampler: "Sampler Context u32 u32 u32 ptr",
      clCreateSamplerWithProperties: "Sampler Context ptr ptr",
      clCreateSubBuffer: "Mem Mem u64 u32 ptr ptr",
      clCreateSubDevices: "i32 Device ptr u32 ptr ptr",
      clCreateUserEvent: "Event Context ptr",
      clEnqueueAcquireGLObjects: "i32 Queue u32 ptr waits",
      clEnqueueBarrier: "i32 Queue",
      clEnqueueBarrierWithWaitList: "i32 Queue waits",
      clEnqueueCopyBuffer: "i32 Queue Mem Mem size size size waits",
      clEnqueueCopyBufferRect: "i32 Queue Mem Mem ptr ptr ptr size size size size waits",
      clEnqueueCopyBufferToImage: "i32 Queue Mem Mem size ptr ptr waits",
      clEnqueueCopyImage: "i32 Queue Mem Mem ptr ptr ptr waits",
      clEnqueueCopyImageToBuffer: "i32 Queue Mem Mem ptr ptr size waits",
      clEnqueueFillBuffer: "i32 Queue Mem ptr size size size waits",
      clEnqueueFillImage: "i32 Queue Mem ptr ptr ptr waits",
      clEnqueueMapBuffer: "ptr Queue Mem u32 u64 size size u32 ptr ptr ptr",
      clEnqueueMapImage: "ptr Queue Mem u32 u64 ptr ptr ptr ptr u32 ptr ptr ptr",
      clEnqueueMarker: "i32 Queue ptr",
      clEnqueueMarkerWithWaitList: "i32 Queue waits",
      clEnqueueMigrateMemObjects: "i32 Queue u32 ptr u64 waits",
      clEnqueueNDRangeKernel: "i32 Queue Kernel u32 ptr ptr ptr waits",
      clEnqueueNativeKernel: "i32 Queue on_run ptr size u32 ptr ptr waits",
      clEnqueueReadBuffer: "i32 Queue Mem u32 size size ptr waits",
      clEnqueueReadBufferRect: "i32 Queue Mem u32 ptr ptr ptr size size size size ptr waits",
      clEnqueueReadImage: "i32 Queue Mem u32 ptr ptr size size ptr waits",
      clEnqueueReleaseGLObjects: "i32 Queue u32 ptr waits",
      clEnqueueSVMFree: "i32 Queue u32 ptr on_free ptr waits",
      clEnqueueSVMMap: "i32 Queue u32 u64 ptr size waits",
      clEnqueueSVMMemFill: "i32 Queue ptr ptr size size waits",
      clEnqueueSVMMemcpy: "i32 Queue u32 ptr ptr size waits",
      clEnqueueSVMMigrateMem: "i32 Queue u32 ptr ptr u64 waits",
      clEnqueueSVMUnmap: "i32 Queue ptr waits",
      clEnqueueTask: "i32 Queue Kernel waits",
      clEnqueueUnmapMemObject: "i32 Queue Mem ptr waits",
      clEnqueueWaitForEvents: "i32 Queue u32 ptr",
      clEnqueueWriteBuffer: "i32 Queue Mem u32 size size ptr waits",
      clEnqueueWriteBufferRect: "i32 Queue Mem u32 ptr ptr ptr size size size size ptr waits",
      clEnqueueWriteImage: "i32 Queue Mem u32 ptr ptr size size ptr waits",
      clFinish: "i32 Queue",
      clFlush: "i32 Queue",
      clGetCommandQueueInfo: "i32 Queue u32 size ptr ptr",
      clGetContextInfo: "i32 Context u32 size ptr ptr",
      clGetDeviceAndHostTimer: "i32 Device ptr ptr",
      clGetDeviceIDs: "i32 Platform u64 u32 ptr ptr",
      clGetDeviceInfo: "i32 Device u32 size ptr ptr",
      clGetEventInfo: "i32 Event u32 size ptr ptr",
      clGetEventProfilingInfo: "i32 Event u32 size ptr ptr",
      clGetExtensionFunctionAddress: "ptr ptr",
      clGetExtensionFunctionAddressForPlatform: "ptr Platform ptr",
      clGetGLObjectInfo: "i32 Mem ptr ptr",
      clGetGLTextureInfo: "i32 Mem u32 size ptr ptr",
      clGetHostTimer: "i32 Device ptr",
      clGetImageInfo: "i32 Mem u32 size ptr ptr",
      clGetKernelArgInfo: "i32 Kernel u32 u32 size ptr ptr",
      clGetKernelInfo: "i32 Kernel u32 size ptr ptr",
      clGetKernelSubGroupInfo: "i32 Kernel Device u32 size ptr size ptr ptr",
      clGetKernelSuggestedLocalWorkSize: "i32 Queue Kernel u32 ptr ptr ptr",
      clGetKernelWorkGroupInfo: "i32 Kernel Device u32 size ptr ptr",
      clGetMemObjectInfo: "i32 Mem u32 size ptr ptr",
      clGetPipeInfo: "i32 Mem u32 size ptr ptr",
      clGetPlatformIDs: "i32 u32 ptr ptr",
      clGetPlatformInfo: "i32 Platform u32 size ptr ptr",
      clGetProgramBuildInfo: "i32 Program Device u32 size ptr ptr",
      clGetProgramInfo: "i32 Program u32 size ptr ptr",
      clGetSamplerInfo: "i32 Sampler u32 size ptr ptr",
      clGetSupportedImageFormats: "i32 Context u64 u32 u32 ptr ptr",
      clLinkProgram: "Program Context u32 ptr ptr u32 ptr on_build ptr ptr",
      clReleaseCommandQueue: "i32 Queue",
      clReleaseContext: "i32 Context",
      clReleaseDevice: "i32 Device",
      clReleaseEvent: "i32 Event",
      clReleaseKernel: "i32 Kernel",
      clReleaseMemObject: "i32 Mem",
      clReleaseProgram: "i32 Program",
      clReleaseSampler: "i32 Sampler",
      clRetainCommandQueue: "i32 Queue",
      clRetainContext: "i32 Context",
      clRetainDevice: "i32 Device",
      clRetainEvent: "i32 Event",
      clRetainKernel: "i32 Kernel",
      clRetainMemObject: "i32 Mem",
      clRetainProgram: "i32 Program",
      clRetainSampler: "i32 Sampler",
      clSVMAlloc: "ptr Context u64 size u32",
      clSVMFree: "void Context ptr",
      clSetContextDestructorCallback: "i32 Context on_destroy ptr",
      clSetDefaultDeviceCommandQueue: "i32 Context Device Queue",
      clSetEventCallback: "i32 Event i32 on_event ptr",
      clSetKernelArg: "i32 Kernel u32 size ptr",
      clSetKernelArgSVMPointer: "i32 Kernel u32 ptr",
      clSetKernelExecInfo: "i32 Kernel u32 size ptr",
      clSetMemObjectDestructorCallback: "i32 Mem on_destroy ptr",
      clSetProgramReleaseCallback: "i32 Program on_destroy ptr",
      clSetProgramSpecializationConstant: "i32 Program u32 size ptr",
      clSetUserEventStatus: "i32 Event i32",
      clUnloadCompiler: "i32",
      clUnloadPlatformCompiler: "i32 Platform",
      clWaitForEvents: "i32 u32 ptr"
    }.freeze

    EXTENSIONS = {
      "cl_ext_device_fission" => {
        clRetainDeviceEXT: "i32 Device",
        clReleaseDeviceEXT: "i32 Device",
        clCreateSubDevicesEXT: "i32 Device ptr u32 ptr ptr"
      },
      "cl_khr_d3d10_sharing" => {
        clGetDeviceIDsFromD3D10KHR: "i32 Platform u32 ptr u32 u32 ptr ptr",
        clCreateFromD3D10BufferKHR: "Mem Context u64 ptr ptr",
        clCreateFromD3D10Texture2DKHR: "Mem Context u64 ptr u32 ptr",
        clCreateFromD3D10Texture3DKHR: "Mem Context u64 ptr u32 ptr",
        clEnqueueAcquireD3D10ObjectsKHR: "i32 Queue u32 ptr waits",
        clEnqueueReleaseD3D10ObjectsKHR: "i32 Queue u32 ptr waits"
      },
      "cl_khr_d3d11_sharing" => {
        clGetDeviceIDsFromD3D11KHR: "i32 Platform u32 ptr u32 u32 ptr ptr",
        clCreateFromD3D11BufferKHR: "Mem Context u64 ptr ptr",
        clCreateFromD3D11Texture2DKHR: "Mem Context u64 ptr u32 ptr",
        clCreateFromD3D11Texture3DKHR: "Mem Context u64 ptr u32 ptr",
        clEnqueueAcquireD3D11ObjectsKHR: "i32 Queue u32 ptr waits",
        clEnqueueReleaseD3D11ObjectsKHR: "i32 Queue u32 ptr waits"
      },
      "cl_khr_dx9_media_sharing" => {
        clGetDeviceIDsFromDX9MediaAdapterKHR: "i32 Platform u32 ptr ptr u32 u32 ptr ptr",
        clCreateFromDX9MediaSurfaceKHR: "Mem Context u64 u32 ptr u32 ptr",
        clEnqueueAcquireDX9MediaSurfacesKHR: "i32 Queue u32 ptr waits",
        clEnqueueReleaseDX9MediaSurfacesKHR: "i32 Queue u32 ptr waits"
      },
      "cl_khr_egl_event" => {
        clCreateEventFromEGLSyncKHR: "Event Context ptr ptr ptr"
      },
      "cl_khr_egl_image" => {
        clCreateFromEGLImageKHR: "Mem Context ptr ptr u64 ptr ptr",
        clEnqueueAcquireEGLObjectsKHR: "i32 Queue u32 ptr waits",
        clEnqueueReleaseEGLObjectsKHR: "i32 Queue u32 ptr waits"
      },
      "cl_khr_gl_event" => {
        clCreateEventFromGLsyncKHR: "Event Context ptr ptr"
      },
      "cl_khr_gl_sharing" => {
        clGetGLContextInfoKHR: "i32 ptr u32 size ptr ptr"
      },
      "cl_khr_subgroups" => {
        clGetKernelSubGroupInfoKHR: "i32 Kernel Device u32 size ptr size ptr ptr"
      },
      "cl_khr_terminate_context" => {
        clTerminateContextKHR: "i32 Context"
      }
    }.freeze

    # The USM functions, by the class that has a method for each. The method returns the ffi function, uncalled.
    USM = {
      "Device" => { clGetDeviceGlobalVariablePointerINTEL: "i32 Device Program string ptr ptr" },
      "Kernel" => { clSetKernelArgMemPointerINTEL: "i32 Kernel u32 ptr" },
      "Context" => {
        clDeviceMemAllocINTEL: "ptr Context Device ptr size u32 ptr",
        clGetMemAllocInfoINTEL: "i32 Context ptr u32 size ptr ptr",
        clHostMemAllocINTEL: "ptr Context ptr size u32 ptr",
        clMemFreeINTEL: "i32 Context ptr",
        clSharedMemAllocINTEL: "ptr Context Device ptr size u32 ptr"
      },
      "CommandQueue" => {
        clEnqueueMemAdviseINTEL: "i32 Queue ptr size u32 waits",
        clEnqueueMemFillINTEL: "i32 Queue ptr ptr size size waits",
        clEnqueueMemcpyINTEL: "i32 Queue u32 ptr ptr size waits",
        clEnqueueMigrateMemINTEL: "i32 Queue ptr size u64 waits"
      }
    }.freeze

    # The parameters of each type of callback that the signatures above name.
    CALLBACKS = {
      "on_build" => "Program ptr",
      "on_destroy" => "ptr ptr",
      "on_error" => "string ptr size ptr",
      "on_event" => "Event i32 ptr",
      "on_free" => "Queue u32 ptr ptr",
      "on_run" => "ptr"
    }.freeze
  end
end
