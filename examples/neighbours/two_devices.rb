# frozen_string_literal: true

# One job split over two devices, each with a Compute of its own. A lone CPU is cut into two sub-devices.

require "opencl_rust"

COUNT = 1_000_000

# The steps that each number takes to reach 1 under the Collatz rule.
SOURCE = <<~C
  kernel void collatz(ulong first, global int *steps) {
    int count = 0;
    for (ulong n = first + get_global_id(0); n > 1; n = n % 2 ? 3 * n + 1 : n / 2) count++;
    steps[get_global_id(0)] = count;
  }
C

best = OpenCL.compute.device
devices = best.platform.devices
devices = best.partition_equally(best.max_compute_units / 2) if devices.one? && best.partition_max_sub_devices > 1
abort "This needs two devices, or one that can be partitioned." if devices.one?

# A launch returns at once, so both devices are at work before either is waited for.
parts = devices.first(2).zip([1, (COUNT / 2) + 1]).map do |device, first|
  gpu = OpenCL::Compute.new(OpenCL.create_context(device).create_command_queue(device))
  steps = gpu.zeros(COUNT / 2, :int)
  gpu.compile(SOURCE).collatz(first, steps, global: steps.size)
  gpu.queue.flush
  [first, steps]
end

records = parts.map { |first, steps| [steps.max, first + steps.argmax] }
records.each_with_index { |(steps, number), index| puts "Device #{index}: #{number} takes #{steps} steps" }
puts "The longest up to #{COUNT} is #{records.max.last}"
