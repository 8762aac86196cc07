# frozen_string_literal: true

module OpenCL
  # Least squares by QR. The reflections are native; Ruby scales and orders the matrix, and cuts it into blocks.
  class DeviceArray
    # The rows of a block, for a matrix of few columns.
    BLOCK_ROWS = 1024
    # Rows whose exponents differ by more than this are put in order, or the light ones would lose their digits.
    WEIGHTS = 8
    # The columns are put in order up to so many times.
    PIVOTINGS = 4
    private_constant :BLOCK_ROWS, :WEIGHTS, :PIVOTINGS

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
      solution, upper = _fitted(sides)
      return solution unless _doubtful?(upper)

      rows, columns = _pivots("columns")
      self[rows, columns]._as(_widest_type)._fitted(sides[rows]).first[columns.sort_index]
    end

    def _shortest_solution(sides)
      scales = _balancing(1)
      equations = _scaled(scales)
      sides = sides._scaled(scales)
      upper = equations._adjoint._reflected_in_blocks(shape[0])
      return equations._shortest_with(upper, sides) unless equations._adjoint._doubtful?(upper)

      columns, rows = equations._adjoint._pivots("rows")
      equations = equations[rows]._as(_widest_type)
      equations._shortest_with(equations._adjoint[columns]._reflected_in_blocks(shape[0]), sides[rows])
    end

    # With A' for the adjoint, and R from the QR of that, it is A' (R'R)⁻¹ b. That is exact only for rows that are
    # nearly orthogonal, so the equations are first made so by the `upper` R of the given ones.
    def _shortest_with(upper, sides)
      equations, sides = upper._substitute_adjoint(self, sides).split([shape[1]], axis: 1)
      upper = equations._adjoint._reflected_in_blocks(shape[0])
      equations._adjoint.dot(upper._substitute([upper._substitute_adjoint(sides)]))
    end

    def _doubtful?(upper) = (upper._dependent | _weighted).any?
    def _adjoint = transpose.conj

    # With the equations and the unknowns in reverse order, a lower triangle is an upper one.
    def _substitute_adjoint(*sides) = _adjoint.reverse._substitute(sides.map { _1.reverse(axis: 0) }).reverse(axis: 0)

    # The solution, and R.
    def _fitted(sides)
      count = shape[1]
      reduced, scales = _followed_by(sides, 1)._triangular(count)
      upper, sides = reduced.split([count], axis: 1)
      [upper._substitute([sides])._scaled(scales[0...count].expand_dims(1) - scales[count..]), upper]
    end

    # The top of R, for QR of the first `count` columns once all are scaled. Then the exponents of those scales.
    def _triangular(count = shape[1])
      scales = _balancing(0).compute
      [_scaled(scales)._reflected_in_blocks(count), scales[0]]
    end

    # For R: set if the rounding of its columns, times the size of its inverse, is as large as a solution.
    def _dependent
      squares = (abs**2).sum(axis: 0).expand_dims(1) * (_substitute([_identity(shape[0])]).abs**2)
      ~(squares.sum(keepdims: true) < (8 * _epsilon)**-2)
    end

    # Orders of the rows and of the columns in which heavy rows do not drown light ones, after Cox and Higham, 1998.
    # That has the heaviest row first, and R's diagonal falling.
    def _pivots(lines)
      _refuse_dependent(lines)
      rows = _heaviest_first(1)
      columns = _heaviest_first(0)
      PIVOTINGS.times do
        upper, scales = self[rows, columns]._as(_widest_type)._triangular
        sizes = upper.diagonal._exponents(NO_EXPONENT) - scales
        break unless (sizes.diff > WEIGHTS / 2).any?

        columns = columns[(-sizes).sort_index]
      end
      [rows, columns]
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

    private

    # Set if some rows are far heavier than others.
    def _weighted
      rows = _exponents(NO_EXPONENT).max(axis: 1)
      ((rows > NO_EXPONENT) & (rows + WEIGHTS < rows.max(keepdims: true))).any?(keepdims: true)
    end

    def _heaviest_first(axis) = (-_exponents(NO_EXPONENT).max(axis:)).sort_index

    # The columns are the `lines` of the caller's matrix. They count as dependent only with the rows scaled too.
    def _refuse_dependent(lines)
      rows, columns = _scales(0)
      return unless isfinite.all? && [self, _scaled(rows + columns)].all? { _1._triangular.first._dependent.any? }

      raise ArgumentError, "the matrix is singular: its #{lines} are not independent"
    end
  end
end
