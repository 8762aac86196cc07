# frozen_string_literal: true

# Skips an example, with the reason, when the device lacks something: `needs :svm` in its body, or `needs: :svm`
# in its metadata. A String names an extension, and a Float a platform version.
module Capabilities
  CHECKS = {
    built_in_kernels: ->(device) { device.built_in_kernels.include?("pocl.add.i8") },
    device_queues: ->(device) { device.max_on_device_queues.positive? },
    doubles: ->(device) { device.extensions.include?("cl_khr_fp64") },
    fine_grain_svm: ->(device) { device.svm_capabilities.include?(OpenCL::DEVICE_SVM_FINE_GRAIN_BUFFER) },
    host_timer: ->(device) { device.platform.host_timer_resolution.positive? },
    images: ->(device) { device.image_support? },
    native_kernels: ->(device) { device.execution_capabilities.include?(OpenCL::EXEC_NATIVE_KERNEL) },
    out_of_order: ->(device) { device.queue_properties.include?(OpenCL::QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) },
    pipes: ->(device) { device.max_pipe_args.positive? },
    spirv: ->(device) { device.il_version.include?("SPIR-V") },
    sub_devices: ->(device) { device.partition_max_sub_devices > 1 },
    sub_groups: ->(device) { device.max_num_sub_groups.positive? },
    svm: ->(device) { device.svm_capabilities.to_i.positive? },
    system_svm: ->(device) { device.svm_capabilities.include?(OpenCL::DEVICE_SVM_FINE_GRAIN_SYSTEM) },
    usm: ->(device) { device.extensions.any?(/\Acl_intel_unified_shared_memory/) }
  }.freeze

  # The version that introduced a check's query. Older drivers may answer it with anything.
  SINCE = { device_queues: 2.0, fine_grain_svm: 2.0, host_timer: 2.1, pipes: 2.0, spirv: 2.1, sub_groups: 2.1,
            svm: 2.0, system_svm: 2.0 }.freeze

  def supports?(capability)
    case capability
    when Float then platform.version_number >= capability
    when String then (device.extensions + platform.extensions).include?(capability)
    else supports?(SINCE.fetch(capability, 1.0)) && CHECKS.fetch(capability).call(device)
    end
  rescue OpenCL::Error::INVALID_VALUE
    false
  end

  def needs(*capabilities)
    missing = capabilities.find { |capability| !supports?(capability) }
    skip "#{platform.name} lacks #{"OpenCL " if missing.is_a?(Float)}#{missing}" if missing
  end

  # The shared context, where its device has this capability.
  def context_with(capability)
    needs(capability)
    context
  end

  # Loads a library that the gem works with and does not depend on.
  def needs_library(feature)
    require feature
  rescue LoadError
    skip "#{feature} is not installed"
  end

  # Skips where the driver itself is at fault. Each use is listed in docs/drivers.md.
  def skip_on(driver, fault)
    skip "#{platform.name} #{fault}" if "#{platform.name} #{platform.version}".match?(driver)
  end
end
