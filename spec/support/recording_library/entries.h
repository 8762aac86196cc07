// ENTRY(function, the version that added it, what it returns, its parameters, what it does with `a`).
//
// A letter for each parameter says how it is logged:
//   h  a handle, which must be alive     w  any other word      u, i  a 32-bit number
//   s  a C string                        b  bytes, in hex; their count comes just before
//   3  three words                       d  a word for each dimension of a launch
//   n  words; their count comes just before                     N  words; their count is the second parameter
//   0  a list of properties              o  an output or a callback: not logged
#define COUNTED(kind, since)                                \
  ENTRY(clRetain##kind, since, status, "h", retain(a[0]))   \
  ENTRY(clRelease##kind, since, status, "h", release(a[0]))
#define ACQUIRED(objects)                                          \
  ENTRY(clEnqueueAcquire##objects, 10, status, "hununo", COMMAND)  \
  ENTRY(clEnqueueRelease##objects, 10, status, "hununo", COMMAND)
#define DIRECT3D(api)                                                           \
  ENTRY(clGetDeviceIDsFrom##api##KHR, 10, status, "huwuuoo", DEVICES)           \
  ENTRY(clCreateFrom##api##BufferKHR, 10, object, "hwwo", SHARED(BUFFER))       \
  ENTRY(clCreateFrom##api##Texture2DKHR, 10, object, "hwwuo", SHARED(IMAGE2D))  \
  ENTRY(clCreateFrom##api##Texture3DKHR, 10, object, "hwwuo", SHARED(IMAGE3D))  \
  ACQUIRED(api##ObjectsKHR)

COUNTED(Device, 12) COUNTED(Context, 10) COUNTED(CommandQueue, 10) COUNTED(MemObject, 10) COUNTED(Sampler, 10)
COUNTED(Program, 10) COUNTED(Kernel, 10) COUNTED(Event, 10)
COUNTED(DeviceEXT, 10) COUNTED(AcceleratorINTEL, 10) COUNTED(SemaphoreKHR, 10)

// Queries
ENTRY(clGetPlatformInfo, 10, status, "huwoo", INFO)
ENTRY(clGetDeviceInfo, 10, status, "huwoo", INFO)
ENTRY(clGetContextInfo, 10, status, "huwoo", INFO)
ENTRY(clGetCommandQueueInfo, 10, status, "huwoo", INFO)
ENTRY(clGetMemObjectInfo, 10, status, "huwoo", INFO)
ENTRY(clGetImageInfo, 10, status, "huwoo", INFO)
ENTRY(clGetPipeInfo, 20, status, "huwoo", INFO)
ENTRY(clGetSamplerInfo, 10, status, "huwoo", INFO)
ENTRY(clGetProgramInfo, 10, status, "huwoo", INFO)
ENTRY(clGetProgramBuildInfo, 10, status, "hhuwoo", INFO)
ENTRY(clGetKernelInfo, 10, status, "huwoo", INFO)
ENTRY(clGetKernelArgInfo, 12, status, "huuwoo", argument_info(a[1], a[2], a[3], a[4], a[5]))
ENTRY(clGetKernelWorkGroupInfo, 10, status, "hwuwoo", INFO)
ENTRY(clGetKernelSubGroupInfo, 21, status, "hwuwbwoo", info(a[0], a[2], a[5], a[6], a[7]))
ENTRY(clGetKernelSubGroupInfoKHR, 10, status, "hwuwbwoo", info(a[0], a[2], a[5], a[6], a[7]))
ENTRY(clGetKernelSuggestedLocalWorkSize, 31, status, "hhuddo", put(LAST, 8, 8))
ENTRY(clGetKernelSuggestedLocalWorkSizeKHR, 10, status, "hhuddo", put(LAST, 8, 8))
ENTRY(clGetEventInfo, 10, status, "huwoo", INFO)
ENTRY(clGetEventProfilingInfo, 10, status, "huwoo", INFO)

// Platforms, devices and contexts
ENTRY(clGetPlatformIDs, 10, status, "uoo", list(a[1], a[2], &platform, PLATFORM, 0))
ENTRY(clGetExtensionFunctionAddress, 10, address, "s", address_of(a[0]))
ENTRY(clGetExtensionFunctionAddressForPlatform, 12, address, "hs", address_of(a[1]))
ENTRY(clUnloadCompiler, 10, status, "", SUCCESS)
ENTRY(clUnloadPlatformCompiler, 12, status, "h", SUCCESS)
ENTRY(clGetDeviceIDs, 10, status, "hwuoo", a[1] & 3 ? DEVICES : (word)DEVICE_NOT_FOUND)
ENTRY(clCreateSubDevices, 12, status, "h3uoo", list(a[3], a[4], NULL, DEVICE, a[0]))
ENTRY(clCreateSubDevicesEXT, 10, status, "h3uoo", list(a[3], a[4], NULL, DEVICE, a[0]))
ENTRY(clGetDeviceAndHostTimer, 21, status, "hoo", put(a[1], 11, 8) | put(a[2], 22, 8))
ENTRY(clGetHostTimer, 21, status, "ho", put(a[1], 33, 8))
ENTRY(clCreateContext, 10, object, "0unooo", MADE(make_context(a[3], a[4])))
ENTRY(clCreateContextFromType, 10, object, "0wooo", MADE(make_context(a[2], a[3])))
ENTRY(clSetContextDestructorCallback, 30, status, "hoo", on_end(a[0], a[1], a[2]))
ENTRY(clTerminateContextKHR, 10, status, "h", SUCCESS)

// Queues and events
ENTRY(clCreateCommandQueue, 10, object, "hhwo", MADE(make_queue(a[0], a[2])))
ENTRY(clCreateCommandQueueWithProperties, 20, object, "hh0o", MADE(make_queue(a[0], property(a[2], 0x1093))))
ENTRY(clSetDefaultDeviceCommandQueue, 21, status, "hhh", SUCCESS)
ENTRY(clFlush, 10, status, "h", SUCCESS)
ENTRY(clFinish, 10, status, "h", SUCCESS)
ENTRY(clWaitForEvents, 10, status, "un", SUCCESS)
ENTRY(clCreateUserEvent, 11, object, "ho", MADE(make_user_event(a[0])))
ENTRY(clSetUserEventStatus, 11, status, "hi", set_status(a[0], a[1]))
ENTRY(clSetEventCallback, 11, status, "hioo", on_end(a[0], a[2], a[3]))
ENTRY(clEnqueueMarker, 10, status, "ho", COMMAND)
ENTRY(clEnqueueBarrier, 10, status, "h", SUCCESS)
ENTRY(clEnqueueWaitForEvents, 10, status, "hun", SUCCESS)
ENTRY(clEnqueueMarkerWithWaitList, 12, status, "huno", COMMAND)
ENTRY(clEnqueueBarrierWithWaitList, 12, status, "huno", COMMAND)

// Buffers, images, pipes and samplers
ENTRY(clCreateBuffer, 10, object, "hwwwo", MADE(make_mem(a[0], a[1], a[2], BUFFER)))
ENTRY(clCreateBufferWithProperties, 30, object, "h0wwwo", MADE(make_mem(a[0], a[2], a[3], BUFFER)))
ENTRY(clCreateSubBuffer, 11, object, "hwuwo", MADE(make_mem(a[0], a[1], ((word *)a[3])[1], BUFFER)))
ENTRY(clCreateImage, 12, object, "hwwwwo", IMAGE(a[1], a[3]))
ENTRY(clCreateImageWithProperties, 30, object, "h0wwwwo", IMAGE(a[2], a[4]))
ENTRY(clCreateImage2D, 10, object, "hwwwwwwo", SHARED(IMAGE2D))
ENTRY(clCreateImage3D, 10, object, "hwwwwwwwwo", SHARED(IMAGE3D))
ENTRY(clGetSupportedImageFormats, 10, status, "hwuuoo", put(a[4], 0x10DA000010B5, 8) | put(a[5], 1, 4))
ENTRY(clCreatePipe, 20, object, "hwuu0o", SHARED(PIPE))
ENTRY(clSetMemObjectDestructorCallback, 11, status, "hoo", on_end(a[0], a[1], a[2]))
ENTRY(clCreateSampler, 10, object, "huuuo", MADE(make(SAMPLER, a[0])))
ENTRY(clCreateSamplerWithProperties, 20, object, "h0o", MADE(make(SAMPLER, a[0])))
ENTRY(clEnqueueReadBuffer, 10, status, "hhuwwwuno", COMMAND)
ENTRY(clEnqueueWriteBuffer, 10, status, "hhuwwwuno", COMMAND)
ENTRY(clEnqueueCopyBuffer, 10, status, "hhhwwwuno", COMMAND)
ENTRY(clEnqueueFillBuffer, 12, status, "hhwwwwuno", COMMAND)
ENTRY(clEnqueueReadBufferRect, 11, status, "hhu333wwwwwuno", COMMAND)
ENTRY(clEnqueueWriteBufferRect, 11, status, "hhu333wwwwwuno", COMMAND)
ENTRY(clEnqueueCopyBufferRect, 11, status, "hhh333wwwwuno", COMMAND)
ENTRY(clEnqueueReadImage, 10, status, "hhu33wwwuno", COMMAND)
ENTRY(clEnqueueWriteImage, 10, status, "hhu33wwwuno", COMMAND)
ENTRY(clEnqueueCopyImage, 10, status, "hhh333uno", COMMAND)
ENTRY(clEnqueueFillImage, 12, status, "hhw33uno", COMMAND)
ENTRY(clEnqueueCopyImageToBuffer, 10, status, "hhh33wuno", COMMAND)
ENTRY(clEnqueueCopyBufferToImage, 10, status, "hhhw33uno", COMMAND)
ENTRY(clEnqueueMapBuffer, 10, object, "hhuwwwunoo", (command(a[0], a[8]), MADE((char *)storage(a[1]) + a[4])))
ENTRY(clEnqueueMapImage, 10, object, "hhuw33oounoo",
      (command(a[0], a[10]), put(a[6], 16, 8), put(a[7], 0, 8), MADE((void *)storage(a[1]))))
ENTRY(clEnqueueUnmapMemObject, 10, status, "hhwuno", COMMAND)
ENTRY(clEnqueueMigrateMemObjects, 12, status, "hunwuno", COMMAND)

// Programs and kernels
ENTRY(clCreateProgramWithSource, 10, object, "huwwo", MADE(make_program(a[0], a[2], a[3])))
ENTRY(clCreateProgramWithBinary, 10, object, "hunNwoo", (put(a[5], SUCCESS, 4), MADE(make(PROGRAM, a[0]))))
ENTRY(clCreateProgramWithBuiltInKernels, 12, object, "hunso", MADE(make(PROGRAM, a[0])))
ENTRY(clCreateProgramWithIL, 21, object, "hwwo", MADE(make(PROGRAM, a[0])))
ENTRY(clBuildProgram, 10, status, "hunsoo", SUCCESS)
ENTRY(clCompileProgram, 12, status, "hunsunwoo", SUCCESS)
ENTRY(clLinkProgram, 12, object, "hunsunooo", MADE(make(PROGRAM, a[0])))
ENTRY(clSetProgramReleaseCallback, 22, status, "hoo", on_end(a[0], a[1], a[2]))
ENTRY(clSetProgramSpecializationConstant, 22, status, "huwb", SUCCESS)
ENTRY(clCreateKernel, 10, object, "hso", MADE(make(KERNEL, a[0])))
ENTRY(clCreateKernelsInProgram, 10, status, "huoo", list(a[2], a[3], NULL, KERNEL, a[0]))
ENTRY(clCloneKernel, 21, object, "ho", MADE(make(KERNEL, (word)((struct object *)a[0])->owner)))
ENTRY(clSetKernelArg, 10, status, "huwb", SUCCESS)
ENTRY(clSetKernelExecInfo, 20, status, "huwb", SUCCESS)
ENTRY(clEnqueueNDRangeKernel, 10, status, "hhuddduno", COMMAND)
ENTRY(clEnqueueTask, 10, status, "hhuno", COMMAND)
ENTRY(clEnqueueNativeKernel, 10, status, "howwunwuno", COMMAND)

// Shared virtual memory, and Intel's unified shared memory
ENTRY(clSVMAlloc, 20, address, "hwwu", allocate(a[2]))
ENTRY(clSVMFree, 20, status, "hw", deallocate(a[1]))
ENTRY(clSetKernelArgSVMPointer, 20, status, "huw", SUCCESS)
ENTRY(clEnqueueSVMFree, 20, status, "hunoouno", COMMAND)
ENTRY(clEnqueueSVMMemcpy, 20, status, "huwwwuno", COMMAND)
ENTRY(clEnqueueSVMMemFill, 20, status, "hwwwwuno", COMMAND)
ENTRY(clEnqueueSVMMap, 20, status, "huwwwuno", COMMAND)
ENTRY(clEnqueueSVMUnmap, 20, status, "hwuno", COMMAND)
ENTRY(clEnqueueSVMMigrateMem, 21, status, "hunNwuno", COMMAND)
ENTRY(clHostMemAllocINTEL, 10, object, "h0wuo", MADE((void *)allocate(a[2])))
ENTRY(clDeviceMemAllocINTEL, 10, object, "hh0wuo", MADE((void *)allocate(a[3])))
ENTRY(clSharedMemAllocINTEL, 10, object, "hw0wuo", MADE((void *)allocate(a[3])))
ENTRY(clMemFreeINTEL, 10, status, "hw", deallocate(a[1]))
ENTRY(clMemBlockingFreeINTEL, 10, status, "hw", deallocate(a[1]))
ENTRY(clGetMemAllocInfoINTEL, 10, status, "hwuwoo", INFO)
ENTRY(clSetKernelArgMemPointerINTEL, 10, status, "huw", SUCCESS)
ENTRY(clEnqueueMemFillINTEL, 10, status, "hwwwwuno", COMMAND)
ENTRY(clEnqueueMemcpyINTEL, 10, status, "huwwwuno", COMMAND)
ENTRY(clEnqueueMigrateMemINTEL, 10, status, "hwwwuno", COMMAND)
ENTRY(clEnqueueMemAdviseINTEL, 10, status, "hwwuuno", COMMAND)
ENTRY(clGetDeviceGlobalVariablePointerINTEL, 10, status, "hhsoo", put(a[3], 4, 8) | put(a[4], (word)&device.status, 8))

// OpenGL, EGL and Direct3D
ENTRY(clCreateFromGLBuffer, 10, object, "hwuo", SHARED(BUFFER))
ENTRY(clCreateFromGLRenderbuffer, 10, object, "hwuo", SHARED(IMAGE2D))
ENTRY(clCreateFromGLTexture, 12, object, "hwuiuo", SHARED(IMAGE2D))
ENTRY(clCreateFromGLTexture2D, 10, object, "hwuiuo", SHARED(IMAGE2D))
ENTRY(clCreateFromGLTexture3D, 10, object, "hwuiuo", SHARED(IMAGE3D))
ENTRY(clGetGLObjectInfo, 10, status, "hoo", put(a[1], 0x2001, 4) | put(a[2], 77, 4))
ENTRY(clGetGLTextureInfo, 10, status, "huwoo", INFO)
ENTRY(clGetGLContextInfoKHR, 10, status, "0uwoo", info(0, 0x1081, a[2], a[3], a[4]))
ENTRY(clCreateEventFromGLsyncKHR, 10, object, "hwo", MADE(make(EVENT, a[0])))
ENTRY(clCreateEventFromEGLSyncKHR, 10, object, "hwwo", MADE(make(EVENT, a[0])))
ENTRY(clCreateFromEGLImageKHR, 10, object, "hwww0o", MADE(make_mem(a[0], a[3], 64, IMAGE2D)))
ENTRY(clGetDeviceIDsFromDX9MediaAdapterKHR, 10, status, "huwwuuoo", DEVICES)
ENTRY(clCreateFromDX9MediaSurfaceKHR, 10, object, "hwuwuo", SHARED(IMAGE2D))
ACQUIRED(GLObjects) ACQUIRED(EGLObjectsKHR) ACQUIRED(DX9MediaSurfacesKHR) DIRECT3D(D3D10) DIRECT3D(D3D11)

// Accelerators and semaphores
ENTRY(clCreateAcceleratorINTEL, 10, object, "huwbo", MADE(make(EXTENSION, a[0])))
ENTRY(clGetAcceleratorInfoINTEL, 10, status, "huwoo", INFO)
ENTRY(clCreateSemaphoreWithPropertiesKHR, 10, object, "h0o", MADE(make(EXTENSION, a[0])))
ENTRY(clGetSemaphoreInfoKHR, 10, status, "huwoo", INFO)
ENTRY(clEnqueueSignalSemaphoresKHR, 10, status, "hunNuno", COMMAND)
ENTRY(clEnqueueWaitSemaphoresKHR, 10, status, "hunNuno", COMMAND)

#undef COUNTED
#undef ACQUIRED
#undef DIRECT3D
