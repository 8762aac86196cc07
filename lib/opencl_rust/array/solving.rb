# frozen_string_literal: true

module OpenCL
  module Arrays
    # Linear equations. The factoring is native; these check the shapes and the types.
    module Solving
      include Basics
      extend self

      def outer(x, other)
        other, _, result = Native.partner(x, :outer, other)
        products = x.reshape(x.size, 1) * other.reshape(1, other.size)
        PARTS.key?(result) ? as(products, result) : products
      end

      def solve(x, sides) = for_columns(square(x, :solve), :solve, sides) { |*both| Conditioning.solution(*both) }
      def lstsq(x, sides) = for_columns(x, :lstsq, sides) { |*both| LeastSquares.solution(*both) }

      def inv(x)
        matrix = as_floats(square(x, :inv))
        as(Native.plain_inverse(matrix) || Conditioning.solution(matrix, nil), solved_type(x.type))
      end

      def det(x)
        pivots, powers = pivots(as_floats(square(x, :det)))
        found = x.size.zero? ? pivots.prod(axis: -1, keepdims: true) : scaled_product(pivots, powers)
        for_each_matrix(found, solved_type(x.type))
      end

      def slogdet(x)
        pivots, powers = pivots(as_floats(square(x, :slogdet)))
        sign = pivots.sign.prod(axis: -1, keepdims: true).sign
        log = (pivots.abs.log + (widened(powers) * Math.log(2))).sum(axis: -1, keepdims: true)
        type = solved_type(x.type)
        [[sign, type], [log, PARTS.fetch(type)]].map { |found, own| for_each_matrix(found, own) }
      end

      def cholesky(x)
        factor = flipped(Native.cholesky(flipped(as_floats(square(x, :cholesky)))))
        Conditioning.refuse(~(factor.diagonal.real > 0), "is not positive definite")
        factor.tril.astype(solved_type(x.type))
      end

      def solved_type(type) = PARTS.key?(type) ? type : :float

      def square(x, method)
        return x if x.ndim > 1 && x.shape[-1] == x.shape[-2]

        advice = "; use lstsq for others" if method == :solve
        raise ArgumentError, "#{method} takes square matrices, not the shape #{x.shape}#{advice}"
      end

      private

      # Yields both sides as floats, with a vector as one column, and gives the block's answer in the caller's form.
      def for_columns(x, method, sides)
        sides, _, result = Native.partner(x, method, sides)
        columns = sides.ndim == 1 ? sides.expand_dims(1) : sides
        if x.ndim < 2 || columns.shape[-2] != x.shape[-2]
          raise ArgumentError,
                "the shapes #{x.shape} and #{sides.shape} do not match: #{method} needs as many rows in each"
        end

        columns, work = Native.partner(matrix = as_floats(x), method, as_floats(columns))
        solution = yield(as(matrix, work), as(columns, work)).astype(solved_type(result))
        sides.ndim == 1 ? solution.squeeze(axis: -1) : solution
      end

      # What was `found` with a last axis of length 1: a number, or for a batch an array of this `type`.
      def for_each_matrix(found, type) = found.ndim == 1 ? found[0] : found.astype(type).squeeze(axis: -1)

      # The factors of each determinant, and the powers of two that belong to them.
      def pivots(x)
        return [x.diagonal, exponents(x.diagonal)] if x.size.zero?

        rows, columns = Conditioning.scales(x, 0)
        factors, swaps, = Native.eliminate(scaled(x, rows + columns), [])
        pivots = widened(factors.diagonal)
        [choose(swaps.eq(Native.arange(x, x.shape[-1])), pivots, -pivots),
         -rows.squeeze(axis: -1) - columns.squeeze(axis: -2)]
      end

      # The product of each row of `factors` times two to their `powers`. All exponents are shared out evenly, so that
      # each factor fits its type.
      def scaled_product(factors, powers)
        count = factors.shape[-1]
        own = exponents(factors, 0)
        total = (own + powers).sum(axis: -1, keepdims: true)
        scaled(factors, (total * Native.arange(own, count + 1) / count).diff - own).prod(axis: -1, keepdims: true)
      end
    end
  end
end
