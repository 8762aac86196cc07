# frozen_string_literal: true

RSpec.describe OpenCL::CommandQueue do
  let(:profiling) { OpenCL::QUEUE_PROFILING_ENABLE }
  let(:buffer) { buffer_of(ints(0)) }

  it "knows where it belongs" do
    expect(queue).to have_attributes(context:, device:, platform:, reference_count: be_positive, properties: 0)
  end

  it "prints its device and properties" do
    expect(queue.inspect).to eq("#<OpenCL::CommandQueue: -> #{device.inspect}>")
    expect(new_queue(properties: profiling).inspect).to end_with("#{device.inspect} (PROFILING_ENABLE)>")
  end

  it "reports the list of properties that it was made with", needs: 3.0 do
    expect(new_queue(properties: profiling).properties_array).to eq([OpenCL::QUEUE_PROPERTIES, profiling, 0])
  end

  it "orders commands by their wait lists when it is out of order", needs: :out_of_order do
    loose = new_queue(properties: OpenCL::QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
    20.times.inject([]) { |previous, _| samples.add(loose, [1], buffer, 1, event_wait_list: previous) }
    loose.finish
    expect(ints_in(buffer)).to eq([20])
  end

  it "waits for another queue's event" do
    other = new_queue
    stored = samples.store(other, [1], buffer, 5)
    other.flush
    samples.add(queue, [1], buffer, 1, event_wait_list: stored)
    expect(ints_in(buffer)).to eq([6])
  end

  it "has no default device queue until one is made", needs: 2.1 do
    skip_on(/Intel/, "does not answer the query then")
    expect(OpenCL.create_context(device).create_command_queue(device).device_default).to be_nil
  end

  it_recorded "has a size, a priority and a throttle, where the driver does" do
    { SIZE: 4096, PRIORITY_KHR: 4, THROTTLE_KHR: 2 }.each do |query, value|
      Recorder.answer(described_class.const_get(query), ints(value))
    end
    expect(queue).to have_attributes(size: 4096, priority_khr: described_class::PriorityKHR.new(4),
                                     throttle_khr: described_class::ThrottleKHR.new(2))
  end

  in_both_forms do
    let(:on_device) do
      [OpenCL::QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, OpenCL::QUEUE_ON_DEVICE, OpenCL::QUEUE_ON_DEVICE_DEFAULT]
    end

    it "takes properties as an Integer, a Bitfield or a list" do
      [profiling, described_class::Properties.new(profiling), [profiling, 0]].each do |properties|
        expect(via(context).create_command_queue(device, properties:).properties.names).to eq(["PROFILING_ENABLE"])
      end
    end

    it "is made on the device, and becomes its default", needs: :device_queues do
      own = OpenCL.create_context(device)
      size = device.queue_on_device_preferred_size
      inner = via(own).create_command_queue(device, properties: on_device, size:)
      via(own).set_default_device_command_queue(device, inner)
      expect(own.create_command_queue(device).device_default).to eq(inner).and have_attributes(size:)
    end

    it_recorded "hands an on-device queue's properties to the driver" do
      Recorder.answer(OpenCL::DEVICE_MAX_ON_DEVICE_QUEUES, ints(1))
      handles = [context, device].map { address_of(_1) }
      inner = nil
      calls = Recorder.calls do
        inner = via(context).create_command_queue(device, properties: on_device, size: 64)
        via(context).set_default_device_command_queue(device, inner)
      end
      expect(calls).to eq([["clCreateCommandQueueWithProperties", *handles, [0x1093, 13, 0x1094, 64, 0]],
                           ["clSetDefaultDeviceCommandQueue", *handles, address_of(inner)]])
    end

    it "starts its commands on flush" do
      event = queue.enqueue_fill_buffer(buffer, ints(1))
      expect(via(queue).flush).to be(queue)
      expect(eventually { event.command_execution_status == OpenCL::COMPLETE }).to be(true)
    end

    it "has completed its commands after finish" do
      events = Array.new(10) { samples.add(queue, [1], buffer, 1) }
      expect(via(queue).finish).to be(queue)
      expect(events.map(&:command_execution_status)).to all(eq(OpenCL::COMPLETE))
    end

    %i[enqueue_marker enqueue_barrier enqueue_wait_for_events].each do |name|
      it "holds #{name} back until its events have ended" do
        event = gated do |gate|
          via(queue).public_send(name, [gate]).tap { expect(_1.command_execution_status.to_i).to be_positive }
        end
        expect(event.wait.command_execution_status).to eq(OpenCL::COMPLETE)
      end
    end

    %i[enqueue_marker enqueue_barrier].each do |name|
      it "completes #{name}, with no events, after all earlier commands" do
        earlier = samples.add(queue, [1], buffer, 1)
        via(queue).public_send(name).wait
        expect(earlier.command_execution_status).to eq(OpenCL::COMPLETE)
      end
    end
  end
end
