# frozen_string_literal: true

RSpec.describe OpenCL::SemaphoreKHR do
  extensions = %w[cl_khr_semaphore]
  let(:binary) { described_class::Type.new(OpenCL::SEMAPHORE_TYPE_BINARY_KHR) }
  let(:semaphore) { context.create_semaphore_khr }

  it "is refused by name where the driver lacks it" do
    skip "#{platform.name} has it" if supports?("cl_khr_semaphore")
    expect { semaphore }.to raise_cl(:INVALID_OPERATION, "cl_khr_semaphore")
  end

  it "orders two queues", needs: "cl_khr_semaphore" do
    skip_on(/NVIDIA/, "lists the extension, and refuses the query of its types")
    skip "#{platform.name} has only imported semaphores" unless device.semaphore_types_khr.include?(binary)
    other = new_queue
    samples.store(other, [1], buffer = buffer_of(ints(0)), 5)
    other.enqueue_signal_semaphores_khr(semaphore)
    other.flush
    queue.enqueue_wait_semaphores_khr(semaphore)
    expect(ints_in(buffer)).to eq([5])
  end

  it_recorded("describes itself", extensions:) do
    { PLATFORM_SEMAPHORE_TYPES: ints(1), DEVICE_SEMAPHORE_TYPES: ints(1), SEMAPHORE_TYPE: ints(1),
      SEMAPHORE_PAYLOAD: [1].pack("Q"), SEMAPHORE_PROPERTIES: [0x203D, 1, 0].pack("Q*") }
      .each { |query, bytes| Recorder.answer(OpenCL.const_get("#{query}_KHR"), bytes) }
    expect([platform, device].map(&:semaphore_types_khr)).to all(eq([binary]))
    expect(semaphore).to have_attributes(context:, platform:, type: binary, payload: 1, properties: [0x203D, 1, 0],
                                         reference_count: 1)
  end

  it_recorded("equals its copy, and no other semaphore", extensions:) do
    expect([semaphore.dup, context.create_semaphore_khr].map { |other| other == semaphore }).to eq([true, false])
    expect({ semaphore => :found }[semaphore.dup]).to eq(:found)
  end

  in_both_forms do
    it_recorded("is made binary, signalled and waited for", extensions:) do
      earlier = queue.enqueue_marker
      made = nil
      calls = Recorder.calls do
        made = via(context).create_semaphore_khr
        via(queue).enqueue_signal_semaphores_khr(made, event_wait_list: earlier)
        via(queue).enqueue_wait_semaphores_khr([made])
      end
      head = [address_of(queue), 1, [address_of(made)], nil]
      expect(calls).to eq([["clCreateSemaphoreWithPropertiesKHR", address_of(context), [0x203D, 1, 0]],
                           ["clEnqueueSignalSemaphoresKHR", *head, 1, [address_of(earlier)]],
                           ["clEnqueueWaitSemaphoresKHR", *head, 0, nil]])
    end
  end
end
