# frozen_string_literal: true

require_relative "../support/setup"

RSpec.describe "operators that fuse", :compute do
  let(:gpu) { ComputeSpecs.with_env("OPENCL_FUSION" => "on") { OpenCL::Compute.new(ComputeSpecs.profiling_queue) } }
  let(:x) { gpu.array([1, 2, 3, 4]) }
  let(:y) { gpu.array([5, 6, 7, 8]) }

  # The kernels that the block launches, and how often.
  def launches(compute = gpu, &)
    compute.profile(&).rows.reject { _1[:bytes] }.to_h { _1.values_at(:name, :calls) }
  end

  def store_through_another_queue
    gpu.queue.finish
    samples.store(new_queue, [4], x, 0).wait
  end

  describe "in a profile" do
    before { [x, y].each(&:compute) }

    it "are one kernel, named by what it computes" do
      expect(launches { ((2 * x) + (y * y) - 1).compute }).to eq("array_multiply_add_subtract" => 1)
    end

    it "join the reduction that reads them" do
      expect(launches { ((x - y)**2).sum }).to eq("array_sum_of_subtract_square" => 1)
      expect(launches { x.dot(y) }).to eq("array_dot" => 1)
    end

    it "are one kernel for a softmax, in the GPU shape too", :thorough do
      settings = { "OPENCL_FUSION" => "on", "OPENCL_KERNEL_SHAPE" => "gpu" }
      compute = ComputeSpecs.with_env(settings) { OpenCL::Compute.new(ComputeSpecs.profiling_queue) }
      rows = compute.array([[0.0, Math.log(3)], [7.0, 7.0]])
      softmax = nil
      kernels = launches(compute) do
        powers = (rows - rows.max(axis: 1, keepdims: true)).exp
        softmax = powers / powers.sum(axis: 1, keepdims: true)
      end
      expect(kernels.values).to eq([1])
      expect(softmax.to_a.flatten).to match([0.25, 0.75, 0.5, 0.5].map { be_within(1e-6).of(_1) })
    end

    it "count where they were written, whenever they are read" do
      earlier = x * y
      inside = nil
      expect(launches { inside = x + y }).to eq("array_add" => 1)
      expect(launches { [earlier, inside].each(&:to_a) }).to be_empty
    end

    it "are kernels of their own with OPENCL_FUSION=off" do
      plain = without_fusion(ComputeSpecs.profiling_queue)
      z = plain.array([1, 2])
      expect(launches(plain) { (z * z) + z }).to eq("array_multiply" => 1, "array_add" => 1)
    end
  end

  it "round after each step, as they do with fusion off" do
    floats = Array.new(3) { values_of(ElementType[:float], 1000, :tame) }
    fused, plain = [gpu, without_fusion].map do |compute|
      a, b, c = floats.map { compute.array(_1) }
      result = ((a * b) + c) / ((a * a) - (b * c))
      [((a * b) + c).sum, result.to_binary]
    end
    expect(fused).to eq(plain)
    products = ElementType[:float].cast(floats[0].zip(floats[1]).map { |a, b| a * b })
    expect((gpu.array(floats[0]) * floats[1]) + floats[2]).to hold(products.zip(floats[2]).map(&:sum), :float)
  end

  it_in_each_shape "give the same bits as fusion off for the stages of a row and after a product", thorough: true do
    values = values_of(ElementType[:float], 3000, :tame)
    fused, plain = %w[on off].map do |fusion|
      settings = { "OPENCL_FUSION" => fusion, "OPENCL_KERNEL_SHAPE" => (kernel_shape if cpu?) }
      all = ComputeSpecs.with_env(settings) { OpenCL::Compute.new(queue) }.array(values)
      [[600, 5], [10, 300], [2, 1500]].flat_map do |shape|
        rows = all.reshape(shape)
        centred = rows - rows.mean(axis: 1, keepdims: true)
        [centred / (centred**2).sum(axis: 1, keepdims: true).sqrt, (rows.dot(rows.transpose) * 0.3) + rows[true, 0]]
          .map(&:to_binary)
      end
    end
    expect(fused).to eq(plain)
  end

  it "raise at the call that is wrong" do
    pending_sum = x + y
    expect { pending_sum + gpu.zeros(3) }.to raise_naming(ArgumentError, "[4]", "[3]")
    expect { pending_sum + (2**31) }.to raise_error(RangeError)
    expect { (pending_sum * 0.5) & 1 }.to raise_error(TypeError)
  end

  it_refuses(
    "an unknown OPENCL_FUSION" => [
      -> { ComputeSpecs.with_env("OPENCL_FUSION" => "no") { OpenCL::Compute.new(queue) } }, ArgumentError, "on or off"
    ]
  )

  # Each prepares a write of zeros to x, and gives what does it.
  {
    "[]=" => -> { -> { x[true] = 0 } },
    "into:" => -> { -> { gpu.map("x * 0", x:, into: x) } },
    "a kernel" => -> { -> { samples.store(gpu.queue, [4], x, 0) } },
    "a classic command" => -> { -> { gpu.queue.enqueue_write_buffer(x, zeros(16)) } },
    "its Buffer" => -> { x.buffer.then { |buffer| -> { gpu.queue.enqueue_write_buffer(buffer, zeros(16)) } } },
    "a kernel that has it" => lambda do
      kernel = samples.create_kernel("store").put_args(x, 0)
      -> { gpu.queue.enqueue_ndrange_kernel(kernel, [4]) }
    end,
    "a recording" => lambda do
      target = x
      gpu.queue.record { gpu.queue.enqueue_fill_buffer(target, ints(0)) }.method(:enqueue)
    end,
    "a scope" => -> { -> { gpu.scope { x[..1] = x[2..] = 0 } } },
    "another queue" => -> { method(:store_through_another_queue) }
  }.each do |route, prepare|
    it "keep the values of an input that #{route} writes later" do
      write = instance_exec(&prepare)
      result = (x * 2) + 1
      write.call
      expect([result.to_a, x.to_a]).to eq([[3, 5, 7, 9], [0] * 4])
    end
  end

  it "share a pending result with its views, a transpose among them" do
    sum = (x + y).reshape(2, 2)
    flipped = sum.transpose
    sum[0][1] = 0
    flipped[0, 0] = -1
    expect([sum.to_a, flipped.to_a]).to eq([[[-1, 0], [10, 12]], [[-1, 10], [0, 12]]])
  end

  it "are seen by another queue once their own has been waited for" do
    sum = x + y
    gpu.queue.finish
    expect(ints_in(sum.buffer, through: new_queue)).to eq([6, 8, 10, 12])
  end

  it "do not fall behind a user event that is made later" do
    skip_on(/Oclgrind/, "runs commands inside clFlush")
    sum = x + y
    gated do |gate|
      gpu.queue.enqueue_marker(gate)
      expect(ints_in(sum.buffer, through: new_queue)).to eq([6, 8, 10, 12])
    end
  end

  it "are computed once if they were made before a recording that reads them" do
    before = x + y
    recording = gpu.queue.record { gpu.queue.enqueue_copy_buffer(before, y) }
    x[true] = 100
    recording.enqueue
    expect(y.to_a).to eq([6, 8, 10, 12])
  end

  it "share a copy until either is written" do
    copies = Array.new(3) { x.dup }
    x[0] = 9
    copies[0][1] = 9
    samples.store(gpu.queue, [1], copies[1], 0)
    expect([x, *copies].map(&:to_a)).to eq([[9, 2, 3, 4], [1, 9, 3, 4], [0, 2, 3, 4], [1, 2, 3, 4]])
  end

  it "settle on a few kernels in a loop, of 32 operations each" do
    z = x
    report = gpu.profile { 5000.times { z = (z * -1) + 1 } }
    expect(z.to_a).to eq([1, 2, 3, 4])
    expect(report.builds.size).to be_between(1, 3)
    expect(report.rows.sum { _1[:calls] }).to be_between(10_000 / 32, 10_000 / 30)
  end

  it "stop building kernels in a loop with a branch", :thorough do
    z = x
    walk = -> { gpu.profile { 3000.times { z = random.rand(2).zero? ? z / 2 : z + 3 } }.builds }
    expect(walk.call).not_to be_empty
    expect(walk.call.size).to be <= 2
  end

  ComputeSpecs::SHAPES.each do |shape|
    it "add each value of a scatter once, after new chains have stopped fusing, #{shape} kernels", :thorough do
      compute = ComputeSpecs.with_env("OPENCL_FUSION" => "on", "OPENCL_KERNEL_SHAPE" => shape.to_s) do
        OpenCL::Compute.new(ComputeSpecs.profiling_queue)
      end
      plus = ->(array, count) { count.times.reduce(array) { |sum, _| sum + 1 } }
      (12..24).each { plus[compute.array([1, 2, 3]), _1].compute }
      # Three values leave a work-item's four columns unfilled, and many make work-items race.
      { 3 => 12, 60_001 => 13 }.each do |count, steps|
        labels = Array.new(count) { _1 % 2 }
        sums = compute.zeros(2, :int).scatter_add(compute.array(labels), plus[compute.array([0] * count), steps])
        expect(sums.to_a).to eq(labels.tally.values.map { _1 * steps })
      end
    end
  end

  it "take more arrays than one kernel can", :thorough do
    expect(Array.new(100) { gpu.array([_1, 1]) }.reduce(:+).to_a).to eq([4950, 100])
  end
end
