# frozen_string_literal: true

# Our side of the array benchmark, and Numo's. See peer.rb for the protocol.

# The inputs of one size. Each row gives the work to time, and a check of its last result.
class ArrayRows
  def initialize(library, count)
    @library = library
    @a = library.uniform(1024)
    @x = library.uniform(count)
    @y = library.uniform(count)
    side = 1 << (count.bit_length / 2)
    @square = library.uniform(count).reshape(count / side, side)
    @narrow = library.uniform(count).reshape(count / 16, 16)
    @keys = library.keys(count)
    @digits = @keys & 15
  end

  def small = [-> { @a + @a }, ->(z) { near?(z[-1], 2 * @a[-1]) }]
  def add = [-> { @x + @y }, ->(z) { near?(z[-1], @x[-1] + @y[-1]) }]
  def polynomial = [-> { (2 * @x) + (@y * @y) - 1 }, ->(z) { near?(z[-1] + 2, (2 * @x[-1]) + (@y[-1]**2) + 1) }]
  def distance = [-> { ((@x - @y) * (@x - @y)).sum }, ->(sum) { plausible?(sum, @x.size / 6.0) }]
  def total = [-> { @x.sum }, ->(sum) { plausible?(sum, @x.size / 2.0) }]
  def long_rows = [-> { @square.sum(axis: 1) }, ->(sums) { near?(sums[-1], @square[-1, true].to_a.sum) }]
  def short_rows = [-> { @narrow.sum(axis: 1) }, ->(sums) { near?(sums[-1], @narrow[-1, true].to_a.sum) }]
  def columns = [-> { @narrow.sum(axis: 0) }, ->(sums) { plausible?(sums[-1], @narrow.shape[0] / 2.0) }]
  def transposed = [-> { @library.transposed(@square) }, ->(z) { z[-1, 1] == @square[1, -1] }]
  def running_sums = [-> { @digits.cumsum }, ->(sums) { sums[-1] == @digits.sum }]
  def sorted = [-> { @keys.sort }, ->(keys) { keys[0...999].to_a.then { _1 == _1.sort } }]

  def stencil
    m = @square
    [-> { m[0..-3, 1..-2] + m[2.., 1..-2] + m[1..-2, 0..-3] + m[1..-2, 2..] - (4 * m[1..-2, 1..-2]) },
     ->(z) { near?(z[0, 0] + 5, m[0, 1] + m[2, 1] + m[1, 0] + m[1, 2] - (4 * m[1, 1]) + 5) }]
  end

  def softmax
    work = lambda do
      powers = @library.exp(@square - @square.max(axis: 1, keepdims: true))
      powers / powers.sum(axis: 1, keepdims: true)
    end
    [work, ->(z) { near?(z[-1, true].to_a.sum, 1) }]
  end

  private

  def near?(got, wanted) = (got - wanted).abs <= 1e-4 * wanted.abs
  def plausible?(sum, likely) = @library.sums_roughly? || (sum - likely).abs <= 0.01 * likely
end

# What differs between the two libraries.
class DeviceArrays
  def initialize
    require "opencl_rust"
    platform, index = ARGV.map(&:to_i)
    device = OpenCL.platforms[platform].devices[index]
    # Profiling is on, as it is in `OpenCL.compute`.
    queue = OpenCL.create_context(device).create_command_queue(device, properties: OpenCL::QUEUE_PROFILING_ENABLE)
    @gpu = OpenCL::Compute.new(queue)
    @random = @gpu.random(seed: 1)
  end

  def uniform(count) = @random.uniform(count)
  def keys(count) = @gpu.array(Random.new(1).bytes(4 * count), :uint)
  def exp(array) = array.exp
  def transposed(array) = array.transpose
  def sums_roughly? = false
  def finish = @gpu.finish

  # A result that nothing reads would never be computed.
  def start(result) = result.is_a?(OpenCL::DeviceArray) ? result.compute : result
end

# The same for Numo.
class NumoArrays
  def initialize = require("numo/narray")
  def uniform(count) = Numo::SFloat.new(count).rand
  def keys(count) = Numo::UInt32.from_binary(Random.new(1).bytes(4 * count))
  def exp(array) = Numo::NMath.exp(array)
  def transposed(array) = array.transpose.dup
  def finish = nil
  def start(result) = result

  # It adds floats one by one, so a long sum stops growing.
  def sums_roughly? = true
end

library = ENV["BENCH_LIBRARY"] == "Numo" ? NumoArrays.new : DeviceArrays.new
LIVE_OBJECTS = Array.new(Integer(ENV.fetch("BENCH_LIVE_OBJECTS", 0))) { "object #{_1}" }.freeze
inputs = Hash.new { |all, count| all[count] = ArrayRows.new(library, count) }
$stdout.sync = true
$stdin.each_line do |line|
  row, repeats, bytes = line.split
  work, check = inputs[bytes.to_i / 4].public_send(row)
  result = nil
  library.finish
  started = Process.clock_gettime(Process::CLOCK_MONOTONIC)
  repeats.to_i.times { result = library.start(work.call) }
  library.finish
  seconds = Process.clock_gettime(Process::CLOCK_MONOTONIC) - started
  puts check.call(result) ? seconds : -1
end
