# frozen_string_literal: true

module OpenCL
  module Arrays
    # Least squares by QR. The reflections are native; these scale and order the matrix, and cut it into blocks.
    module LeastSquares
      include Basics
      extend self

      # The rows of a block, for a matrix of few columns.
      BLOCK_ROWS = 1024

      # Rows whose exponents differ by more than this are put in order, or the light ones would lose their digits.
      WEIGHTS = 8

      # The columns are put in order up to so many times.
      PIVOTINGS = 4

      # Where the exponents of rows differ by more, the squares of the light ones are lost in these widest floats.
      MOST_WEIGHT = { float: 40, double: 450 }.freeze

      def solution(x, sides)
        if x.ndim > 2 || sides.ndim > 2
          raise ArgumentError, "lstsq takes one matrix, not the shapes #{x.shape} and #{sides.shape}"
        end
        return x.transpose.dot(sides) if x.size.zero?

        return nearest(x, sides) if x.shape[0] >= x.shape[1]

        balancing(x, 1).then { shortest(scaled(x, _1), scaled(sides, _1)) }
      end

      # Into how many blocks the rows are cut, for a QR of `count` columns.
      def block_count(x, count) = (x.shape[-2] / [BLOCK_ROWS, 4 * count].max).clamp(1..)

      # The rows as a batch of so many blocks. Zeros fill the last.
      def in_blocks(x, blocks)
        *batch, rows, columns = x.shape
        height = rows.fdiv(blocks).ceil
        padded_last(x, [0, (blocks * height) - rows], [0, 0]).reshape(*batch, blocks, height, columns)
      end

      private

      def nearest(x, sides)
        solution, upper = fitted(x, sides)
        return solution unless doubtful?(x, upper)

        rows, columns = pivots(x, "columns")
        fitted(widened(x[rows, columns]), sides[rows]).first[columns.sort_index]
      end

      def shortest(x, sides)
        upper = reflected(adjoint(x), x.shape[0])
        return shortest_with(x, upper, sides) unless doubtful?(adjoint(x), upper)

        columns, rows = pivots(adjoint(x), "rows")
        x = widened(x[rows])
        shortest_with(x, reflected(adjoint(x)[columns], x.shape[0]), sides[rows])
      end

      # With A' for the adjoint, and R from the QR of that, it is A' (R'R)⁻¹ b. That is exact only for rows that are
      # nearly orthogonal, so the equations are first made so by the `upper` R of the given ones.
      def shortest_with(x, upper, sides)
        x, sides = substitute_adjoint(upper, x, sides).split([x.shape[1]], axis: 1)
        upper = reflected(adjoint(x), x.shape[0])
        adjoint(x).dot(Native.substitute(upper, [substitute_adjoint(upper, sides)]))
      end

      def doubtful?(x, upper) = (dependent(upper) | weighted(x)).any?

      # With the equations and the unknowns in reverse order, a lower triangle is an upper one.
      def substitute_adjoint(upper, *sides)
        Native.substitute(adjoint(upper).reverse, sides.map { _1.reverse(axis: 0) }).reverse(axis: 0)
      end

      # The solution, and R.
      def fitted(x, sides)
        count = x.shape[1]
        reduced, scales = triangular(Native.concatenate(x, sides, 1), count)
        upper, sides = reduced.split([count], axis: 1)
        [scaled(Native.substitute(upper, [sides]), scales[0...count].expand_dims(1) - scales[count..]), upper]
      end

      # The top of R, for QR of the first `count` columns once all are scaled. Then the exponents of those scales.
      def triangular(x, count = x.shape[1]) = balancing(x, 0).compute.then { [reflected(scaled(x, _1), count), _1[0]] }

      # For R: set if the rounding of its columns, times the size of its inverse, is as large as a solution.
      def dependent(upper)
        inverse = Native.substitute(upper, [identity(upper, upper.shape[0])])
        growth = ((upper.abs**2).sum(axis: 0).expand_dims(1) * (inverse.abs**2)).sum(keepdims: true)
        ~(growth < (8 * epsilon(upper))**-2)
      end

      # Orders of the rows and of the columns in which heavy rows do not drown light ones, after Cox and Higham, 1998.
      # That has the heaviest row first, and R's diagonal falling.
      def pivots(x, lines)
        refuse_dependent(x, lines)
        refuse_lost_rows(x)
        rows, columns = [1, 0].map { (-exponents(x).max(axis: _1)).sort_index }
        PIVOTINGS.times do
          sizes = triangular(widened(x[rows, columns])).then { |upper, scales| exponents(upper.diagonal) - scales }
          break unless (sizes.diff > WEIGHTS / 2).any?

          columns = columns[(-sizes).sort_index]
        end
        [rows, columns]
      end

      # The blocks' triangles, one above the other, have the same R as the whole. So the blocks are a batch.
      def reflected(x, count)
        blocks = block_count(x, count)
        stacked = Native.reflect(in_blocks(x, blocks), count)[true, 0...count].triu.reshape(blocks * count, x.shape[1])
        blocks == 1 ? stacked : reflected(stacked, count)
      end

      # Set if some rows are far heavier than others.
      def weighted(x)
        rows = exponents(x).max(axis: 1)
        ((rows > NO_EXPONENT) & (rows + WEIGHTS < rows.max(keepdims: true))).any?(keepdims: true)
      end

      def refuse_lost_rows(x)
        rows = exponents(x).max(axis: 1).then { _1[_1 > NO_EXPONENT] }
        most = MOST_WEIGHT.fetch(PARTS.fetch(Native.widest_type(x)))
        return if rows.size.zero? || rows.max - rows.min <= most

        raise RangeError,
              "the equations differ in weight by more than 2**#{most}, which this device's floats cannot solve"
      end

      # The columns are the `lines` of the caller's matrix. They count as dependent only with the rows scaled too.
      def refuse_dependent(x, lines)
        forms = [x, scaled(x, Conditioning.scales(x, 0).reduce(:+))]
        return unless x.isfinite.all? && forms.all? { dependent(triangular(_1).first).any? }

        raise ArgumentError, "the matrix is singular: its #{lines} are not independent"
      end
    end
  end
end
