# frozen_string_literal: true

# Device's plain queries, by what their bytes hold. It is written apart from the gem's own table, to check that one.
module DeviceQueries
  # `decode` turns a query's bytes into what the method must give, and `sample` is a possible answer.
  Kind = Struct.new(:sample, :decode, :names)

  def self.number(format, names) = Kind.new([2**30].pack(format), ->(bytes) { bytes.unpack1(format) }, names)
  def self.words(separator, names) = Kind.new("a#{separator}b\0", ->(bytes) { text(bytes).split(separator) }, names)
  def self.text(bytes) = bytes.unpack1("Z*")

  def self.wrapped(wrapper, names)
    sample = [1].pack(wrapper < OpenCL::Enum ? "L" : "Q")
    Kind.new(sample, ->(bytes) { wrapper.new(bytes.ljust(8, "\0").unpack1("Q")) }, names)
  end

  def self.record(struct, names)
    decode = ->(bytes) { be_a(struct).and(satisfy { |value| value.to_ptr.read_bytes(struct.size) == bytes }) }
    Kind.new([*1..struct.size].pack("C*"), decode, names)
  end

  extend RSpec::Matchers

  WIDTHS = %w[native preferred].product(%w[char short int long half float double]).map do |kind, type|
    :"#{kind}_vector_width_#{type}"
  end

  BOOLEANS = %i[
    available compiler_available endian_little error_correction_support generic_address_space_support gpu_overlap_nv
    host_unified_memory image_support integrated_memory_nv kernel_exec_timeout_nv linker_available luid_valid
    luid_valid_khr non_uniform_work_group_support pipe_support preferred_interop_user_sync thread_trace_supported_amd
    sub_group_independent_forward_progress subgroup_independent_forward_progress
    work_group_collective_functions_support
  ].freeze

  UINTS = %i[
    address_bits attribute_async_engine_count_nv available_async_queues_amd compute_capability_major_nv
    compute_capability_minor_nv gfxip_major_amd gfxip_minor_amd global_mem_cacheline_size
    global_mem_channel_bank_width_amd global_mem_channel_banks_amd global_mem_channels_amd image_base_address_alignment
    image_pitch_alignment local_mem_banks_amd max_clock_frequency max_compute_units max_constant_args max_num_sub_groups
    max_on_device_events max_on_device_queues max_pipe_args max_read_image_args max_read_write_image_args max_samplers
    max_work_item_dimensions max_write_image_args me_version_intel mem_base_addr_align min_data_type_align_size
    node_mask node_mask_khr partition_max_sub_devices pci_bus_id_nv pci_slot_id_nv pipe_max_active_reservations
    pipe_max_packet_size preferred_global_atomic_alignment preferred_local_atomic_alignment
    preferred_platform_atomic_alignment queue_on_device_max_size queue_on_device_preferred_size reference_count
    reference_count_ext registers_per_block_nv simd_instruction_width_amd simd_per_compute_unit_amd simd_width_amd
    vendor_id warp_size_nv wavefront_width_amd
  ].freeze

  ULONGS = %i[
    global_mem_cache_size global_mem_size global_variable_preferred_total_size image2d_max_height image2d_max_width
    image3d_max_depth image3d_max_height image3d_max_width image_max_array_size image_max_buffer_size local_mem_size
    local_mem_size_per_compute_unit_amd max_constant_buffer_size max_global_variable_size max_mem_alloc_size
    max_parameter_size max_work_group_size preferred_work_group_size_multiple printf_buffer_size
    profiling_timer_offset_amd profiling_timer_resolution terminate_capability_khr
  ].freeze

  TEXTS = %i[
    board_name_amd driver_version il_version latest_conformance_version_passed name opencl_c_version profile vendor
    version
  ].freeze

  KINDS = [
    Kind.new([1].pack("L"), ->(bytes) { bytes.unpack1("L") }, BOOLEANS),
    number("L", UINTS + WIDTHS),
    number("Q", ULONGS),
    Kind.new("text\0", method(:text), TEXTS),
    words(" ", %i[extensions spir_versions]),
    words(";", %i[built_in_kernels]),
    Kind.new([3, 4].pack("Q*"), ->(bytes) { bytes.unpack("Q*") },
             %i[global_free_memory_amd max_work_group_sizes max_work_item_sizes]),
    Kind.new([3, 4].pack("L*"), ->(bytes) { bytes.unpack("L*") }, %i[spirv_capabilities]),
    Kind.new([1 << 22, "one"].pack("La64"),
             ->(bytes) { bytes.unpack("LZ64" * (bytes.size / 68)).each_slice(2).map { named_version(*_1) } },
             %i[built_in_kernels_with_version extensions_with_version ils_with_version opencl_c_all_versions
                opencl_c_features]),
    wrapped(OpenCL::CommandQueue::Properties, %i[queue_on_device_properties queue_on_host_properties queue_properties]),
    wrapped(OpenCL::Device::AffinityDomain, %i[partition_affinity_domain]),
    wrapped(OpenCL::Device::AtomicCapabilities, %i[atomic_fence_capabilities atomic_memory_capabilities]),
    wrapped(OpenCL::Device::EnqueueCapabilities, %i[device_enqueue_capabilities]),
    wrapped(OpenCL::Device::ExecCapabilities, %i[execution_capabilities]),
    wrapped(OpenCL::Device::FPConfig, %i[double_fp_config half_fp_config single_fp_config]),
    wrapped(OpenCL::Device::IntegerDotProductCapabilities, %i[integer_dot_product_capabilities]),
    wrapped(OpenCL::Device::LocalMemType, %i[local_mem_type]),
    wrapped(OpenCL::Device::MemCacheType, %i[global_mem_cache_type]),
    wrapped(OpenCL::Device::SVMCapabilities, %i[svm_capabilities]),
    wrapped(OpenCL::Device::Type, %i[type]),
    wrapped(OpenCL::UnifiedSharedMemoryCapabilitiesINTEL,
            %w[cross_device device device_shared host shared_system].map { :"#{_1}_mem_capabilities_intel" }),
    record(OpenCL::Device::AMDDeviceAttributeQuery::AMDTopology, %i[topology_amd]),
    record(OpenCL::IntegerDotProductAccelerationProperties,
           %w[8bit 4x8bit_packed].map { :"integer_dot_product_acceleration_properties_#{_1}" }),
    record(OpenCL::LUID, %i[luid luid_khr]),
    record(OpenCL::PCIBusInfoKHR, %i[pci_bus_info_khr]),
    record(OpenCL::UUID, %i[driver_uuid driver_uuid_khr uuid uuid_khr])
  ].freeze

  # The queries whose constant is not DEVICE_ and the name in capitals.
  IRREGULAR = {
    cross_device_mem_capabilities_intel: 0x4193, device_shared_mem_capabilities_intel: 0x4192,
    driver_uuid: 0x106B, driver_uuid_khr: 0x106B, driver_version: 0x102D,
    integer_dot_product_acceleration_properties_4x8bit_packed: 0x1075, subgroup_independent_forward_progress: 0x105D
  }.freeze

  def self.named_version(version, name) = have_attributes(name:, version: OpenCL::Version.from_int(version))
  def self.number_of(name) = IRREGULAR.fetch(name) { OpenCL.const_get("DEVICE_#{name.upcase}") }
end
