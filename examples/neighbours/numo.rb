# frozen_string_literal: true

# Numo::NArray in and out: through a DeviceArray, and then through a Buffer, straight from and into Numo's memory.

require "numo/narray"
require "opencl_rust"

gpu = OpenCL.compute
matrix = Numo::SFloat.new(2, 3).seq

odd = (gpu.array(matrix) * 2) + 1
p odd.to_numo.to_a

buffer = gpu.context.create_buffer(matrix.byte_size)
gpu.queue.enqueue_write_buffer(buffer, matrix)
gpu.compile("kernel void square(global float *x) { x[get_global_id(0)] *= x[get_global_id(0)]; }")
   .square(buffer, global: matrix.size)
squares = Numo::SFloat.zeros(2, 3)
gpu.queue.enqueue_read_buffer(buffer, squares, blocking: true)
p squares.to_a
