# frozen_string_literal: true

# Our side of the array benchmark. See peer.rb for the protocol.
require "opencl_rust"

# The inputs of one size. Each row gives the work to time, and a check of its last result.
class ArrayRows
  COPY = "kernel void copy(global const uint4 *a, global uint4 *b) { b[get_global_id(0)] = a[get_global_id(0)]; }"

  def initialize(gpu, count)
    @gpu = gpu
    @count = count
    random = gpu.random(seed: 1)
    @x = random.uniform(count)
    @y = random.uniform(count)
    @out = gpu.zeros(count)
    @keys = gpu.array(Random.new(1).bytes(4 * count), :uint)
    @small = @keys & 15
  end

  def fused
    [-> { @gpu.map("2*x + y*y - 1", x: @x, y: @y, into: @out) },
     ->(z) { (z[-1] - ((2 * @x[-1]) + (@y[-1]**2) - 1)).abs < 1e-5 }]
  end

  def sum = [-> { @x.sum }, ->(total) { ((total / @count) - 0.5).abs < 0.01 }]
  def cumsum = [-> { replace(@small.cumsum) }, ->(sums) { sums[-1] == @small.sum }]
  def sort = [-> { replace(@keys.sort) }, ->(keys) { keys.sum == @keys.sum && (keys[1..] < keys[...-1]).count.zero? }]
  def copy_command = [-> { @gpu.queue.enqueue_copy_buffer(@x, @out) }, ->(_) { @out == @x }]

  def copy_kernel
    program = @gpu.compile(COPY).program
    [-> { program.copy(@gpu.queue, [@count / 4], @x.buffer, @out.buffer) }, ->(_) { @out == @x }]
  end

  private

  # Python frees a result as soon as the next replaces it, and so does this.
  def replace(result)
    @last&.release
    @last = result
  end
end

platform, index = ARGV.map(&:to_i)
device = OpenCL.platforms[platform].devices[index]
queue = OpenCL.create_context(device).create_command_queue(device, properties: OpenCL::QUEUE_PROFILING_ENABLE)
# Profiling is on, as it is in `OpenCL.compute`.
gpu = OpenCL::Compute.new(queue)
inputs = Hash.new { |all, count| all[count] = ArrayRows.new(gpu, count) }
$stdout.sync = true
$stdin.each_line do |line|
  row, repeats, bytes = line.split
  work, check = inputs[bytes.to_i / 4].public_send(row)
  gpu.finish
  started = Process.clock_gettime(Process::CLOCK_MONOTONIC)
  result = Array.new(repeats.to_i) { work.call }.last
  gpu.finish
  seconds = Process.clock_gettime(Process::CLOCK_MONOTONIC) - started
  puts check.call(result) ? seconds : -1
end
