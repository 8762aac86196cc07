# frozen_string_literal: true

require_relative "support/setup"

RSpec.describe "value_and_grad", :compute do
  let(:x) { gpu.array([1.0, 2.0]) }

  def slope(array = x, &) = gpu.value_and_grad(array, &).last.to_a
  def refuse_tracked = raise_naming(TypeError, "tracked", "detach", "custom_gradient")

  it "gives the value, and gradients in the structure, shapes and types of the parameters" do
    pair = Struct.new(:used, :unused)
    value, found = gpu.value_and_grad({ own: [pair.new(x, x.astype(:half))] }) { (_1[:own][0].used**2).sum }
    expect([value.to_f, found[:own][0].used.to_a]).to eq([5, [2, 4]])
    expect(found[:own][0].unused).to have_attributes(type: :half, to_a: [0, 0])
  end

  it "keeps on the device what would be a Ruby number, and gives plain masks and indices" do
    gpu.value_and_grad(x) do |own|
      expect([own.sum, own[1], own.dot(own)].map(&:shape)).to all(eq([1]))
      expect([(own > 1).to_a, own.argmax, own.inspect]).to eq([[0, 1], 1, x.inspect])
      own.sum
    end
  end

  it_recorded "waits for nothing" do
    x.compute
    waits = Recorder.calls(/clFinish|clWaitForEvents|clEnqueueRead/) { gpu.value_and_grad(x) { (_1 * _1).sum } }
    expect(waits).to eq([])
  end

  it "takes a detached array, and a block's number, as constants" do
    expect([slope { (_1 * _1.detach).sum }, slope { _1.detach.sum }]).to eq([[1, 2], [0, 0]])
  end

  it "uses arrays as they were, whatever is written later" do
    factors = gpu.array([3.0, 4.0])
    indices = gpu.array([0, 0])
    found = slope { |own| (own[indices] * factors).sum.tap { [factors, indices, x].each { _1.fill(1) } } }
    expect(found).to eq([7, 0])
  end

  it "gives each parameter a gradient of its own" do
    _, (one, other) = gpu.value_and_grad([x, x]) { |a, b| (a + b).sum }
    one.fill(9)
    expect(other.to_a).to eq([1, 1])
  end

  it "leaves plain arrays behind, after an error too" do
    kept = nil
    expect { gpu.value_and_grad(x) { raise IOError if (kept = _1 * 2) } }.to raise_error(IOError)
    expect(kept.to_a).to eq([2, 4])
  end

  it "keeps nested calls apart" do
    expect(slope { |outer| (outer * gpu.value_and_grad(x) { |inner| (inner * outer).sum }.last).sum }).to eq([2, 4])
  end

  it "works in a scope, and with scopes inside" do
    expect(gpu.scope { gpu.value_and_grad(x) { |own| gpu.scope { own * own }.sum } }.last.to_a).to eq([2, 4])
  end

  it "stays finite where the gradient is, and shares that of equals", :thorough do
    expect(slope(gpu.array([1000.0, 1000.0]), &:logsumexp)).to eq([0.5, 0.5])
    expect([slope(x * 0, &:norm), slope(x * 0, &:stddev), slope(x * 0) { (_1**0).sum }]).to all(eq([0, 0]))
    expect([slope(x * 0, &:max), slope(x * 0) { _1.maximum(0).sum }]).to all(eq([0.5, 0.5]))
  end

  it "takes empty arrays", :thorough do
    expect(slope(gpu.zeros(0, 3)) { _1.dot(gpu.ones(3, 2)).cumprod(axis: 0).sum }).to eq([])
    expect(slope { _1[0...0].sum + _1[_1 > 5].sum + _1[0] }).to eq([1, 0])
  end

  {
    "to_f" => ->(own) { own.sum.to_f }, "to_a" => :to_a.to_proc, "a write into it" => ->(own) { own[0] = 1 },
    "a write of it" => ->(own) { gpu.zeros(2)[true] = own }, "gpu.map" => ->(own) { gpu.map("own", own:) },
    "gpu.scan" => ->(own) { gpu.scan("a + b", own, identity: 0) }, "Marshal" => ->(own) { Marshal.dump(own) },
    "a kernel" => ->(own) { gpu.compile("kernel void k(global float *x) {}").k(own, global: 1) },
    "a transfer" => ->(own) { gpu.queue.enqueue_read_buffer(own, +"12345678", blocking: true) }
  }.each do |way, call|
    it("raises for #{way}") { expect { slope { instance_exec(_1, &call) } }.to refuse_tracked }
  end

  it_refuses "integers" => [-> { slope(gpu.arange(2), &:sum) }, TypeError, "real floats", ":int"],
             "a leaf that is no array" => [-> { slope([x, 1.0], &:first) }, TypeError, "DeviceArray"],
             "several elements" => [-> { slope(&:itself) }, ArgumentError, "one element", "[2]"],
             "a complex result" => [-> { slope { (_1 * 1i).abs.sum } }, TypeError, "real numbers"]

  describe "with custom_gradient" do
    def doubled(array, &rule) = gpu.custom_gradient(array) { [gpu.map("2 * x", x: _1), rule || ->(up) { [up * 2] }] }
    def doubled_slope(array) = gpu.value_and_grad(array) { doubled(_1).sum }.last

    it("follows the rule") { expect(slope { (doubled(_1) * x).sum }).to eq([2, 4]) }
    it("gives a plain array its result") { expect(doubled(x).to_a).to eq([2, 4]) }

    it_refuses "a gradient of another shape" => [-> { slope { doubled(_1) { [x[..0]] }.sum } }, ArgumentError, "[1]"],
               "too few gradients" => [-> { slope { doubled(_1) { [] }.sum } }, ArgumentError, "each of its 1"],
               "a second gradient" => [-> { slope { doubled_slope(_1).sum } }, TypeError, "gradient of a gradient"]
  end

  it "takes a tape of 100,000 operations, on a fiber's small stack", :thorough do
    needs_speed
    fiber = Fiber.new { slope { |own| 100_000.times.reduce(own) { |sum, _| sum + own }.sum } }
    expect(fiber.resume).to all(eq(100_001))
  end

  it "keeps memory flat over 10,000 steps of training", :thorough do
    needs_speed
    child = in_child(<<~RUBY, timeout: 170)
      gpu = OpenCL.compute
      inputs = gpu.ones(64, 64)
      weights = gpu.zeros(64, 8)
      sizes = [1000, 10_000].map do |steps|
        steps.times { weights = gpu.scope { weights - gpu.value_and_grad(weights) { (inputs.dot(_1) - 1).tanh.mean }.last } }
        gpu.finish
        GC.start
        [gpu.memory[:peak], File.read("/proc/self/statm").split[1].to_i * 4096]
      end
      puts sizes.transpose.map { |early, late| late - early }
    RUBY
    expect(child.lines.map(&:to_i)).to match([be < 1 << 20, be < 16 << 20])
  end
end
