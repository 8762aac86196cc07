# frozen_string_literal: true

RSpec.describe "an error from the driver" do
  # Calls whose failure need not raise: those for argument types, a faster wake-up or a fact with a safe default;
  # a look at a pending command, which is repeated later; and an allocation with no status, which is tried again.
  let(:tolerated) do
    %w[clGetKernelArgInfo clSetEventCallback clGetDeviceInfo clGetEventInfo clWaitForEvents clSVMAlloc]
  end

  def round_trip
    own = OpenCL.create_context(OpenCL.platforms.first.devices)
    through = own.create_command_queue(own.devices.first)
    buffer = own.create_buffer(64, flags: OpenCL::MEM_USE_HOST_PTR, host_ptr: zeros(64))
    launch(own, through, buffer)
    transfer(own, through, buffer)
    through.finish
  end

  def launch(own, through, buffer)
    program = own.create_program_with_source("kernel void saxpy();").build
    part = buffer.create_sub_buffer(OpenCL::BUFFER_CREATE_TYPE_REGION, OpenCL::BufferRegion.new(0, 8))
    arguments = [OpenCL::Float1.new(2), buffer, part]
    program.saxpy(through, [2], *arguments, event_wait_list: own.create_user_event.set_status(0)).wait
    program.kernels.first.clone.enqueue_with_args(through, [2], *arguments)
  end

  def transfer(own, through, buffer)
    through.enqueue_write_buffer(buffer, zeros(64))
    through.enqueue_copy_buffer_to_image(buffer, own.create_image_2d(rgba, 4, 4))
    through.enqueue_unmap_mem_object(buffer, through.enqueue_map_buffer(buffer, OpenCL::MAP_READ, blocking: true).last)
    through.enqueue_svm_memcpy(svm = own.svm_alloc(64), zeros(64))
    own.create_sampler
    bytes_in(buffer, through:)
  ensure
    svm&.free
  end

  # The function that failed, and the error that came of it.
  def attempt(at, status, times)
    error = nil
    function = Thread.new do
      Recorder.failing(status, at:, times:) do
        round_trip
      rescue StandardError => e
        error = e
      end
    end.value
    [function, error&.class, error&.message]
  end

  %w[clGetEventInfo clWaitForEvents].each do |function|
    it_recorded "in #{function} raises from a wait" do
      event = queue.enqueue_marker
      Recorder.failing(OpenCL::INVALID_EVENT, function:) { expect { event.wait }.to raise_cl(:INVALID_EVENT, function) }
    end
  end

  { INVALID_VALUE: 1, OUT_OF_HOST_MEMORY: 1000 }.each do |status, times|
    it_recorded "raises and leaks no handle, as #{status} at each call of a round trip", thorough: times > 1 do
      attempts = (1..).lazy.map { |at| [at, *attempt(at, OpenCL.const_get(status), times)] }.take_while { _1[1] }.to_a
      expect(attempts.size).to be > 50
      unreported = attempts.reject { |_, name, error| error ? error <= OpenCL::Error : tolerated.include?(name) }
      expect(unreported).to be_empty
      dropping { round_trip }
      expect(eventually { Recorder.live.zero? } || Recorder.live).to be(true)
    end
  end
end
