# frozen_string_literal: true

# Each example runs alone, since an unset user event or a used Event anywhere in the process brings real events back.
RSpec.describe "an Event that is a place in its queue" do
  let(:own) { new_queue }
  let(:buffer) { buffer_of(ints(0)) }

  def add(through = own, options = {}) = samples.add(through, [1], buffer, 1, options)

  describe "reaches the driver" do
    let(:kernel) { build("kernel void saxpy();").create_kernel("saxpy") }

    def launch(through = own) = kernel.enqueue_with_args(through, [1], OpenCL::Float1.new(1), buffer, buffer)
    def events_asked(&) = Recorder.events_asked(&)

    it_recorded "with no event, and a marker every 64 commands" do
      expect(events_asked { 128.times { launch } }).to eq(0)
      expect(Recorder.calls(/Marker/) { 128.times { launch } }.size).to eq(2)
    end

    it_recorded "with no event and no marker, for blocking transfers" do
      expect(events_asked { 3.times { bytes_in(buffer, through: own) } }).to eq(0)
      markers = Recorder.calls(/Marker/) do
        3.times { bytes_in(buffer, through: own) }
        own.finish
      end
      expect(markers).to be_empty
    end

    it_recorded "with an event while the program uses them, and not for long after" do
      expect(events_asked { 10.times { launch.wait } }).to eq(9)
      expect(events_asked { 100.times { launch } }).to eq(32)
    end

    it_recorded "with an event on a profiling or out-of-order queue, and on one that C code has" do
      flags = [OpenCL::QUEUE_PROFILING_ENABLE, OpenCL::QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE]
      queues = flags.map { |properties| new_queue(properties:) } << new_queue.tap(&:to_ptr)
      expect(events_asked { queues.each { launch(_1) } }).to eq(3)
    end

    it_recorded "with no event for a scope, even on a profiling queue" do
      gpu = OpenCL::Compute.new(new_queue(properties: OpenCL::QUEUE_PROFILING_ENABLE))
      x = gpu.zeros(4).compute
      expect(events_asked { 3.times { gpu.scope { x[true] = x + 1 } } }).to eq(0)
    end

    it_recorded "with an event while a user event is unset" do
      expect(gated { events_asked { launch } }).to eq(1)
    end

    it_recorded "with no event for an array operation, but for one in a profile" do
      Recorder.answer(OpenCL::DEVICE_MAX_MEM_ALLOC_SIZE, [1 << 20].pack("Q"))
      gpu = OpenCL.compute
      array = gpu.array(ints(1), :int)
      expect(events_asked { (-array).compute }).to eq(0)
      expect(events_asked { gpu.profile { -array } }).to eq(1)
    end
  end

  it_alone "tells its type, queue, context and status" do
    events = [add, own.enqueue_fill_buffer(buffer, ints(7)), own.enqueue_copy_buffer(buffer, buffer_of(ints(0))),
              own.enqueue_write_buffer(buffer, ints(1), blocking: true),
              own.enqueue_read_buffer(buffer, ints(0), blocking: true)]
    types = %w[NDRANGE_KERNEL FILL_BUFFER COPY_BUFFER WRITE_BUFFER READ_BUFFER]
    expect(events.map { _1.command_type.to_s }).to eq(types)
    expect(events).to all(have_attributes(command_queue: own, context:))
    expect(events.map { _1.command_execution_status.to_i }).to all(eq(0))
  end

  it_alone "has an identity and a handle of its own" do
    events = Array.new(5) { add }
    expect(events.uniq.size).to eq(5)
    expect(events.map { address_of(_1) }.uniq.size).to eq(5)
    expect(events.map(&:dup)).to eq(events)
    expect(events.map { OpenCL::Event.new(_1.to_ptr) }).to eq(events)
    expect(events.map { _1.dup.command_type.to_s }).to all(eq("NDRANGE_KERNEL"))
  end

  it_alone "can be waited for by C" do
    handles = Array.new(5) { add }.map(&:to_ptr)
    list = FFI::MemoryPointer.new(:pointer, 5).write_array_of_pointer(handles)
    expect(OpenCL.clWaitForEvents(5, list)).to eq(0)
    expect(ints_in(buffer)).to eq([5])
  end

  it_alone "orders another queue, and takes callbacks" do
    events = Array.new(100) { add }
    own.flush
    calls = Queue.new
    events.values_at(0, 70, 99).each { |event| event.set_callback(OpenCL::COMPLETE) { |*given| calls << given[1] } }
    queue.enqueue_read_buffer(buffer, seen = ints(0), blocking: true, event_wait_list: events.last)
    expect([seen, Array.new(3) { calls.pop }]).to eq([ints(100), [0, 0, 0]])
  end

  it_alone "does not wait for a later command that waits for the host, or for another queue" do
    skip_on(/rusticl/i, "runs no command of a flush until all of them can run")
    skip_on("Oclgrind", "blocks in a flush of commands that wait for a user event")
    other = new_queue
    early = [add, other.enqueue_fill_buffer(buffer_of(ints(0)), ints(1))]
    gated do |gate|
      other.enqueue_marker(add(own, event_wait_list: gate))
      expect(early.map { _1.wait.command_execution_status.to_i }).to eq([0, 0])
    end
    expect(ints_in(buffer, through: own)).to eq([2])
  end

  it_alone "stands for a staged transfer that no other thread's command can tear" do
    skip_on("Oclgrind", "cannot run commands for two threads at once")
    OpenCL.staging = :always
    large = buffer_of(zeros(4 << 20))
    through = own
    filler = Thread.new do
      200.times do |value|
        through.enqueue_fill_buffer(large, [value].pack("C"))
        sleep(0.001)
      end
    end
    reads = Array.new(40) { bytes_in(large, through:) }
    filler.join
    expect(reads.map { _1.squeeze.size }).to all(eq(1))
    written = own.finish.enqueue_write_buffer(large, noise(4 << 20), blocking: true)
    expect(written.command_type.to_s).to eq("WRITE_BUFFER")
    expect(bytes_in(large, through:) == noise(4 << 20)).to be(true)
  end

  it_alone "is no user event, and has no times" do
    skip_on("Oclgrind", "gives times on every queue")
    event = own.enqueue_read_buffer(buffer, ints(0), blocking: true)
    expect { event.set_status(0) }.to raise_cl(:INVALID_EVENT)
    expect { event.profiling_command_end }.to raise_cl(:PROFILING_INFO_NOT_AVAILABLE)
  end

  it_alone "outlives its queue" do
    skip_on("Oclgrind", "gives every command an event")
    events = nil
    dropping { events = new_queue.then { |dropped| Array.new(3) { add(dropped) } } }
    churn
    events.each(&:wait)
    expect(ints_in(buffer)).to eq([3])
  end
end
