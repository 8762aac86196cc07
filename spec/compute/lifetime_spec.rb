# frozen_string_literal: true

require_relative "support/setup"

RSpec.describe "the memory of arrays", :compute do
  let(:x) { gpu.array([1, 2, 3, 4]) }

  # Makes and drops arrays that would take over any memory wrongly thought free.
  def reuse_pool
    2.times do
      churn
      Array.new(16) { gpu.full(4, -1) }.each(&:release)
    end
  end

  describe "release" do
    it "makes each later use raise, and may be repeated" do
      2.times { x.release }
      [-> { x.to_a }, -> { x + 1 }, -> { x[0] }, -> { x.sum }, -> { x.buffer }, -> { x.dup }, -> { gpu.map("x", x:) },
       -> { samples.add(queue, [1], x, 1) }].each { |use| expect(&use).to raise_error(OpenCL::Error, /released/) }
      expect(x.inspect).to include("released")
    end

    it "lets pending work finish" do
      sum = gated do |gate|
        queue.enqueue_marker(gate)
        (x + x).tap { x.release }
      end
      reuse_pool
      expect(sum.to_a).to eq([2, 4, 6, 8])
    end
  end

  # What still uses an array's memory, and how to read it afterwards.
  {
    "a view" => ->(array) { array[0..].then { |view| -> { view.to_a } } },
    "its Buffer" => ->(array) { array.buffer.then { |buffer| -> { ints_in(buffer) } } },
    "the parent of a view's Buffer" => lambda do |array|
      part = array[0..0].buffer
      part.associated_memobject.then { |parent| -> { ints_in(parent) } }.tap { part.release }
    end,
    "a recording" => lambda do |array|
      recording = queue.record { queue.enqueue_copy_buffer(array, x) }
      lambda do
        recording.enqueue
        x.to_a
      end
    end,
    "a kernel's argument" => lambda do |array|
      kernel = samples.create_kernel("saxpy").put_args(1.0, array, sums = gpu.zeros(4))
      lambda do
        queue.enqueue_ndrange_kernel(kernel, [4])
        sums.to_a
      end
    end,
    "a mapping" => lambda do |array|
      skip_on(/Oclgrind/, "bars the address of a buffer that was freed while mapped")
      _, pointer = queue.enqueue_map_buffer(array, OpenCL::MAP_READ, blocking: true)
      -> { pointer.read_array_of_int32(4) }
    end
  }.each do |user, keep|
    it "stays for #{user} after the array is released" do
      x
      array = gpu.array([5, 6, 7, 8], user.include?("kernel") ? :float : :int)
      read = instance_exec(array, &keep)
      array.release
      reuse_pool
      expect(read.call).to eq([5, 6, 7, 8])
    end
  end

  it "is not read late while the parent of a view's Buffer can write it" do
    parent = x[0..0].buffer.then { |part| part.associated_memobject.tap { part.release } }
    sum = x + 1
    queue.enqueue_write_buffer(parent, ints(9, 9, 9, 9))
    expect(sum.to_a).to eq([2, 3, 4, 5])
  end

  it "stays for a command of another queue after the array is released" do
    skip_on(/Oclgrind/, "runs commands inside clFlush")
    host = zeros(16)
    other = new_queue
    gpu.finish if x
    gated do |gate|
      other.enqueue_read_buffer(x, host, event_wait_list: gate)
      x.release
      reuse_pool
      gpu.finish
    end
    other.finish
    expect(host).to eq(ints(1..4))
  end

  it "stays for a recording, which follows its input" do
    recording = [x, result = gpu.zeros(4, :int)].then { queue.record { queue.enqueue_copy_buffer(x, result) } }
    x[0] = 10
    x.release
    reuse_pool
    bystander = gpu.full(4, 7).compute
    recording.enqueue
    expect([result.to_a, bystander.to_a]).to eq([[10, 2, 3, 4], [7] * 4])
  end

  it "is freed in peace while another Ractor sweeps", :thorough do
    needs_speed
    expect(in_child(<<~RUBY).out).to eq("[200000]\n")
      Warning[:experimental] = false
      Ractor.new { loop { Array.new(1000) { Object.new } } }
      gpu = OpenCL.compute
      one = gpu.ones(1, :int).compute
      total = (1..200_000).reduce(0) do |sum, _|
        _unread = one * 2
        one + sum
      end
      p total.to_a
      $stdout.flush
      exit!
    RUBY
  end

  it "outlives its Compute" do
    array = nil
    dropping { array = stranger.array([1, 2, 3])[1..] }
    churn
    expect(array.dup.to_a).to eq([2, 3])
  end

  it "holds under GC.stress" do
    work = -> { [(x + x)[1..].to_a, x.sum, gpu.array([[1], [2]]).to_a, gpu.map("x + a", x:, a: 1).shape] }
    expected = [[4, 6, 8], 10, [[1], [2]], [4]]
    expect(work.call).to eq(expected)
    expect(under_gc_stress(&work)).to eq(expected)
  end

  it_in_each_shape "is apart for each of several threads", thorough: true do
    skip_on(/Oclgrind/, "aborts when two threads run commands at once")
    compute = gpu
    results = Array.new(4) do |number|
      Thread.new do
        Array.new(50) { (compute.arange(5000) + number).then { [_1.sum, _1.sort[1], _1.cumsum[1]] } }.uniq
      end
    end
    expect(results.map(&:value)).to eq(Array.new(4) { [[12_497_500 + (5000 * _1), _1 + 1, (2 * _1) + 1]] })
  end

  it_in_each_shape "answers Timeout in a wait, and works afterwards" do
    skip_on(/Oclgrind/, "runs commands inside clFlush")
    x.sum
    gated do |gate|
      queue.enqueue_marker(gate)
      [x.method(:sum), x.method(:to_a)].each do |wait|
        expect { Timeout.timeout(0.02) { wait.call } }.to raise_error(Timeout::Error)
      end
      churn
    end
    expect(x.sum).to eq(10)
  end

  describe "in a loop" do
    # The child's peak memory, in MiB, gained by the second part of the work.
    def growth(setup, first, second)
      needs_speed
      skip "needs /proc" unless File.exist?("/proc/self/status")
      child = in_child(<<~RUBY, timeout: 170)
        def peak = File.read("/proc/self/status")[/VmHWM:\\s*(\\d+)/, 1].to_i / 1024
        gpu = OpenCL.compute
        #{setup}; #{first}; gpu.finish
        before = peak
        #{second}; gpu.finish
        puts peak - before, x[0]
      RUBY
      expect(child).to be_success
      child.lines.map(&:to_i)
    end

    it "stays flat over a million small temporaries", :thorough do
      skip_on(/rusticl/, "would take too long")
      expect(growth("x = gpu.zeros(256, :int)", "100_000.times { x += 1 }", "900_000.times { x += 1 }"))
        .to match([be < 48, 1_000_000])
    end

    it "stays flat over a million steps of a recurrence", :thorough do
      skip_on(/rusticl/, "would take too long")
      step = "x = x * a + b"
      expect(growth("x, a, b = [0, 1, 1].map { gpu.full(256, _1) }", "100_000.times { #{step} }",
                    "900_000.times { #{step} }")).to match([be < 48, 1_000_000])
    end

    it_recorded "builds a handful of kernels for them" do
      compute = OpenCL::Compute.new(queue)
      x, a, b = Array.new(3) { compute.zeros(256) }
      builds = Recorder.calls(/clBuildProgram/) { 20_000.times.reduce(x) { |value, _| (value * a) + b }.compute }
      expect(builds.size).to be <= 4
    end

    it "starts no major collection beside a million live objects", :thorough do
      needs_speed
      expect(in_child(<<~RUBY, timeout: 170)).to print_only("0")
        live = Array.new(1_000_000) { _1.to_s }
        x = OpenCL.compute.zeros(1 << 22)
        # In a heap that has never held garbage, Ruby 3.4 makes every fourth collection a major one by itself.
        Array.new(500_000) { Object.new }
        4.times { GC.start }
        before = GC.stat(:major_gc_count)
        300.times { (x + x).compute }
        puts GC.stat(:major_gc_count) - before if live
      RUBY
    end

    it "stays flat over large temporaries of many sizes", :thorough do
      step = "x[0] = (gpu.full((4 << 20) + (n * 4000), 1) + n)[-1]"
      expect(growth("x = gpu.zeros(1, :int)", "20.times { |n| #{step} }", "100.times { |n| #{step} }"))
        .to match([be < 1536, 100])
    end

    it_recorded "takes a released array's memory for the next" do
      compute = OpenCL::Compute.new(queue)
      made = Recorder.calls(/clCreateBuffer/) { 100.times { compute.zeros(1000).compute.release } }
      expect(made.size).to eq(1)
    end

    it_recorded "makes room in a full pool for a new size, and keeps the rest" do
      compute = OpenCL::Compute.new(queue)
      Array.new(17_000) { compute.zeros(1).compute }.each(&:release)
      made = Recorder.calls(/clCreateBuffer/) do
        20.times { compute.zeros(1000).compute.release }
        Array.new(100) { compute.zeros(1).compute }
      end
      expect(made.size).to eq(1)
    end

    it_recorded "gives its spare memory back when the device is full" do
      compute = OpenCL::Compute.new(queue)
      Array.new(4) { compute.zeros(1000).compute }.each(&:release)
      released = Recorder.calls(/clReleaseMemObject/) do
        Recorder.failing(-4, function: "clCreateBuffer") { expect(compute.zeros(500_000).compute.size).to eq(500_000) }
      end
      expect(released.size).to be >= 4
    end
  end
end
