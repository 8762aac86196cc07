# frozen_string_literal: true

module OpenCL
  module Arrays
    # QR, eigenvectors and singular vectors. The first two are native; these scale the matrix, and build on them.
    module Decompositions
      include Basics
      extend self

      # The kernel for matrices of at most this side scales them itself.
      TINY_SIDE = 4

      # From doubles, the left vectors of floats are orthogonal as they come if the singular values spread no more.
      SPREAD = 2e4

      def qr(x)
        scales = balancing(floats = matrices(x, :qr), -2).compute
        basis, upper = orthogonalized(scaled(floats, scales))
        [basis, scaled(upper, -scales)].map { result(_1, x) }
      end

      def eigh(x)
        lower = matrices(Solving.square(x, :eigh), :eigh)
        return Native.decompose(lower).map { result(_1, x) } if x.shape[-1] <= TINY_SIDE

        matrix, scale, is_finite = tamed(lower.tril(-1) + flipped(lower).triu(1).conj + lower.real.tril.triu)
        values, vectors = Native.decompose(matrix)
        [choose(is_finite, scaled(values.expand_dims(-2), -scale), ::Float::NAN).squeeze(axis: -2),
         choose(is_finite, vectors, ::Float::NAN)].map { result(_1, x) }
      end

      def svd(x)
        matrix, scale, is_finite = tamed(matrices(x, :svd))
        left, values, right = singular(matrix)
        left, values, right = [left, scaled(values, -scale), adjoint(right)].map { choose(is_finite, _1, ::Float::NAN) }
        [left, values.squeeze(axis: -2), right].map { result(_1, x) }
      end

      private

      def matrices(x, method)
        raise ArgumentError, "#{method} takes matrices, not the shape #{x.shape}" if x.ndim < 2

        as_floats(as(x, Solving.solved_type(x.type)))
      end

      # In the precision that solutions of `x` have.
      def result(found, x)
        type = Solving.solved_type(x.type)
        as(found, complex?(found) ? type : PARTS.fetch(type))
      end

      # Finite matrices whose largest elements are near 1. Then the exponents of their scales, and which were finite.
      def tamed(x)
        is_finite = x.isfinite.all?(**EACH_MATRIX)
        scale = balancing(x, [-2, -1])
        [scaled(choose(x.isfinite, x, 0), scale), scale, is_finite]
      end

      # Q, and the R whose diagonal is real and not negative. The rows of a tall matrix are a batch of blocks first.
      def orthogonalized(x)
        blocks = LeastSquares.block_count(x, x.shape[-1])
        return by_blocks(x, blocks) if blocks > 1 && x.size.positive?

        basis, reflected = Native.orthogonalize(x)
        upper = reflected[:rest, 0...basis.shape[-1], true]
        diagonal = upper.diagonal.expand_dims(-1)
        phases = choose(diagonal.eq(0), 1, diagonal.sign)
        [basis * flipped(phases), (upper * phases.conj).triu(1) + diagonal.abs.broadcast_to(upper.shape).tril.triu]
      end

      # The rows of zeros that fill the last block stay zeros in Q, since they come last in each step.
      def by_blocks(x, blocks)
        *batch, rows, columns = x.shape
        bases, reflected = Native.orthogonalize(LeastSquares.in_blocks(x, blocks))
        mixing, upper = orthogonalized(reflected[:rest, 0...columns, true].triu.reshape(*batch, -1, columns))
        basis = bases.dot(mixing.reshape(*batch, blocks, columns, columns))
        [basis.reshape(*batch, -1, columns)[:rest, 0...rows, true], upper]
      end

      # The left vectors, the values as a row, and the right vectors. For small values, QR completes the basis.
      def singular(x)
        rows, columns = x.shape.last(2)
        return singular(adjoint(x)).reverse if rows < columns
        return by_squares(x) if Native.widest_type(x) != x.type

        values, right = by_both_sides(rows > columns ? orthogonalized(x).last : x)
        [orthogonalized(x.dot(right)).first, values, right]
      end

      def by_squares(x)
        wide = widened(x).compute
        values, right = from_squares(wide)
        images = wide.dot(right)
        left = even?(values) ? as(images / values, x.type) : orthogonalized(as(images, x.type)).first
        [left, as(values, PARTS.fetch(x.type)), as(right, x.type)]
      end

      # The values and the right vectors. With A' for the adjoint, A'A has those. It loses half the digits, which
      # doubles have to spare for floats.
      def from_squares(wide)
        squares, right = largest_first(adjoint(wide).dot(wide), wide.shape[-1])
        [squares.sqrt, right]
      end

      def even?(values)
        return false if values.size.zero?

        (values * SPREAD > values[:rest, 0..0]).all?
      end

      # The eigenvectors of [[0, A'], [A, 0]] have a right vector above a left one.
      def by_both_sides(square)
        side = square.shape[-1]
        corner = padded_last(square, [side, 0], [0, side])
        values, vectors = largest_first(corner + adjoint(corner), side)
        [values, orthogonalized(vectors[:rest, 0...side, true]).first]
      end

      # So many of the eigenvalues as a row, none of them negative, and their vectors.
      def largest_first(hermitian, count)
        scale = balancing(hermitian, [-2, -1])
        values, vectors = Native.decompose(scaled(hermitian, scale))
        [scaled(values.expand_dims(-2), -scale).maximum(0), vectors].map { _1.reverse(axis: -1)[:rest, 0...count] }
      end
    end
  end
end
