//! The `clGet*Info` queries. Each row defines a Ruby method. A method named `_like_this` is private, and the Ruby
//! layer wraps it in the public method.

use crate::tables::constants::*;
use ResultType::*;

/// The C type of a query's result, which decides the Ruby value that it becomes. A plural name is an array.
#[derive(Clone, Copy)]
pub enum ResultType {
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

/// One row: a method's name, its `param_name` and its result type. Only this file can construct a row, so the `cl`
/// layer can trust the type.
pub struct Query {
    name: &'static str,
    param: u32,
    result_type: ResultType,
}

impl Query {
    pub fn name(&self) -> &'static str {
        self.name
    }

    #[inline]
    pub fn param(&self) -> u32 {
        self.param
    }

    #[inline]
    pub fn result_type(&self) -> ResultType {
        self.result_type
    }
}

macro_rules! queries {
    ($($table:ident { $($name:ident: $param:ident => $shape:expr,)* })*) => {
        $(pub static $table: &[Query] =
            &[$(Query { name: stringify!($name), param: $param as u32, result_type: $shape }),*];)*
    };
}

const USM_CAPABILITIES: ResultType = Bits("UnifiedSharedMemoryCapabilitiesINTEL");
const NAME_VERSIONS: ResultType = Records("NameVersion");
const DOT_PRODUCT: ResultType = Record("IntegerDotProductAccelerationProperties");
const SEMAPHORE_TYPES: ResultType = Enums("SemaphoreKHR::Type", 4);

queries! {
    PLATFORM {
        extensions: CL_PLATFORM_EXTENSIONS => Split(b' '),
        extensions_with_version: CL_PLATFORM_EXTENSIONS_WITH_VERSION => NAME_VERSIONS,
        host_timer_resolution: CL_PLATFORM_HOST_TIMER_RESOLUTION => U64,
        icd_suffix_khr: CL_PLATFORM_ICD_SUFFIX_KHR => Text,
        name: CL_PLATFORM_NAME => Text,
        numeric_version: CL_PLATFORM_NUMERIC_VERSION => Version,
        profile: CL_PLATFORM_PROFILE => Text,
        semaphore_types_khr: CL_PLATFORM_SEMAPHORE_TYPES_KHR => SEMAPHORE_TYPES,
        vendor: CL_PLATFORM_VENDOR => Text,
        version: CL_PLATFORM_VERSION => Text,
    }
    DEVICE {
        _max_num_sub_groups: CL_DEVICE_MAX_NUM_SUB_GROUPS => U32,
        _partition_style_ext: CL_DEVICE_PARTITION_STYLE_EXT => Words,
        _partition_type: CL_DEVICE_PARTITION_TYPE => Words,
        address_bits: CL_DEVICE_ADDRESS_BITS => U32,
        affinity_domains_ext: CL_DEVICE_AFFINITY_DOMAINS_EXT => Enums("Device::AffinityDomainEXT", 8),
        atomic_fence_capabilities: CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => Bits("Device::AtomicCapabilities"),
        atomic_memory_capabilities: CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => Bits("Device::AtomicCapabilities"),
        attribute_async_engine_count_nv: CL_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT_NV => U32,
        available: CL_DEVICE_AVAILABLE => Bool,
        available_async_queues_amd: CL_DEVICE_AVAILABLE_ASYNC_QUEUES_AMD => U32,
        board_name_amd: CL_DEVICE_BOARD_NAME_AMD => Text,
        built_in_kernels: CL_DEVICE_BUILT_IN_KERNELS => Split(b';'),
        built_in_kernels_with_version: CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION => NAME_VERSIONS,
        compiler_available: CL_DEVICE_COMPILER_AVAILABLE => Bool,
        compute_capability_major_nv: CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV => U32,
        compute_capability_minor_nv: CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV => U32,
        cross_device_mem_capabilities_intel: CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL => USM_CAPABILITIES,
        device_enqueue_capabilities: CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES => Bits("Device::EnqueueCapabilities"),
        device_enqueue_support: CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES => AnyBit,
        device_mem_capabilities_intel: CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL => USM_CAPABILITIES,
        device_shared_mem_capabilities_intel: CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL => USM_CAPABILITIES,
        double_fp_config: CL_DEVICE_DOUBLE_FP_CONFIG => Bits("Device::FPConfig"),
        driver_uuid: CL_DRIVER_UUID => Record("UUID"),
        driver_uuid_khr: CL_DRIVER_UUID_KHR => Record("UUID"),
        driver_version: CL_DRIVER_VERSION => Text,
        endian_little: CL_DEVICE_ENDIAN_LITTLE => Bool,
        error_correction_support: CL_DEVICE_ERROR_CORRECTION_SUPPORT => Bool,
        execution_capabilities: CL_DEVICE_EXECUTION_CAPABILITIES => Bits("Device::ExecCapabilities"),
        extensions: CL_DEVICE_EXTENSIONS => Split(b' '),
        extensions_with_version: CL_DEVICE_EXTENSIONS_WITH_VERSION => NAME_VERSIONS,
        generic_address_space_support: CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT => Bool,
        gfxip_major_amd: CL_DEVICE_GFXIP_MAJOR_AMD => U32,
        gfxip_minor_amd: CL_DEVICE_GFXIP_MINOR_AMD => U32,
        global_free_memory_amd: CL_DEVICE_GLOBAL_FREE_MEMORY_AMD => Sizes,
        global_mem_cache_size: CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => U64,
        global_mem_cache_type: CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => Enum("Device::MemCacheType"),
        global_mem_cacheline_size: CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => U32,
        global_mem_channel_bank_width_amd: CL_DEVICE_GLOBAL_MEM_CHANNEL_BANK_WIDTH_AMD => U32,
        global_mem_channel_banks_amd: CL_DEVICE_GLOBAL_MEM_CHANNEL_BANKS_AMD => U32,
        global_mem_channels_amd: CL_DEVICE_GLOBAL_MEM_CHANNELS_AMD => U32,
        global_mem_size: CL_DEVICE_GLOBAL_MEM_SIZE => U64,
        global_variable_preferred_total_size: CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => Size,
        gpu_overlap_nv: CL_DEVICE_GPU_OVERLAP_NV => Bool,
        half_fp_config: CL_DEVICE_HALF_FP_CONFIG => Bits("Device::FPConfig"),
        host_mem_capabilities_intel: CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL => USM_CAPABILITIES,
        host_unified_memory: CL_DEVICE_HOST_UNIFIED_MEMORY => Bool,
        il_version: CL_DEVICE_IL_VERSION => Text,
        ils_with_version: CL_DEVICE_ILS_WITH_VERSION => NAME_VERSIONS,
        image2d_max_height: CL_DEVICE_IMAGE2D_MAX_HEIGHT => Size,
        image2d_max_width: CL_DEVICE_IMAGE2D_MAX_WIDTH => Size,
        image3d_max_depth: CL_DEVICE_IMAGE3D_MAX_DEPTH => Size,
        image3d_max_height: CL_DEVICE_IMAGE3D_MAX_HEIGHT => Size,
        image3d_max_width: CL_DEVICE_IMAGE3D_MAX_WIDTH => Size,
        image_base_address_alignment: CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => U32,
        image_max_array_size: CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => Size,
        image_max_buffer_size: CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => Size,
        image_pitch_alignment: CL_DEVICE_IMAGE_PITCH_ALIGNMENT => U32,
        image_support: CL_DEVICE_IMAGE_SUPPORT => Bool,
        integer_dot_product_acceleration_properties_4x8bit_packed: CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED => DOT_PRODUCT,
        integer_dot_product_acceleration_properties_8bit: CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT => DOT_PRODUCT,
        integer_dot_product_capabilities: CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES => Bits("Device::IntegerDotProductCapabilities"),
        integrated_memory_nv: CL_DEVICE_INTEGRATED_MEMORY_NV => Bool,
        kernel_exec_timeout_nv: CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV => Bool,
        latest_conformance_version_passed: CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => Text,
        linker_available: CL_DEVICE_LINKER_AVAILABLE => Bool,
        local_mem_banks_amd: CL_DEVICE_LOCAL_MEM_BANKS_AMD => U32,
        local_mem_size: CL_DEVICE_LOCAL_MEM_SIZE => U64,
        local_mem_size_per_compute_unit_amd: CL_DEVICE_LOCAL_MEM_SIZE_PER_COMPUTE_UNIT_AMD => Size,
        local_mem_type: CL_DEVICE_LOCAL_MEM_TYPE => Enum("Device::LocalMemType"),
        luid: CL_DEVICE_LUID => Record("LUID"),
        luid_khr: CL_DEVICE_LUID_KHR => Record("LUID"),
        luid_valid: CL_DEVICE_LUID_VALID => Bool,
        luid_valid_khr: CL_DEVICE_LUID_VALID_KHR => Bool,
        max_clock_frequency: CL_DEVICE_MAX_CLOCK_FREQUENCY => U32,
        max_compute_units: CL_DEVICE_MAX_COMPUTE_UNITS => U32,
        max_constant_args: CL_DEVICE_MAX_CONSTANT_ARGS => U32,
        max_constant_buffer_size: CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => U64,
        max_global_variable_size: CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE => Size,
        max_mem_alloc_size: CL_DEVICE_MAX_MEM_ALLOC_SIZE => U64,
        max_on_device_events: CL_DEVICE_MAX_ON_DEVICE_EVENTS => U32,
        max_on_device_queues: CL_DEVICE_MAX_ON_DEVICE_QUEUES => U32,
        max_parameter_size: CL_DEVICE_MAX_PARAMETER_SIZE => Size,
        max_pipe_args: CL_DEVICE_MAX_PIPE_ARGS => U32,
        max_read_image_args: CL_DEVICE_MAX_READ_IMAGE_ARGS => U32,
        max_read_write_image_args: CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS => U32,
        max_samplers: CL_DEVICE_MAX_SAMPLERS => U32,
        max_work_group_size: CL_DEVICE_MAX_WORK_GROUP_SIZE => Size,
        max_work_group_sizes: CL_DEVICE_MAX_WORK_GROUP_SIZES => Sizes,
        max_work_item_dimensions: CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => U32,
        max_work_item_sizes: CL_DEVICE_MAX_WORK_ITEM_SIZES => Sizes,
        max_write_image_args: CL_DEVICE_MAX_WRITE_IMAGE_ARGS => U32,
        me_version_intel: CL_DEVICE_ME_VERSION_INTEL => U32,
        mem_base_addr_align: CL_DEVICE_MEM_BASE_ADDR_ALIGN => U32,
        min_data_type_align_size: CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => U32,
        name: CL_DEVICE_NAME => Text,
        native_vector_width_char: CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR => U32,
        native_vector_width_double: CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => U32,
        native_vector_width_float: CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT => U32,
        native_vector_width_half: CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => U32,
        native_vector_width_int: CL_DEVICE_NATIVE_VECTOR_WIDTH_INT => U32,
        native_vector_width_long: CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG => U32,
        native_vector_width_short: CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT => U32,
        node_mask: CL_DEVICE_NODE_MASK => U32,
        node_mask_khr: CL_DEVICE_NODE_MASK_KHR => U32,
        non_uniform_work_group_support: CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT => Bool,
        numeric_version: CL_DEVICE_NUMERIC_VERSION => Version,
        opencl_c_all_versions: CL_DEVICE_OPENCL_C_ALL_VERSIONS => NAME_VERSIONS,
        opencl_c_features: CL_DEVICE_OPENCL_C_FEATURES => NAME_VERSIONS,
        opencl_c_version: CL_DEVICE_OPENCL_C_VERSION => Text,
        parent_device: CL_DEVICE_PARENT_DEVICE => Handle(Owner::Device),
        parent_device_ext: CL_DEVICE_PARENT_DEVICE_EXT => Handle(Owner::Device),
        partition_affinity_domain: CL_DEVICE_PARTITION_AFFINITY_DOMAIN => Bits("Device::AffinityDomain"),
        partition_max_sub_devices: CL_DEVICE_PARTITION_MAX_SUB_DEVICES => U32,
        partition_properties: CL_DEVICE_PARTITION_PROPERTIES => Enums("Device::Partition", size_of::<usize>()),
        partition_types_ext: CL_DEVICE_PARTITION_TYPES_EXT => Enums("Device::PartitionEXT", 8),
        pci_bus_id_nv: CL_DEVICE_PCI_BUS_ID_NV => U32,
        pci_bus_info_khr: CL_DEVICE_PCI_BUS_INFO_KHR => Record("PCIBusInfoKHR"),
        pci_slot_id_nv: CL_DEVICE_PCI_SLOT_ID_NV => U32,
        pipe_max_active_reservations: CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS => U32,
        pipe_max_packet_size: CL_DEVICE_PIPE_MAX_PACKET_SIZE => U32,
        pipe_support: CL_DEVICE_PIPE_SUPPORT => Bool,
        platform: CL_DEVICE_PLATFORM => Handle(Owner::Platform),
        preferred_global_atomic_alignment: CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT => U32,
        preferred_interop_user_sync: CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => Bool,
        preferred_local_atomic_alignment: CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => U32,
        preferred_platform_atomic_alignment: CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT => U32,
        preferred_vector_width_char: CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR => U32,
        preferred_vector_width_double: CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE => U32,
        preferred_vector_width_float: CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT => U32,
        preferred_vector_width_half: CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF => U32,
        preferred_vector_width_int: CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT => U32,
        preferred_vector_width_long: CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG => U32,
        preferred_vector_width_short: CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT => U32,
        preferred_work_group_size_multiple: CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => Size,
        printf_buffer_size: CL_DEVICE_PRINTF_BUFFER_SIZE => Size,
        profile: CL_DEVICE_PROFILE => Text,
        profiling_timer_offset_amd: CL_DEVICE_PROFILING_TIMER_OFFSET_AMD => U64,
        profiling_timer_resolution: CL_DEVICE_PROFILING_TIMER_RESOLUTION => Size,
        queue_on_device_max_size: CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE => U32,
        queue_on_device_preferred_size: CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE => U32,
        queue_on_device_properties: CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES => Bits("CommandQueue::Properties"),
        queue_on_host_properties: CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => Bits("CommandQueue::Properties"),
        queue_properties: CL_DEVICE_QUEUE_PROPERTIES => Bits("CommandQueue::Properties"),
        reference_count: CL_DEVICE_REFERENCE_COUNT => U32,
        reference_count_ext: CL_DEVICE_REFERENCE_COUNT_EXT => U32,
        registers_per_block_nv: CL_DEVICE_REGISTERS_PER_BLOCK_NV => U32,
        semaphore_types_khr: CL_DEVICE_SEMAPHORE_TYPES_KHR => SEMAPHORE_TYPES,
        shared_system_mem_capabilities_intel: CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL => USM_CAPABILITIES,
        simd_instruction_width_amd: CL_DEVICE_SIMD_INSTRUCTION_WIDTH_AMD => U32,
        simd_per_compute_unit_amd: CL_DEVICE_SIMD_PER_COMPUTE_UNIT_AMD => U32,
        simd_width_amd: CL_DEVICE_SIMD_WIDTH_AMD => U32,
        single_fp_config: CL_DEVICE_SINGLE_FP_CONFIG => Bits("Device::FPConfig"),
        spir_versions: CL_DEVICE_SPIR_VERSIONS => Split(b' '),
        spirv_capabilities: CL_DEVICE_SPIRV_CAPABILITIES => U32s,
        spirv_extended_instruction_sets: CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS => Texts,
        spirv_extensions: CL_DEVICE_SPIRV_EXTENSIONS => Texts,
        subgroup_independent_forward_progress: CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => Bool,
        svm_capabilities: CL_DEVICE_SVM_CAPABILITIES => Bits("Device::SVMCapabilities"),
        terminate_capability_khr: CL_DEVICE_TERMINATE_CAPABILITY_KHR => U64,
        thread_trace_supported_amd: CL_DEVICE_THREAD_TRACE_SUPPORTED_AMD => Bool,
        topology_amd: CL_DEVICE_TOPOLOGY_AMD => Record("Device::AMDDeviceAttributeQuery::AMDTopology"),
        type: CL_DEVICE_TYPE => Bits("Device::Type"),
        uuid: CL_DEVICE_UUID => Record("UUID"),
        uuid_khr: CL_DEVICE_UUID_KHR => Record("UUID"),
        vendor: CL_DEVICE_VENDOR => Text,
        vendor_id: CL_DEVICE_VENDOR_ID => U32,
        version: CL_DEVICE_VERSION => Text,
        warp_size_nv: CL_DEVICE_WARP_SIZE_NV => U32,
        wavefront_width_amd: CL_DEVICE_WAVEFRONT_WIDTH_AMD => U32,
        work_group_collective_functions_support: CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT => Bool,
    }
    CONTEXT {
        _properties: CL_CONTEXT_PROPERTIES => Words,
        devices: CL_CONTEXT_DEVICES => Devices,
        num_devices: CL_CONTEXT_NUM_DEVICES => U32,
        reference_count: CL_CONTEXT_REFERENCE_COUNT => U32,
    }
    QUEUE {
        context: CL_QUEUE_CONTEXT => Handle(Owner::Context),
        device: CL_QUEUE_DEVICE => Handle(Owner::Device),
        device_default: CL_QUEUE_DEVICE_DEFAULT => Handle(Owner::Queue),
        priority_khr: CL_QUEUE_PRIORITY_KHR => Enum("CommandQueue::PriorityKHR"),
        properties: CL_QUEUE_PROPERTIES => Bits("CommandQueue::Properties"),
        properties_array: CL_QUEUE_PROPERTIES_ARRAY => U64s,
        reference_count: CL_QUEUE_REFERENCE_COUNT => U32,
        size: CL_QUEUE_SIZE => U32,
        throttle_khr: CL_QUEUE_THROTTLE_KHR => Enum("CommandQueue::ThrottleKHR"),
    }
    MEM {
        associated_memobject: CL_MEM_ASSOCIATED_MEMOBJECT => Handle(Owner::Mem),
        context: CL_MEM_CONTEXT => Handle(Owner::Context),
        host_ptr: CL_MEM_HOST_PTR => Address,
        map_count: CL_MEM_MAP_COUNT => U32,
        offset: CL_MEM_OFFSET => Size,
        properties: CL_MEM_PROPERTIES => U64s,
        reference_count: CL_MEM_REFERENCE_COUNT => U32,
        size: CL_MEM_SIZE => Size,
        type: CL_MEM_TYPE => Enum("Mem::Type"),
        uses_svm_pointer: CL_MEM_USES_SVM_POINTER => Bool,
    }
    GL_TEXTURE {
        gl_mipmap_level: CL_GL_MIPMAP_LEVEL => I32,
        gl_texture_target: CL_GL_TEXTURE_TARGET => U32,
    }
    IMAGE {
        array_size: CL_IMAGE_ARRAY_SIZE => Size,
        buffer: CL_IMAGE_BUFFER => Handle(Owner::Buffer),
        depth: CL_IMAGE_DEPTH => Size,
        element_size: CL_IMAGE_ELEMENT_SIZE => Size,
        format: CL_IMAGE_FORMAT => Record("ImageFormat"),
        height: CL_IMAGE_HEIGHT => Size,
        num_mip_levels: CL_IMAGE_NUM_MIP_LEVELS => U32,
        num_samples: CL_IMAGE_NUM_SAMPLES => U32,
        row_pitch: CL_IMAGE_ROW_PITCH => Size,
        slice_pitch: CL_IMAGE_SLICE_PITCH => Size,
        width: CL_IMAGE_WIDTH => Size,
    }
    PIPE {
        max_packets: CL_PIPE_MAX_PACKETS => U32,
        packet_size: CL_PIPE_PACKET_SIZE => U32,
        properties: CL_PIPE_PROPERTIES => Words,
    }
    SAMPLER {
        addressing_mode: CL_SAMPLER_ADDRESSING_MODE => Enum("AddressingMode"),
        context: CL_SAMPLER_CONTEXT => Handle(Owner::Context),
        filter_mode: CL_SAMPLER_FILTER_MODE => Enum("FilterMode"),
        normalized_coords: CL_SAMPLER_NORMALIZED_COORDS => Bool,
        properties: CL_SAMPLER_PROPERTIES => U64s,
        reference_count: CL_SAMPLER_REFERENCE_COUNT => U32,
    }
    PROGRAM {
        _il: CL_PROGRAM_IL => Bytes,
        binary_sizes: CL_PROGRAM_BINARY_SIZES => Sizes,
        context: CL_PROGRAM_CONTEXT => Handle(Owner::Context),
        debug_info_sizes_intel: CL_PROGRAM_DEBUG_INFO_SIZES_INTEL => Sizes,
        devices: CL_PROGRAM_DEVICES => Devices,
        num_devices: CL_PROGRAM_NUM_DEVICES => U32,
        num_kernels: CL_PROGRAM_NUM_KERNELS => Size,
        reference_count: CL_PROGRAM_REFERENCE_COUNT => U32,
        scope_global_ctors_present: CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT => Bool,
        scope_global_dtors_present: CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => Bool,
    }
    PROGRAM_BUILD {
        binary_type: CL_PROGRAM_BINARY_TYPE => Enum("Program::BinaryType"),
        build_global_variable_total_size: CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => Size,
        build_log: CL_PROGRAM_BUILD_LOG => Text,
        build_options: CL_PROGRAM_BUILD_OPTIONS => Text,
        build_status: CL_PROGRAM_BUILD_STATUS => Enum("BuildStatus"),
    }
    KERNEL {
        _binary_program_intel: CL_KERNEL_BINARY_PROGRAM_INTEL => Bytes,
        attributes: CL_KERNEL_ATTRIBUTES => Split(b' '),
        binary_sizes_intel: CL_KERNEL_BINARY_SIZES_INTEL => Sizes,
        context: CL_KERNEL_CONTEXT => Handle(Owner::Context),
        function_name: CL_KERNEL_FUNCTION_NAME => Text,
        num_args: CL_KERNEL_NUM_ARGS => U32,
        program: CL_KERNEL_PROGRAM => Handle(Owner::Program),
        reference_count: CL_KERNEL_REFERENCE_COUNT => U32,
    }
    KERNEL_WORK_GROUP {
        _device_binary_intel: CL_KERNEL_BINARY_PROGRAM_INTEL => Bytes,
        compile_work_group_size: CL_KERNEL_COMPILE_WORK_GROUP_SIZE => Sizes,
        global_work_size: CL_KERNEL_GLOBAL_WORK_SIZE => Sizes,
        local_mem_size: CL_KERNEL_LOCAL_MEM_SIZE => U64,
        preferred_work_group_size_multiple: CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => Size,
        private_mem_size: CL_KERNEL_PRIVATE_MEM_SIZE => U64,
        work_group_size: CL_KERNEL_WORK_GROUP_SIZE => Size,
    }
    KERNEL_ARG {
        access_qualifier: CL_KERNEL_ARG_ACCESS_QUALIFIER => Enum("Kernel::Arg::AccessQualifier"),
        address_qualifier: CL_KERNEL_ARG_ADDRESS_QUALIFIER => Enum("Kernel::Arg::AddressQualifier"),
        name: CL_KERNEL_ARG_NAME => Text,
        type_name: CL_KERNEL_ARG_TYPE_NAME => Text,
        type_qualifier: CL_KERNEL_ARG_TYPE_QUALIFIER => Bits("Kernel::Arg::TypeQualifier"),
    }
    EVENT {
        command_queue: CL_EVENT_COMMAND_QUEUE => Handle(Owner::Queue),
        command_type: CL_EVENT_COMMAND_TYPE => Enum("CommandType"),
        context: CL_EVENT_CONTEXT => Handle(Owner::Context),
        reference_count: CL_EVENT_REFERENCE_COUNT => U32,
    }
    PROFILING {
        profiling_command_complete: CL_PROFILING_COMMAND_COMPLETE => U64,
        profiling_command_end: CL_PROFILING_COMMAND_END => U64,
        profiling_command_queued: CL_PROFILING_COMMAND_QUEUED => U64,
        profiling_command_start: CL_PROFILING_COMMAND_START => U64,
        profiling_command_submit: CL_PROFILING_COMMAND_SUBMIT => U64,
    }
    ACCELERATOR {
        _descriptor_intel: CL_ACCELERATOR_DESCRIPTOR_INTEL => Bytes,
        context_intel: CL_ACCELERATOR_CONTEXT_INTEL => Handle(Owner::Context),
        reference_count_intel: CL_ACCELERATOR_REFERENCE_COUNT_INTEL => U32,
        type_intel: CL_ACCELERATOR_TYPE_INTEL => U32,
    }
    SEMAPHORE {
        context: CL_SEMAPHORE_CONTEXT_KHR => Handle(Owner::Context),
        payload: CL_SEMAPHORE_PAYLOAD_KHR => U64,
        properties: CL_SEMAPHORE_PROPERTIES_KHR => U64s,
        reference_count: CL_SEMAPHORE_REFERENCE_COUNT_KHR => U32,
        type: CL_SEMAPHORE_TYPE_KHR => Enum("SemaphoreKHR::Type"),
    }
    USM_ALLOCATION {
        mem_alloc_base_ptr_intel: CL_MEM_ALLOC_BASE_PTR_INTEL => Address,
        mem_alloc_device_intel: CL_MEM_ALLOC_DEVICE_INTEL => Handle(Owner::Device),
        mem_alloc_flags_intel: CL_MEM_ALLOC_FLAGS_INTEL => Bits("Mem::AllocFlagsINTEL"),
        mem_alloc_size_intel: CL_MEM_ALLOC_SIZE_INTEL => Size,
        mem_alloc_type_intel: CL_MEM_ALLOC_TYPE_INTEL => Enum("Mem::UnifiedSharedMemoryTypeINTEL"),
    }
}
