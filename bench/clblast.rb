# frozen_string_literal: true

# CLBlast's products of floats, on dense DeviceArrays. Each writes into the array that it is given, and gives that.
module CLBlast
  extend FFI::Library
  ffi_lib %w[clblast libclblast.so.1]

  ROW_MAJOR = 101
  AS_IS = 111
  TRANSPOSED = 112

  # A buffer, its offset, and the elements from one row, or one element of a vector, to the next.
  operand = %i[pointer size_t size_t]
  batch = [*operand, :size_t]
  # The layout, whether to transpose each side, and the rows, columns and depth.
  problem = %i[int int int size_t size_t size_t]
  {
    Sgemm: [*problem, :float, *operand, *operand, :float, *operand],
    SgemmStridedBatched: [*problem, :float, *batch, *batch, :float, *batch, :size_t],
    Sgemv: [:int, :int, :size_t, :size_t, :float, *operand, *operand, :float, *operand]
  }.each { |name, parameters| attach_function name, "CLBlast#{name}", [*parameters, :pointer, :pointer], :int }

  # For square matrices, batches of them, and a square matrix times a vector.
  def self.product(queue, left, right, out, form = AS_IS)
    side = left.shape.last
    a, b, c = [left, right, out].map { [_1.buffer, 0, _1.ndim == 1 ? 1 : side, *(side * side if _1.ndim == 3)] }
    problem = [ROW_MAJOR, form, *([AS_IS, side] if right.ndim > 1), side, side]
    name = %i[Sgemv Sgemm SgemmStridedBatched].fetch(right.ndim - 1)
    handle = FFI::MemoryPointer.new(:pointer).write_pointer(queue.to_ptr)
    status = public_send(name, *problem, 1.0, *a, *b, 0.0, *c, *left.shape[0...-2], handle, nil)
    status.zero? ? out : raise("CLBlast#{name} failed with status #{status}")
  end
end
