# frozen_string_literal: true

module OpenCL
  # Least squares by QR. The reflections are native; Ruby scales the columns, and cuts a tall matrix into blocks.
  class DeviceArray
    # The rows of a block, for a matrix of few columns.
    BLOCK_ROWS = 1024
    private_constant :BLOCK_ROWS

    def lstsq(sides)
      _solving_for(:lstsq, sides) do |matrix, columns|
        if matrix.ndim > 2 || columns.ndim > 2
          raise ArgumentError, "lstsq takes one matrix, not the shapes #{shape} and #{columns.shape}"
        end
        next matrix._flipped.dot(columns) if matrix.size.zero?

        shape[0] < shape[1] ? matrix._shortest_solution(columns) : matrix._nearest_solution(columns)
      end
    end

    protected

    def _nearest_solution(sides)
      count = shape[1]
      both = _followed_by(sides, 1)
      scales = both._column_scales
      reduced = (both / scales)._triangular(count, "columns")
      reduced[true, 0...count]._substitute(reduced[true, count..]) * scales[count..] / scales[0...count].expand_dims(1)
    end

    # With A' for the adjoint, and R from the QR of that, it is A' (R'R)⁻¹ b.
    def _shortest_solution(sides)
      scales = transpose._column_scales
      adjoint = transpose.conj / scales
      upper = adjoint._triangular(shape[0], "rows")
      # With the equations and the unknowns in reverse order, a lower triangle is an upper one.
      halfway = upper.transpose.conj.reverse._substitute((sides / scales.expand_dims(1)).reverse(axis: 0))
      adjoint.dot(upper._substitute(halfway.reverse(axis: 0)))
    end

    # Powers of two, by which each column can be divided exactly to lie within -2..2.
    def _column_scales
      largest = abs.max(axis: 0)
      (largest > 0)._choose(2**largest.log2.floor, 1)
    end

    # The top of R, for QR of the first `count` columns. They are the `lines` of the caller's matrix.
    def _triangular(count, lines)
      reduced = _reflected_in_blocks(count)
      upper = reduced[true, 0...count]
      lengths = upper.norm(axis: 0)
      noise = lengths * (EPSILONS.fetch(lengths.type) * (8 + Math.sqrt(count)))
      _refuse_matrix(upper.diagonal.abs <= noise, "is singular: its #{lines} are not independent")
      reduced
    end

    # The blocks' triangles, one above the other, have the same R as the whole. So the blocks are a batch.
    def _reflected_in_blocks(count)
      rows, columns = shape
      blocks = (rows / [BLOCK_ROWS, 4 * count].max).clamp(1..)
      height = rows.fdiv(blocks).ceil
      padded = pad([[0, (blocks * height) - rows], [0, 0]]).reshape(blocks, height, columns)
      stacked = padded._reflect(count)[true, 0...count].triu.reshape(blocks * count, columns)
      blocks == 1 ? stacked : stacked._reflected_in_blocks(count)
    end

    protected :_reflect, :_substitute
  end
end
