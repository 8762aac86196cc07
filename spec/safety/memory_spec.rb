# frozen_string_literal: true

RSpec.describe "memory" do
  def resident_megabytes
    skip "no /proc" unless File.exist?("/proc/self/statm")
    File.read("/proc/self/statm").split[1].to_i / 256
  end

  # How much the process grows over `count` runs of the block, after a warm-up.
  def growth(count, &)
    (count / 4).times(&)
    before = resident_megabytes
    count.times(&)
    resident_megabytes - before
  end

  # The most objects that the recording library holds during `count` runs of the block. The pause lets releases on other
  # threads catch up.
  def most_live_during(count)
    Array.new(count) do
      yield
      sleep(0.0001)
      Recorder.live
    end.max
  end

  {
    "buffers" => -> { context.create_buffer(8 << 20) },
    "images" => -> { context.create_image_2d(rgba, 2048, 1024) }
  }.each do |kind, make|
    it_recorded "of dropped #{kind} is reclaimed with nobody asking" do
      Recorder.answer(OpenCL::MEM_SIZE, [8 << 20].pack("Q"))
      most = most_live_during(400) { instance_exec(&make) }
      expect(most).to be < 100
    end
  end

  it_alone "of dropped buffers goes back to a real driver" do
    expect(growth(120) { queue.enqueue_fill_buffer(context.create_buffer(8 << 20), ints(1)).wait }).to be < 400
  end

  %i[MEM_OBJECT_ALLOCATION_FAILURE OUT_OF_RESOURCES OUT_OF_HOST_MEMORY].each do |status|
    it_recorded "is collected on #{status}, and the call is tried once more" do
      dropping { context.create_buffer(64) }
      calls = Recorder.calls(/clCreateBuffer|clReleaseMemObject/) do
        Recorder.failing(OpenCL.const_get(status), function: "clCreateBuffer") { context.create_buffer(64) }
      end
      expect(calls.map(&:first).first(3)).to eq(%w[clCreateBuffer clReleaseMemObject clCreateBuffer])
    end
  end

  it_recorded "that is still short after a collection raises" do
    buffer = context.create_buffer(64)
    calls = Recorder.calls(/NDRange/) do
      Recorder.failing(OpenCL::MEM_OBJECT_ALLOCATION_FAILURE, function: "clEnqueueNDRangeKernel", times: 9) do
        expect { samples.saxpy(queue, [1], 1, buffer, buffer) }.to raise_cl(:MEM_OBJECT_ALLOCATION_FAILURE)
      end
    end
    expect(calls.size).to eq(2)
  end

  it_alone "stays flat over launches with no finish between them", thorough: true do
    count = platform.name.match?(/Oclgrind|rusticl/) ? 20_000 : 200_000
    total = buffer_of(ints(0))
    expect(growth(count) { samples.add(queue, [1], total, 1) }).to be < 16
    expect(ints_in(total)).to eq([count * 5 / 4])
  end

  it_alone "stays flat over writes that nobody waits for" do
    buffer = context.create_buffer(16_384)
    expect(growth(20_000) { queue.enqueue_write_buffer(buffer, zeros(16_384)) }).to be < 128
  end

  describe "that pending commands hold", :thorough do
    let(:state) { buffer_of(ints(1)) }

    def slow_step = samples.spin(queue, [1], state, device.type.include?(OpenCL::DEVICE_TYPE_CPU) ? 10**7 : 10**6)

    it_alone "is bounded in the bytes of large writes" do
      skip_on(/Oclgrind/, "would take too long")
      buffer = context.create_buffer(8 << 20)
      megabytes = growth(120) do
        queue.enqueue_write_buffer(buffer, "A" * (8 << 20))
        slow_step
      end
      expect(megabytes).to be < 300
    end

    it_alone "is bounded in the bytes of dropped buffers" do
      skip_on(/Oclgrind/, "would take too long")
      megabytes = growth(120) do
        samples.add(queue, [1], buffer_of(zeros(8 << 20)), 1)
        slow_step
      end
      expect(megabytes).to be < 400
    end
  end

  it_recorded "of dropped contexts is reclaimed with nobody asking" do
    expect(most_live_during(400) { OpenCL.create_context(device) }).to be < 100
  end

  it_recorded "of a profile or a recording ends with its fiber" do
    gpu = OpenCL::Compute.new(new_queue(properties: OpenCL::QUEUE_PROFILING_ENABLE))
    gpu.finish
    idle = Recorder.live
    dropping do
      Enumerator.new { |out| gpu.profile { out << 1 } }.next
      Enumerator.new { |out| gpu.queue.record { out << _1.enqueue_fill_buffer(context.create_buffer(4), "1") } }.next
    end
    GC.start
    dropping { 50.times { gpu.queue.enqueue_marker } }
    expect(eventually { Recorder.live <= idle + 1 } || Recorder.live).to be(true)
  end

  it_recorded "and time are not spent on a user event that was dropped unset" do
    recording = queue.record { 3.times { queue.enqueue_fill_buffer(context.create_buffer(4), "1") } }
    events = -> { Recorder.calls(/clRetainEvent/) { recording.enqueue }.size }
    usual = events.call
    dropping { new_queue.enqueue_marker(context.create_user_event) }
    expect(eventually { events.call == usual }).to be(true)
  end

  it "stays flat over millions of launches, in the gem's own part", :thorough do
    skip "no /proc" unless File.exist?("/proc/self/statm")
    child = in_child(<<~RUBY, env: { "LIBOPENCL_SO" => CLibrary.recording })
      buffer = context.create_buffer(4)
      [200_000, 2_000_000].each do |count|
        count.times { samples.saxpy(queue, [1], 2.0, buffer, buffer) }
        puts File.read("/proc/self/statm").split[1].to_i / 256
      end
    RUBY
    expect(child.lines.map(&:to_i).reverse.inject(:-)).to be < 8
  end
end
