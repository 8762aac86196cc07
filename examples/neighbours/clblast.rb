# frozen_string_literal: true

# A matrix product by CLBlast, on the gem's own buffers and queue. ffi takes any object that has `to_ptr`.

require "opencl_rust"

# First, since a driver may need a newer C++ runtime than the one that CLBlast would load.
gpu = OpenCL.compute

# The one function that this needs.
module CLBlast
  extend FFI::Library
  ffi_lib %w[clblast libclblast.so.1]

  ROW_MAJOR = 101
  AS_IS = 111
  matrix = %i[pointer size_t size_t] # Its buffer, its offset, and the elements from one row to the next.
  problem = %i[int int int size_t size_t size_t] # The layout, whether to transpose each, and m, n and k.
  attach_function :sgemm, :CLBlastSgemm, [*problem, :float, *matrix, *matrix, :float, *matrix, :pointer, :pointer],
                  :int, blocking: true

  # Enqueues `a` times `b` into `c`, and gives the Event.
  def self.multiply(queue, a, b, c)
    (m, k), (_, n) = [a, b].map(&:shape)
    event = FFI::MemoryPointer.new(:pointer)
    status = sgemm(ROW_MAJOR, AS_IS, AS_IS, m, n, k, 1.0, a.buffer, 0, k, b.buffer, 0, n, 0.0, c.buffer, 0, n,
                   FFI::MemoryPointer.new(:pointer).write_pointer(queue.to_ptr), event)
    raise "CLBlastSgemm failed with status #{status}" unless status.zero?

    OpenCL::Event.new(event.read_pointer, false) # CLBlast's reference becomes ours.
  end
end

a = gpu.array([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]])
b = gpu.array([[7.0, 8.0], [9.0, 10.0], [11.0, 12.0]])
c = gpu.zeros([2, 2])

CLBlast.multiply(gpu.queue, a, b, c).wait
p c.to_a
