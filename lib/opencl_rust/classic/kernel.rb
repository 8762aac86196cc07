# frozen_string_literal: true

module OpenCL
  # One kernel function and its arguments.
  class Kernel
    # One parameter of a kernel.
    class Arg
      attr_reader :kernel, :index

      def initialize(kernel, index)
        @kernel = kernel
        @index = index
      end

      def platform = kernel.platform
      def set(value, size = nil) = kernel.set_arg(index, value, size)
    end

    operation :suggested_local_work_size, %i[queue global_work_size], :global_work_offset

    def args = Array.new(num_args) { |index| Arg.new(self, index) }
    def platform = context.platform

    # A new kernel object, whose arguments start as copies of this kernel's. `dup` shares the kernel object.
    def clone(**) = _clone

    def max_num_sub_groups(device = nil) = _sub_group_info(MAX_NUM_SUB_GROUPS, nil, device, false)
    def compile_num_sub_groups(device = nil) = _sub_group_info(COMPILE_NUM_SUB_GROUPS, nil, device, false)

    def local_size_for_sub_group_count(count, device = nil)
      _sub_group_info(LOCAL_SIZE_FOR_SUB_GROUP_COUNT, count, device, false)
    end

    { max_sub_group_size_for_ndrange: MAX_SUB_GROUP_SIZE_FOR_NDRANGE,
      sub_groups_count_for_ndrange: SUB_GROUP_COUNT_FOR_NDRANGE }.each do |name, query|
      define_method(name) { |local_size, device = nil| _sub_group_info(query, local_size, device, false) }
      define_method(:"#{name}_khr") { |local_size, device = nil| _sub_group_info(query, local_size, device, true) }
    end

    { set_svm_ptrs: EXEC_INFO_SVM_PTRS, set_usm_ptrs_intel: EXEC_INFO_USM_PTRS_INTEL }.each do |name, setting|
      define_method(name) { |pointers| _set_exec_pointers(setting, pointers) }
    end

    { set_svm_fine_grain_system: EXEC_INFO_SVM_FINE_GRAIN_SYSTEM,
      set_indirect_host_access_intel: EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL,
      set_indirect_device_access_intel: EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL,
      set_shared_device_access_intel: EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL }.each do |name, setting|
      define_method(name) { |flag| _set_exec_flag(setting, flag) }
    end

    # Intel's drivers differ in which of two query functions answers this.
    def binary_program_intel(device = nil)
      _device_binary_intel(device)
    rescue Error::INVALID_VALUE
      _binary_program_intel
    end

    private

    def _summary = function_name
  end
end
