# frozen_string_literal: true

# A kernel with a loop: work-item n multiplies its way up to the factorial of n.
require "opencl_rust"

COUNT = 21 # 20! is the last that fits 64 bits.

SOURCE = <<~C
  kernel void factorial(global ulong *results) {
    ulong product = 1;
    for (ulong factor = 2; factor <= get_global_id(0); factor++) product *= factor;
    results[get_global_id(0)] = product;
  }
C

device = OpenCL.platforms.first.devices.first
context = OpenCL.create_context(device)
queue = context.create_command_queue(device, properties: OpenCL::CommandQueue::PROFILING_ENABLE)
program = context.create_program_with_source(SOURCE).build

bytes = "\0".b * (8 * COUNT)
results = context.create_buffer(bytes.bytesize)
launch = program.factorial(queue, [COUNT], results)
queue.enqueue_read_buffer(results, bytes, blocking: true)

bytes.unpack("Q*").each_with_index { |product, n| puts "#{n}! = #{product}" }
puts "The kernel took #{(launch.duration * 1e6).round(1)} microseconds"
