# frozen_string_literal: true

# A two-dimensional launch in work-groups of 3 by 2. Each cell shows its global id, and its group as a letter.
require "opencl_rust"

WIDTH = 6
HEIGHT = 4

SOURCE = <<~C
  kernel void own_ids(global int *cells) {
    int x = get_global_id(0), y = get_global_id(1);
    int group = get_group_id(1) * get_num_groups(0) + get_group_id(0);
    vstore3((int3)(x, y, group), y * get_global_size(0) + x, cells);
  }
C

device = OpenCL.platforms.first.devices.first
context = OpenCL.create_context(device)
queue = context.create_command_queue(device)
program = context.create_program_with_source(SOURCE).build

bytes = "\0".b * (12 * WIDTH * HEIGHT)
cells = context.create_buffer(bytes.bytesize)
program.own_ids(queue, [WIDTH, HEIGHT], cells, local_work_size: [3, 2])
queue.enqueue_read_buffer(cells, bytes, blocking: true)

labels = bytes.unpack("l*").each_slice(3).map { |x, y, group| "#{x},#{y}#{("a".ord + group).chr}" }
labels.each_slice(WIDTH) { |row| puts row.join(" ") }
