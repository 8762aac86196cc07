//! The `clGet*Info` queries. A row defines a method; one named `_like_this` is private, for the Ruby
//! layer to finish.

use super::constants::*;
use Shape::*;

/// What a query's bytes hold, and so what Ruby gets.
#[derive(Clone, Copy)]
pub enum Shape {
    I32,
    U32,
    U64,
    Size,
    /// 0 or 1; the row also defines a `?` method.
    Bool,
    /// A 64-bit field reported as [`Bool`]: whether any bit is set.
    AnyBit,
    Text,
    /// Text split at a character.
    Split(u8),
    /// Raw bytes as a binary String.
    Bytes,
    U32s,
    U64s,
    Sizes,
    /// `intptr_t` values, as in property lists.
    Words,
    /// Addresses of C strings.
    Texts,
    Address,
    /// A 32-bit value of the Enum class at this path.
    Enum(&'static str),
    /// A 64-bit value of the Bitfield class at this path.
    Bits(&'static str),
    /// A list of values of an Enum class, each of this many bytes.
    Enums(&'static str, usize),
    Version,
    /// One instance of the Struct class at this path.
    Record(&'static str),
    Records(&'static str),
    /// A handle, or nil for NULL.
    Handle(Owner),
    Devices,
}

/// The classes of handle that a query can return.
#[derive(Clone, Copy)]
pub enum Owner {
    Platform,
    Device,
    Context,
    Queue,
    Mem,
    Buffer,
    Program,
}

pub struct Query {
    pub name: &'static str,
    pub param: u32,
    pub shape: Shape,
}

macro_rules! queries {
    ($($table:ident { $($name:ident: $param:ident => $shape:expr,)* })*) => {
        $(pub static $table: &[Query] =
            &[$(Query { name: stringify!($name), param: $param, shape: $shape }),*];)*
    };
}

const USM_CAPABILITIES: Shape = Bits("UnifiedSharedMemoryCapabilitiesINTEL");
const NAME_VERSIONS: Shape = Records("NameVersion");
const DOT_PRODUCT: Shape = Record("IntegerDotProductAccelerationProperties");
const SEMAPHORE_TYPES: Shape = Enums("SemaphoreKHR::Type", 4);

queries! {
    PLATFORM {
        extensions: PLATFORM_EXTENSIONS => Split(b' '),
        extensions_with_version: PLATFORM_EXTENSIONS_WITH_VERSION => NAME_VERSIONS,
        host_timer_resolution: PLATFORM_HOST_TIMER_RESOLUTION => U64,
        icd_suffix_khr: PLATFORM_ICD_SUFFIX_KHR => Text,
        name: PLATFORM_NAME => Text,
        numeric_version: PLATFORM_NUMERIC_VERSION => Version,
        profile: PLATFORM_PROFILE => Text,
        semaphore_types_khr: PLATFORM_SEMAPHORE_TYPES_KHR => SEMAPHORE_TYPES,
        vendor: PLATFORM_VENDOR => Text,
        version: PLATFORM_VERSION => Text,
    }
    DEVICE {
        _max_num_sub_groups: DEVICE_MAX_NUM_SUB_GROUPS => U32,
        _partition_style_ext: DEVICE_PARTITION_STYLE_EXT => Words,
        _partition_type: DEVICE_PARTITION_TYPE => Words,
        address_bits: DEVICE_ADDRESS_BITS => U32,
        affinity_domains_ext: DEVICE_AFFINITY_DOMAINS_EXT => Enums("Device::AffinityDomainEXT", 8),
        atomic_fence_capabilities: DEVICE_ATOMIC_FENCE_CAPABILITIES => Bits("Device::AtomicCapabilities"),
        atomic_memory_capabilities: DEVICE_ATOMIC_MEMORY_CAPABILITIES => Bits("Device::AtomicCapabilities"),
        attribute_async_engine_count_nv: DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT_NV => U32,
        available: DEVICE_AVAILABLE => Bool,
        available_async_queues_amd: DEVICE_AVAILABLE_ASYNC_QUEUES_AMD => U32,
        board_name_amd: DEVICE_BOARD_NAME_AMD => Text,
        built_in_kernels: DEVICE_BUILT_IN_KERNELS => Split(b';'),
        built_in_kernels_with_version: DEVICE_BUILT_IN_KERNELS_WITH_VERSION => NAME_VERSIONS,
        compiler_available: DEVICE_COMPILER_AVAILABLE => Bool,
        compute_capability_major_nv: DEVICE_COMPUTE_CAPABILITY_MAJOR_NV => U32,
        compute_capability_minor_nv: DEVICE_COMPUTE_CAPABILITY_MINOR_NV => U32,
        cross_device_mem_capabilities_intel: DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL => USM_CAPABILITIES,
        device_enqueue_capabilities: DEVICE_DEVICE_ENQUEUE_CAPABILITIES => Bits("Device::EnqueueCapabilities"),
        device_enqueue_support: DEVICE_DEVICE_ENQUEUE_CAPABILITIES => AnyBit,
        device_mem_capabilities_intel: DEVICE_DEVICE_MEM_CAPABILITIES_INTEL => USM_CAPABILITIES,
        device_shared_mem_capabilities_intel: DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL => USM_CAPABILITIES,
        double_fp_config: DEVICE_DOUBLE_FP_CONFIG => Bits("Device::FPConfig"),
        driver_uuid: DRIVER_UUID => Record("UUID"),
        driver_uuid_khr: DRIVER_UUID_KHR => Record("UUID"),
        driver_version: DRIVER_VERSION => Text,
        endian_little: DEVICE_ENDIAN_LITTLE => Bool,
        error_correction_support: DEVICE_ERROR_CORRECTION_SUPPORT => Bool,
        execution_capabilities: DEVICE_EXECUTION_CAPABILITIES => Bits("Device::ExecCapabilities"),
        extensions: DEVICE_EXTENSIONS => Split(b' '),
        extensions_with_version: DEVICE_EXTENSIONS_WITH_VERSION => NAME_VERSIONS,
        generic_address_space_support: DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT => Bool,
        gfxip_major_amd: DEVICE_GFXIP_MAJOR_AMD => U32,
        gfxip_minor_amd: DEVICE_GFXIP_MINOR_AMD => U32,
        global_free_memory_amd: DEVICE_GLOBAL_FREE_MEMORY_AMD => Sizes,
        global_mem_cache_size: DEVICE_GLOBAL_MEM_CACHE_SIZE => U64,
        global_mem_cache_type: DEVICE_GLOBAL_MEM_CACHE_TYPE => Enum("Device::MemCacheType"),
        global_mem_cacheline_size: DEVICE_GLOBAL_MEM_CACHELINE_SIZE => U32,
        global_mem_channel_bank_width_amd: DEVICE_GLOBAL_MEM_CHANNEL_BANK_WIDTH_AMD => U32,
        global_mem_channel_banks_amd: DEVICE_GLOBAL_MEM_CHANNEL_BANKS_AMD => U32,
        global_mem_channels_amd: DEVICE_GLOBAL_MEM_CHANNELS_AMD => U32,
        global_mem_size: DEVICE_GLOBAL_MEM_SIZE => U64,
        global_variable_preferred_total_size: DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => Size,
        gpu_overlap_nv: DEVICE_GPU_OVERLAP_NV => Bool,
        half_fp_config: DEVICE_HALF_FP_CONFIG => Bits("Device::FPConfig"),
        host_mem_capabilities_intel: DEVICE_HOST_MEM_CAPABILITIES_INTEL => USM_CAPABILITIES,
        host_unified_memory: DEVICE_HOST_UNIFIED_MEMORY => Bool,
        il_version: DEVICE_IL_VERSION => Text,
        ils_with_version: DEVICE_ILS_WITH_VERSION => NAME_VERSIONS,
        image2d_max_height: DEVICE_IMAGE2D_MAX_HEIGHT => Size,
        image2d_max_width: DEVICE_IMAGE2D_MAX_WIDTH => Size,
        image3d_max_depth: DEVICE_IMAGE3D_MAX_DEPTH => Size,
        image3d_max_height: DEVICE_IMAGE3D_MAX_HEIGHT => Size,
        image3d_max_width: DEVICE_IMAGE3D_MAX_WIDTH => Size,
        image_base_address_alignment: DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => U32,
        image_max_array_size: DEVICE_IMAGE_MAX_ARRAY_SIZE => Size,
        image_max_buffer_size: DEVICE_IMAGE_MAX_BUFFER_SIZE => Size,
        image_pitch_alignment: DEVICE_IMAGE_PITCH_ALIGNMENT => U32,
        image_support: DEVICE_IMAGE_SUPPORT => Bool,
        integer_dot_product_acceleration_properties_4x8bit_packed: DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED => DOT_PRODUCT,
        integer_dot_product_acceleration_properties_8bit: DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT => DOT_PRODUCT,
        integer_dot_product_capabilities: DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES => Bits("Device::IntegerDotProductCapabilities"),
        integrated_memory_nv: DEVICE_INTEGRATED_MEMORY_NV => Bool,
        kernel_exec_timeout_nv: DEVICE_KERNEL_EXEC_TIMEOUT_NV => Bool,
        latest_conformance_version_passed: DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => Text,
        linker_available: DEVICE_LINKER_AVAILABLE => Bool,
        local_mem_banks_amd: DEVICE_LOCAL_MEM_BANKS_AMD => U32,
        local_mem_size: DEVICE_LOCAL_MEM_SIZE => U64,
        local_mem_size_per_compute_unit_amd: DEVICE_LOCAL_MEM_SIZE_PER_COMPUTE_UNIT_AMD => Size,
        local_mem_type: DEVICE_LOCAL_MEM_TYPE => Enum("Device::LocalMemType"),
        luid: DEVICE_LUID => Record("LUID"),
        luid_khr: DEVICE_LUID_KHR => Record("LUID"),
        luid_valid: DEVICE_LUID_VALID => Bool,
        luid_valid_khr: DEVICE_LUID_VALID_KHR => Bool,
        max_clock_frequency: DEVICE_MAX_CLOCK_FREQUENCY => U32,
        max_compute_units: DEVICE_MAX_COMPUTE_UNITS => U32,
        max_constant_args: DEVICE_MAX_CONSTANT_ARGS => U32,
        max_constant_buffer_size: DEVICE_MAX_CONSTANT_BUFFER_SIZE => U64,
        max_global_variable_size: DEVICE_MAX_GLOBAL_VARIABLE_SIZE => Size,
        max_mem_alloc_size: DEVICE_MAX_MEM_ALLOC_SIZE => U64,
        max_on_device_events: DEVICE_MAX_ON_DEVICE_EVENTS => U32,
        max_on_device_queues: DEVICE_MAX_ON_DEVICE_QUEUES => U32,
        max_parameter_size: DEVICE_MAX_PARAMETER_SIZE => Size,
        max_pipe_args: DEVICE_MAX_PIPE_ARGS => U32,
        max_read_image_args: DEVICE_MAX_READ_IMAGE_ARGS => U32,
        max_read_write_image_args: DEVICE_MAX_READ_WRITE_IMAGE_ARGS => U32,
        max_samplers: DEVICE_MAX_SAMPLERS => U32,
        max_work_group_size: DEVICE_MAX_WORK_GROUP_SIZE => Size,
        max_work_group_sizes: DEVICE_MAX_WORK_GROUP_SIZES => Sizes,
        max_work_item_dimensions: DEVICE_MAX_WORK_ITEM_DIMENSIONS => U32,
        max_work_item_sizes: DEVICE_MAX_WORK_ITEM_SIZES => Sizes,
        max_write_image_args: DEVICE_MAX_WRITE_IMAGE_ARGS => U32,
        me_version_intel: DEVICE_ME_VERSION_INTEL => U32,
        mem_base_addr_align: DEVICE_MEM_BASE_ADDR_ALIGN => U32,
        min_data_type_align_size: DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => U32,
        name: DEVICE_NAME => Text,
        native_vector_width_char: DEVICE_NATIVE_VECTOR_WIDTH_CHAR => U32,
        native_vector_width_double: DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => U32,
        native_vector_width_float: DEVICE_NATIVE_VECTOR_WIDTH_FLOAT => U32,
        native_vector_width_half: DEVICE_NATIVE_VECTOR_WIDTH_HALF => U32,
        native_vector_width_int: DEVICE_NATIVE_VECTOR_WIDTH_INT => U32,
        native_vector_width_long: DEVICE_NATIVE_VECTOR_WIDTH_LONG => U32,
        native_vector_width_short: DEVICE_NATIVE_VECTOR_WIDTH_SHORT => U32,
        node_mask: DEVICE_NODE_MASK => U32,
        node_mask_khr: DEVICE_NODE_MASK_KHR => U32,
        non_uniform_work_group_support: DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT => Bool,
        numeric_version: DEVICE_NUMERIC_VERSION => Version,
        opencl_c_all_versions: DEVICE_OPENCL_C_ALL_VERSIONS => NAME_VERSIONS,
        opencl_c_features: DEVICE_OPENCL_C_FEATURES => NAME_VERSIONS,
        opencl_c_version: DEVICE_OPENCL_C_VERSION => Text,
        parent_device: DEVICE_PARENT_DEVICE => Handle(Owner::Device),
        parent_device_ext: DEVICE_PARENT_DEVICE_EXT => Handle(Owner::Device),
        partition_affinity_domain: DEVICE_PARTITION_AFFINITY_DOMAIN => Bits("Device::AffinityDomain"),
        partition_max_sub_devices: DEVICE_PARTITION_MAX_SUB_DEVICES => U32,
        partition_properties: DEVICE_PARTITION_PROPERTIES => Enums("Device::Partition", size_of::<usize>()),
        partition_types_ext: DEVICE_PARTITION_TYPES_EXT => Enums("Device::PartitionEXT", 8),
        pci_bus_id_nv: DEVICE_PCI_BUS_ID_NV => U32,
        pci_bus_info_khr: DEVICE_PCI_BUS_INFO_KHR => Record("PCIBusInfoKHR"),
        pci_slot_id_nv: DEVICE_PCI_SLOT_ID_NV => U32,
        pipe_max_active_reservations: DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS => U32,
        pipe_max_packet_size: DEVICE_PIPE_MAX_PACKET_SIZE => U32,
        pipe_support: DEVICE_PIPE_SUPPORT => Bool,
        platform: DEVICE_PLATFORM => Handle(Owner::Platform),
        preferred_global_atomic_alignment: DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT => U32,
        preferred_interop_user_sync: DEVICE_PREFERRED_INTEROP_USER_SYNC => Bool,
        preferred_local_atomic_alignment: DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => U32,
        preferred_platform_atomic_alignment: DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT => U32,
        preferred_vector_width_char: DEVICE_PREFERRED_VECTOR_WIDTH_CHAR => U32,
        preferred_vector_width_double: DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE => U32,
        preferred_vector_width_float: DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT => U32,
        preferred_vector_width_half: DEVICE_PREFERRED_VECTOR_WIDTH_HALF => U32,
        preferred_vector_width_int: DEVICE_PREFERRED_VECTOR_WIDTH_INT => U32,
        preferred_vector_width_long: DEVICE_PREFERRED_VECTOR_WIDTH_LONG => U32,
        preferred_vector_width_short: DEVICE_PREFERRED_VECTOR_WIDTH_SHORT => U32,
        preferred_work_group_size_multiple: DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => Size,
        printf_buffer_size: DEVICE_PRINTF_BUFFER_SIZE => Size,
        profile: DEVICE_PROFILE => Text,
        profiling_timer_offset_amd: DEVICE_PROFILING_TIMER_OFFSET_AMD => U64,
        profiling_timer_resolution: DEVICE_PROFILING_TIMER_RESOLUTION => Size,
        queue_on_device_max_size: DEVICE_QUEUE_ON_DEVICE_MAX_SIZE => U32,
        queue_on_device_preferred_size: DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE => U32,
        queue_on_device_properties: DEVICE_QUEUE_ON_DEVICE_PROPERTIES => Bits("CommandQueue::Properties"),
        queue_on_host_properties: DEVICE_QUEUE_ON_HOST_PROPERTIES => Bits("CommandQueue::Properties"),
        queue_properties: DEVICE_QUEUE_PROPERTIES => Bits("CommandQueue::Properties"),
        reference_count: DEVICE_REFERENCE_COUNT => U32,
        reference_count_ext: DEVICE_REFERENCE_COUNT_EXT => U32,
        registers_per_block_nv: DEVICE_REGISTERS_PER_BLOCK_NV => U32,
        semaphore_types_khr: DEVICE_SEMAPHORE_TYPES_KHR => SEMAPHORE_TYPES,
        shared_system_mem_capabilities_intel: DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL => USM_CAPABILITIES,
        simd_instruction_width_amd: DEVICE_SIMD_INSTRUCTION_WIDTH_AMD => U32,
        simd_per_compute_unit_amd: DEVICE_SIMD_PER_COMPUTE_UNIT_AMD => U32,
        simd_width_amd: DEVICE_SIMD_WIDTH_AMD => U32,
        single_fp_config: DEVICE_SINGLE_FP_CONFIG => Bits("Device::FPConfig"),
        spir_versions: DEVICE_SPIR_VERSIONS => Split(b' '),
        spirv_capabilities: DEVICE_SPIRV_CAPABILITIES => U32s,
        spirv_extended_instruction_sets: DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS => Texts,
        spirv_extensions: DEVICE_SPIRV_EXTENSIONS => Texts,
        subgroup_independent_forward_progress: DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => Bool,
        svm_capabilities: DEVICE_SVM_CAPABILITIES => Bits("Device::SVMCapabilities"),
        terminate_capability_khr: DEVICE_TERMINATE_CAPABILITY_KHR => U64,
        thread_trace_supported_amd: DEVICE_THREAD_TRACE_SUPPORTED_AMD => Bool,
        topology_amd: DEVICE_TOPOLOGY_AMD => Record("Device::AMDDeviceAttributeQuery::AMDTopology"),
        type: DEVICE_TYPE => Bits("Device::Type"),
        uuid: DEVICE_UUID => Record("UUID"),
        uuid_khr: DEVICE_UUID_KHR => Record("UUID"),
        vendor: DEVICE_VENDOR => Text,
        vendor_id: DEVICE_VENDOR_ID => U32,
        version: DEVICE_VERSION => Text,
        warp_size_nv: DEVICE_WARP_SIZE_NV => U32,
        wavefront_width_amd: DEVICE_WAVEFRONT_WIDTH_AMD => U32,
        work_group_collective_functions_support: DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT => Bool,
    }
    CONTEXT {
        _properties: CONTEXT_PROPERTIES => Words,
        devices: CONTEXT_DEVICES => Devices,
        num_devices: CONTEXT_NUM_DEVICES => U32,
        reference_count: CONTEXT_REFERENCE_COUNT => U32,
    }
    QUEUE {
        context: QUEUE_CONTEXT => Handle(Owner::Context),
        device: QUEUE_DEVICE => Handle(Owner::Device),
        device_default: QUEUE_DEVICE_DEFAULT => Handle(Owner::Queue),
        priority_khr: QUEUE_PRIORITY_KHR => Enum("CommandQueue::PriorityKHR"),
        properties: QUEUE_PROPERTIES => Bits("CommandQueue::Properties"),
        properties_array: QUEUE_PROPERTIES_ARRAY => U64s,
        reference_count: QUEUE_REFERENCE_COUNT => U32,
        size: QUEUE_SIZE => U32,
        throttle_khr: QUEUE_THROTTLE_KHR => Enum("CommandQueue::ThrottleKHR"),
    }
    MEM {
        associated_memobject: MEM_ASSOCIATED_MEMOBJECT => Handle(Owner::Mem),
        context: MEM_CONTEXT => Handle(Owner::Context),
        host_ptr: MEM_HOST_PTR => Address,
        map_count: MEM_MAP_COUNT => U32,
        offset: MEM_OFFSET => Size,
        properties: MEM_PROPERTIES => U64s,
        reference_count: MEM_REFERENCE_COUNT => U32,
        size: MEM_SIZE => Size,
        type: MEM_TYPE => Enum("Mem::Type"),
        uses_svm_pointer: MEM_USES_SVM_POINTER => Bool,
    }
    GL_TEXTURE {
        gl_mipmap_level: GL_MIPMAP_LEVEL => I32,
        gl_texture_target: GL_TEXTURE_TARGET => U32,
    }
    IMAGE {
        array_size: IMAGE_ARRAY_SIZE => Size,
        buffer: IMAGE_BUFFER => Handle(Owner::Buffer),
        depth: IMAGE_DEPTH => Size,
        element_size: IMAGE_ELEMENT_SIZE => Size,
        format: IMAGE_FORMAT => Record("ImageFormat"),
        height: IMAGE_HEIGHT => Size,
        num_mip_levels: IMAGE_NUM_MIP_LEVELS => U32,
        num_samples: IMAGE_NUM_SAMPLES => U32,
        row_pitch: IMAGE_ROW_PITCH => Size,
        slice_pitch: IMAGE_SLICE_PITCH => Size,
        width: IMAGE_WIDTH => Size,
    }
    PIPE {
        max_packets: PIPE_MAX_PACKETS => U32,
        packet_size: PIPE_PACKET_SIZE => U32,
        properties: PIPE_PROPERTIES => Words,
    }
    SAMPLER {
        addressing_mode: SAMPLER_ADDRESSING_MODE => Enum("AddressingMode"),
        context: SAMPLER_CONTEXT => Handle(Owner::Context),
        filter_mode: SAMPLER_FILTER_MODE => Enum("FilterMode"),
        normalized_coords: SAMPLER_NORMALIZED_COORDS => Bool,
        properties: SAMPLER_PROPERTIES => U64s,
        reference_count: SAMPLER_REFERENCE_COUNT => U32,
    }
    PROGRAM {
        _il: PROGRAM_IL => Bytes,
        binary_sizes: PROGRAM_BINARY_SIZES => Sizes,
        context: PROGRAM_CONTEXT => Handle(Owner::Context),
        debug_info_sizes_intel: PROGRAM_DEBUG_INFO_SIZES_INTEL => Sizes,
        devices: PROGRAM_DEVICES => Devices,
        num_devices: PROGRAM_NUM_DEVICES => U32,
        num_kernels: PROGRAM_NUM_KERNELS => Size,
        reference_count: PROGRAM_REFERENCE_COUNT => U32,
        scope_global_ctors_present: PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT => Bool,
        scope_global_dtors_present: PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => Bool,
    }
    PROGRAM_BUILD {
        binary_type: PROGRAM_BINARY_TYPE => Enum("Program::BinaryType"),
        build_global_variable_total_size: PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => Size,
        build_log: PROGRAM_BUILD_LOG => Text,
        build_options: PROGRAM_BUILD_OPTIONS => Text,
        build_status: PROGRAM_BUILD_STATUS => Enum("BuildStatus"),
    }
    KERNEL {
        _binary_program_intel: KERNEL_BINARY_PROGRAM_INTEL => Bytes,
        attributes: KERNEL_ATTRIBUTES => Split(b' '),
        binary_sizes_intel: KERNEL_BINARY_SIZES_INTEL => Sizes,
        context: KERNEL_CONTEXT => Handle(Owner::Context),
        function_name: KERNEL_FUNCTION_NAME => Text,
        num_args: KERNEL_NUM_ARGS => U32,
        program: KERNEL_PROGRAM => Handle(Owner::Program),
        reference_count: KERNEL_REFERENCE_COUNT => U32,
    }
    KERNEL_WORK_GROUP {
        _device_binary_intel: KERNEL_BINARY_PROGRAM_INTEL => Bytes,
        compile_work_group_size: KERNEL_COMPILE_WORK_GROUP_SIZE => Sizes,
        global_work_size: KERNEL_GLOBAL_WORK_SIZE => Sizes,
        local_mem_size: KERNEL_LOCAL_MEM_SIZE => U64,
        preferred_work_group_size_multiple: KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => Size,
        private_mem_size: KERNEL_PRIVATE_MEM_SIZE => U64,
        work_group_size: KERNEL_WORK_GROUP_SIZE => Size,
    }
    KERNEL_ARG {
        access_qualifier: KERNEL_ARG_ACCESS_QUALIFIER => Enum("Kernel::Arg::AccessQualifier"),
        address_qualifier: KERNEL_ARG_ADDRESS_QUALIFIER => Enum("Kernel::Arg::AddressQualifier"),
        name: KERNEL_ARG_NAME => Text,
        type_name: KERNEL_ARG_TYPE_NAME => Text,
        type_qualifier: KERNEL_ARG_TYPE_QUALIFIER => Bits("Kernel::Arg::TypeQualifier"),
    }
    EVENT {
        command_queue: EVENT_COMMAND_QUEUE => Handle(Owner::Queue),
        command_type: EVENT_COMMAND_TYPE => Enum("CommandType"),
        context: EVENT_CONTEXT => Handle(Owner::Context),
        reference_count: EVENT_REFERENCE_COUNT => U32,
    }
    PROFILING {
        profiling_command_complete: PROFILING_COMMAND_COMPLETE => U64,
        profiling_command_end: PROFILING_COMMAND_END => U64,
        profiling_command_queued: PROFILING_COMMAND_QUEUED => U64,
        profiling_command_start: PROFILING_COMMAND_START => U64,
        profiling_command_submit: PROFILING_COMMAND_SUBMIT => U64,
    }
    ACCELERATOR {
        _descriptor_intel: ACCELERATOR_DESCRIPTOR_INTEL => Bytes,
        context_intel: ACCELERATOR_CONTEXT_INTEL => Handle(Owner::Context),
        reference_count_intel: ACCELERATOR_REFERENCE_COUNT_INTEL => U32,
        type_intel: ACCELERATOR_TYPE_INTEL => U32,
    }
    SEMAPHORE {
        context: SEMAPHORE_CONTEXT_KHR => Handle(Owner::Context),
        payload: SEMAPHORE_PAYLOAD_KHR => U64,
        properties: SEMAPHORE_PROPERTIES_KHR => U64s,
        reference_count: SEMAPHORE_REFERENCE_COUNT_KHR => U32,
        type: SEMAPHORE_TYPE_KHR => Enum("SemaphoreKHR::Type"),
    }
    USM_ALLOCATION {
        mem_alloc_base_ptr_intel: MEM_ALLOC_BASE_PTR_INTEL => Address,
        mem_alloc_device_intel: MEM_ALLOC_DEVICE_INTEL => Handle(Owner::Device),
        mem_alloc_flags_intel: MEM_ALLOC_FLAGS_INTEL => Bits("Mem::AllocFlagsINTEL"),
        mem_alloc_size_intel: MEM_ALLOC_SIZE_INTEL => Size,
        mem_alloc_type_intel: MEM_ALLOC_TYPE_INTEL => Enum("Mem::UnifiedSharedMemoryTypeINTEL"),
    }
}
