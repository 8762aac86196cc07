# frozen_string_literal: true

# Pi from one kernel: each work-item integrates a strip of 4 / (1 + x * x) between 0 and 1.
require "opencl_rust"

STRIPS = 1000

SOURCE = <<~C
  kernel void integrate(int steps, global float *areas) {
    float width = 1.0f / (steps * get_global_size(0)), sum = 0;
    for (int step = 0; step < steps; step++) {
      float x = (get_global_id(0) * steps + step + 0.5f) * width;
      sum += 4 / (1 + x * x);
    }
    areas[get_global_id(0)] = sum * width;
  }
C

device = OpenCL.platforms.first.devices.first
context = OpenCL.create_context(device)
queue = context.create_command_queue(device)
program = context.create_program_with_source(SOURCE).build

bytes = "\0".b * (4 * STRIPS)
areas = context.create_buffer(bytes.bytesize)
program.integrate(queue, [STRIPS], 100, areas)
queue.enqueue_read_buffer(areas, bytes, blocking: true)

puts "pi is about #{bytes.unpack("f*").sum.round(5)}"
