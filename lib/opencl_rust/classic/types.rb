# frozen_string_literal: true

# The C types of OpenCL as ffi knows them: `OpenCL.find_type(:cl_uint)`.
module OpenCL
  include FFI
  extend FFI::Library

  TYPEDEFS = {
    int8: %i[cl_char],
    uint8: %i[cl_uchar],
    int16: %i[cl_short],
    uint16: %i[cl_ushort cl_half],
    int32: %i[cl_int cl_GLint cl_build_status],
    uint32: %i[
      cl_uint cl_GLuint cl_GLenum cl_bool cl_platform_info cl_device_info cl_device_mem_cache_type
      cl_device_local_mem_type cl_context_info cl_command_queue_info cl_channel_order cl_channel_type
      cl_mem_object_type cl_mem_info cl_image_info cl_buffer_create_type cl_addressing_mode cl_filter_mode
      cl_sampler_info cl_pipe_info cl_program_info cl_program_build_info cl_program_binary_type cl_kernel_info
      cl_kernel_arg_info cl_kernel_arg_address_qualifier cl_kernel_arg_access_qualifier cl_kernel_work_group_info
      cl_kernel_sub_group_info cl_event_info cl_command_type cl_profiling_info cl_kernel_exec_info
      cl_khronos_vendor_id cl_version cl_gl_object_type cl_gl_texture_info cl_gl_platform_info cl_gl_context_info
      cl_queue_priority_khr cl_queue_throttle_khr cl_d3d10_device_source_khr cl_d3d10_device_set_khr
      cl_d3d11_device_source_khr cl_d3d11_device_set_khr cl_dx9_media_adapter_type_khr cl_dx9_media_adapter_set_khr
      cl_accelerator_type_intel cl_accelerator_info_intel cl_mem_info_intel cl_mem_advice_intel
      cl_unified_shared_memory_type_intel
    ],
    int64: %i[cl_long],
    uint64: %i[
      cl_ulong cl_bitfield cl_device_type cl_device_fp_config cl_device_exec_capabilities cl_device_svm_capabilities
      cl_command_queue_properties cl_device_affinity_domain cl_queue_properties cl_mem_flags cl_svm_mem_flags
      cl_mem_migration_flags cl_map_flags cl_kernel_arg_type_qualifier cl_sampler_properties
      cl_device_atomic_capabilities cl_mem_properties cl_device_partition_property_ext cl_device_affinity_domain_ext
      cl_mem_properties_intel cl_mem_migration_flags_intel cl_mem_alloc_flags_intel
      cl_unified_shared_memory_capabilities_intel
    ],
    float: %i[cl_float],
    double: %i[cl_double],
    pointer: %i[
      cl_device_partition_property cl_context_properties cl_pipe_properties cl_egl_display_khr cl_egl_image_khr
      cl_egl_sync_khr
    ]
  }.freeze
  private_constant :TYPEDEFS

  TYPEDEFS.each { |base, names| names.each { |name| typedef(base, name) } }
end

# With `using OpenCLRefinements`, pointers have accessors for the `cl_` types, such as `read_cl_int` and
# `put_array_of_size_t`.
module OpenCLRefinements
  refine FFI::Pointer do
    typedefs = OpenCL.const_get(:TYPEDEFS).to_a << [:"uint#{8 * FFI.type_size(:size_t)}", [:size_t]]
    typedefs.product(%w[put get write read put_array_of get_array_of]) do |(base, names), verb|
      names.each { |name| alias_method :"#{verb}_#{name}", :"#{verb}_#{base}" }
    end
  end
end
