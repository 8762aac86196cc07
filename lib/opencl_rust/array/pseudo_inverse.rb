# frozen_string_literal: true

module OpenCL
  module Arrays
    # The pseudo-inverse. A singular value counts as 0 only if the rounding of the elements could have made it.
    #
    # A column of years beside one of ones makes a tiny singular value that no rounding has made. So the columns are
    # first scaled to one size, by powers of two. With D for the scales, D pinv(A D) is pinv(A) if no value is dropped.
    module PseudoInverse
      include Basics
      include Decompositions
      extend self

      # The decomposition's own error is at most so many roundings of the largest value, times the root of the side.
      NOISE = 4

      def of(x, rtol)
        must_be_cutoff(rtol) if rtol
        matrices(x, :pinv)
        return result(flipped(x).dup, x) if x.size.zero?

        is_wide = x.shape[-2] < x.shape[-1]
        matrix, scale, is_finite = tamed(widened(is_wide ? adjoint(x) : x))
        inverse = scaled(rtol ? with_cutoff(matrix, x, rtol) : within_rounding(matrix, x), scale)
        result(choose(is_finite, is_wide ? adjoint(inverse) : inverse, ::Float::NAN), x)
      end

      private

      def must_be_cutoff(rtol)
        raise TypeError, "rtol: must be a real number, not #{rtol.inspect}" unless rtol.is_a?(Numeric) && rtol.real?
        raise ArgumentError, "rtol: must be 0 or more, not #{rtol}" unless rtol >= 0
      end

      # NumPy's rule: what is at most `rtol` times the largest value counts as 0. No `matrix` from here on is wide.
      def with_cutoff(matrix, x, rtol)
        left, values, right = decomposed(matrix, x)
        inverted(left, values, right, values > values[:rest, 0..0] * rtol.to_f)
      end

      def within_rounding(matrix, x)
        columns = balancing(matrix, -2).compute
        even = scaled(matrix, columns).compute
        left, values, right = factors = decomposed(even, x)
        is_kept = above_rounding(even, factors, x).compute
        inverse = scaled(inverted(left, values, right, is_kept), flipped(columns))
        return inverse if is_kept.all?

        refuse_lost_rows(even, is_kept, x)
        null_space = null_basis(right, is_kept, flipped(columns), noise(matrix))
        inverse - null_space.dot(adjoint(null_space).dot(inverse))
      end

      # As `singular`, by the quicker way where that keeps the digits of the result for `x`.
      def decomposed(matrix, x)
        if PARTS.fetch(Solving.solved_type(x.type)) != PARTS.fetch(matrix.type)
          values, right = from_squares(matrix = matrix.compute)
          return [matrix.dot(right) / values, values, right] if even?(values)
        end
        singular(matrix)
      end

      def inverted(left, values, right, is_kept) = (right * choose(is_kept, 1 / values, 0)).dot(adjoint(left))
      def noise(matrix) = NOISE * epsilon(matrix) * Math.sqrt(matrix.shape[-2])

      # The mask of the values that are real. Roundings of the elements of A move a value by at most |u|' |A| |v| of
      # them. Integers have none, and halves count as the floats that they are computed in.
      def above_rounding(matrix, (left, values, right), x)
        least = values[:rest, 0..0] * noise(matrix)
        return values > least unless floats?(x)

        reach = (left.abs * matrix.abs.dot(right.abs)).sum(axis: -2, keepdims: true)
        values > least + (reach * epsilon(as_floats(x)))
      end

      # Orthonormal columns that span the null space of the unscaled matrix, and then columns of zeros. The shortest
      # solution has no part in that space. The `scales` would magnify a component that is only `noise`.
      def null_basis(right, is_kept, scales, noise)
        vectors = choose(right.abs > noise, right, 0).reverse(axis: -1)
        vectors = scaled(vectors, scales + balancing(vectors, -2, scales))
        choose(is_kept.reverse(axis: -1), 0, orthogonalized(vectors).first)
      end

      # Far lighter rows than others drown in the decomposition's own error. With the rows scaled too, they count.
      def refuse_lost_rows(matrix, is_kept, x)
        rows = balancing(matrix, -1)
        return if rows.max - rows.min <= LeastSquares::WEIGHTS

        even = scaled(matrix, Conditioning.scales(matrix, 0).reduce(:+)).compute
        ranks = [above_rounding(even, singular(even), x), is_kept].map { _1.count(axis: -1) }
        return unless ranks.reduce(:>).any?

        raise RangeError, "the matrix has rows and columns of such different sizes that pinv would lose some. " \
                          "Solve with lstsq, or drop the light ones with rtol:"
      end
    end
  end
end
