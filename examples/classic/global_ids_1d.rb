# frozen_string_literal: true

# Each work-item of a one-dimensional launch writes its own global id.
require "opencl_rust"

COUNT = 16

SOURCE = <<~C
  kernel void own_id(global int *ids) {
    ids[get_global_id(0)] = get_global_id(0);
  }
C

device = OpenCL.platforms.first.devices.first
context = OpenCL.create_context(device)
queue = context.create_command_queue(device)

host = FFI::MemoryPointer.new(:int32, COUNT)
ids = context.create_buffer(host.size, flags: OpenCL::Mem::WRITE_ONLY)

kernel = context.create_program_with_source(SOURCE).build.create_kernel("own_id")
kernel.set_arg(0, ids)
launch = queue.enqueue_ndrange_kernel(kernel, [COUNT])
queue.enqueue_read_buffer(ids, host, event_wait_list: launch).wait

puts host.read_array_of_int32(COUNT).join(" ")
