# frozen_string_literal: true

require_relative "../support/setup"

RSpec.describe "the memory of a Compute", :compute do
  let(:gpu) { OpenCL::Compute.new(queue) }
  let(:plate) { gpu.ones([1024, 1024]).compute }

  before { needs_speed }

  def heat
    plate[1..-2, 1..-2] =
      0.25 * (plate[..-3, 1..-2] + plate[2.., 1..-2] + plate[1..-2, ..-3] + plate[1..-2, 2..])
  end

  def peak_in_plates = gpu.finish.memory[:peak].fdiv(plate.bytesize)

  it "is told as in use, pooled and at its peak" do
    first, second = Array.new(2) { gpu.array("\0" * 1000, :uchar) }
    gpu.finish
    second.release
    expect(gpu.memory).to eq(in_use: first.bytesize, pooled: 1000, peak: 2000)
  end

  it "holds four arrays for a loop of scopes" do
    plate.compute
    40.times do
      gpu.scope do
        heat
        nil
      end
    end
    expect(peak_in_plates).to be <= 4
    expect(plate.sum).to eq(plate.size)
  end

  # New memory is slow on a CPU, so there dead arrays are collected after a few. A GPU may take 64 between two
  # collections. Both bounds grow with the time that a collection takes, so the process must have few objects.
  it "holds a dozen arrays on a CPU, and 80 on a GPU, for 300 steps as they are typed", :thorough do
    expect(in_child(<<~RUBY).out.to_i).to be_between(2, cpu? ? 12 : 80)
      gpu = OpenCL.compute
      u = gpu.ones([2048, 2048])
      300.times { u[1..-2, 1..-2] = 0.25 * (u[..-3, 1..-2] + u[2.., 1..-2] + u[1..-2, ..-3] + u[1..-2, 2..]) }
      puts gpu.finish.memory[:peak] / u.bytesize
    RUBY
  end

  it "serves an array that grows from a few buffers, each of which tells the array's own size" do
    sizes = (4000...4400).map { |count| gpu.scope { gpu.zeros(count, :int).compute.size } }
    expect(gpu.memory[:peak]).to be < 3 * 4 * sizes.last
    expect(gpu.ones(4398, :int).buffer.then { [_1.size, ints_in(_1).size] }).to eq([17_592, 4398])
  end

  it "starts no collection while the collector is disabled", :thorough do
    expect(in_child(<<~RUBY).out).to eq("0 true\n")
      x = OpenCL.compute.ones(1 << 18).compute
      GC.disable
      before = GC.count
      500.times { (x + 1).compute }
      puts "\#{GC.count - before} \#{GC.enable}"
    RUBY
  end

  it "starts no collection while the pool has buffers", :thorough do
    expect(in_child(<<~RUBY).out).to eq("0\n")
      gpu = OpenCL.compute
      x = gpu.ones(1 << 23).compute
      Array.new(16) { (x + 1).compute }.each(&:release)
      GC.start
      before = GC.count
      16.times do
        (x + 1).compute
        gpu.finish
      end
      puts GC.count - before
    RUBY
  end

  it "does not keep all the inputs of results that are pending", :thorough do
    bytes = "\1" * (1 << 20)
    sums = Array.new(100) { Array.new(12) { gpu.array(bytes, :uchar) }.reduce(:+) }
    GC.start
    expect(gpu.memory[:in_use]).to be < 700 << 20
    expect(sums.map { _1[-1] }).to all(eq(12))
  end

  it "goes back to the device when the process is idle", :thorough do
    plate.tap { gpu.finish }.release
    expect(gpu.memory[:pooled]).to be_positive
    200.times { sleep(0.1) if gpu.memory[:pooled].positive? }
    expect(gpu.memory).to include(in_use: 0, pooled: 0)
  end
end
