# frozen_string_literal: true

module OpenCL
  # A sparse matrix in CSR form (compressed sparse rows), made by `Compute#sparse`. The entries of row `i` begin at
  # `@starts[i]` in `@columns` and `@values`. `@levels` tells a product how to split long rows.
  class SparseMatrix
    attr_reader :shape

    def initialize(compute, rows, columns, values, shape)
      @compute = compute
      @shape = Arrays::Options.sparse_shape(shape)
      @starts, @columns, @values, @levels = Native.to_csr(compute, [rows, columns, values], @shape)
    end

    def count = @values.size
    def type = @values.type
    def inspect = "#<#{self.class.name}: :#{type} #{shape}, #{count} entries>"
    def transpose = @compute.sparse(@columns, rows, @values, shape: shape.reverse)
    def dot(other) = Native.sparse_dot(shape, @levels, [@starts, @columns, @values], other)

    def to_dense
      @compute.zeros(shape, type).tap { _1.reshape(_1.size)[(rows.astype(:long) * shape[1]) + @columns] = @values }
    end

    private

    # The row index of each entry.
    def rows = @starts[1..].search_sorted(@compute.arange(count), side: :right)
  end
end
