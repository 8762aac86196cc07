# frozen_string_literal: true

# Marks the files of opencl_ruby_ffi that programs require by name as loaded. This gem already defines all that they
# did.
%w[
  Buffer CommandQueue Context Device Event Image Kernel Mem Pipe Platform Program SVM Sampler
  amd/device_attribute_query ext ext/device_fission gl_ext khr/device_uuid khr/fp16 khr/fp64 khr/gl_event
  khr/gl_sharing khr/icd khr/initalize_memory khr/priority_hints khr/spir khr/sub_groups khr/throttle_hints
  nv/device_attribute_query opencl_ruby_ffi_library egl intel/accelerator intel/advanced_motion_estimation
  intel/driver_diagnostics intel/kernel_profiling intel/motion_estimation intel/unified_shared_memory_preview
  intel/unofficial khr/d3d10_sharing khr/d3d11_sharing khr/dx9_media_sharing khr/egl_event khr/egl_image
  khr/terminate_context
].each { |name| $LOADED_FEATURES << "opencl_ruby_ffi/#{name}.rb" }
