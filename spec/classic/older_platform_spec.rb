# frozen_string_literal: true

RSpec.describe "an older platform" do
  let(:buffer) { context.create_buffer(64) }
  let(:kernel) { samples.create_kernel("saxpy") }

  # For each version, calls that the one before it lacks.
  {
    %w[1.0 1.1] => [-> { context.create_user_event }, -> { queue.enqueue_read_buffer_rect(buffer, zeros(4), [4]) },
                    -> { buffer.create_sub_buffer(0x1220, OpenCL::BufferRegion.new(0, 4)) },
                    -> { buffer.set_destructor_callback { nil } }],
    %w[1.1 1.2] => [-> { queue.enqueue_fill_buffer(buffer, ints(0)) }, -> { queue.enqueue_migrate_mem_objects(buffer) },
                    -> { queue.enqueue_fill_image(context.create_image_2d(rgba, 4, 4), OpenCL::Int4.new) },
                    -> { context.create_image_1d(rgba, 4) }, -> { samples.compile },
                    -> { context.link_program(samples) }, -> { kernel.args[0].name },
                    -> { context.create_program_with_built_in_kernels(device, "any") },
                    -> { device.partition_equally }, -> { platform.unload_compiler }],
    %w[1.2 2.0] => [-> { context.svm_alloc(4) }, -> { context.create_pipe(4, 4) },
                    -> { kernel.set_svm_fine_grain_system(true) },
                    -> { queue.enqueue_svm_memcpy(zeros(4), zeros(4)) }],
    %w[2.0 2.1] => [-> { context.create_program_with_il("any") }, -> { device.get_host_timer },
                    -> { device.get_device_and_host_timer }, -> { kernel.max_num_sub_groups },
                    -> { context.set_default_device_command_queue(device, queue) },
                    -> { queue.enqueue_svm_migrate_mem(context.svm_alloc(4)) }],
    %w[2.1 2.2] => [-> { samples.set_specialization_constant(1, OpenCL::Int1.new) }],
    %w[2.2 3.0] => [-> { context.set_destructor_callback { nil } }],
    %w[3.0 3.1] => [-> { kernel.suggested_local_work_size(queue, [4]) }]
  }.each do |(version, needed), calls|
    it_recorded("refuses on #{version} what came with #{needed}, and never calls it", version:) do
      calls.each { |call| expect { instance_exec(&call) }.to raise_cl(:INVALID_OPERATION, /needs|support/) }
    end
  end

  %w[1.0 1.1 1.2].each do |version|
    it_recorded("runs a round trip on #{version} with that version's functions", version:) do
      calls = Recorder.calls do
        kernel.set_args(OpenCL::Float1.new(2), buffer, buffer)
        queue.enqueue_task(kernel.clone)
        bytes_in(buffer)
        context.create_sampler
        queue.finish
      end
      expect(calls.map(&:first)).to include("clCreateCommandQueue", "clEnqueueTask", "clCreateSampler")
      expect(samples.kernel_names).to eq(["saxpy"])
    end
  end

  { enqueue_barrier: [], enqueue_marker: ["clEnqueueMarker"] }.each do |name, rest|
    it_recorded "waits for the events of #{name} on 1.1", version: "1.1" do
      earlier = queue.enqueue_marker
      calls = Recorder.calls { queue.public_send(name, earlier) }
      expect(calls.first).to eq(["clEnqueueWaitForEvents", address_of(queue), 1, [address_of(earlier)]])
      expect(calls.map(&:first)).to include("clEnqueueWaitForEvents", *rest)
    end
  end

  it_recorded "makes images with the functions of 1.1", version: "1.1" do
    calls = Recorder.calls(/CreateImage/) do
      context.create_image_2d(rgba, 4, 3)
      context.create_image_3d(rgba, 4, 3, 2)
    end
    expect(calls).to match([["clCreateImage2D", address_of(context), 0, be_positive, 4, 3, 0, 0],
                            ["clCreateImage3D", address_of(context), 0, be_positive, 4, 3, 2, 0, 0, 0]])
  end

  it_recorded "drops a device quietly on 1.1, which does not count them", version: "1.1" do
    warnings = stderr_of do
      dropping { OpenCL.platforms.first.devices.first.dup }
      churn
    end
    expect(warnings).to be_empty
  end

  it_recorded "raises when a listed extension has no function", extensions: %w[cl_khr_terminate_context] do
    Recorder.failing(-1, function: "clGetExtensionFunctionAddressForPlatform") do
      expect { context.terminate_context_khr }.to raise_cl(:INVALID_OPERATION, "clTerminateContextKHR")
    end
  end
end
