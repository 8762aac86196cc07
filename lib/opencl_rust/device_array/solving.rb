# frozen_string_literal: true

module OpenCL
  # Linear equations. The factoring is native; Ruby checks the shapes and the types.
  class DeviceArray
    def outer(other)
      other, _, result = _partner(:outer, other)
      products = reshape(size, 1) * other.reshape(1, other.size)
      PARTS.key?(result) ? products._as(result) : products
    end

    def trace(offset = 0) = diagonal(offset).sum(axis: -1)

    def solve(sides)
      _side_for(:solve)
      _solving_for(:solve, sides) { |matrix, columns| matrix._solution(columns) }
    end

    def inv
      _side_for(:inv)
      _for_statistics._solution(nil).astype(_solved_type)
    end

    def det
      _side_for(:det)
      determinants = _for_statistics._determinants
      ndim == 2 ? determinants[0] : determinants.astype(_solved_type).squeeze(axis: -1)
    end

    def cholesky
      _side_for(:cholesky)
      factor = _for_statistics._flipped._cholesky._flipped
      _refuse_matrix(~(factor.diagonal.real > 0), "is not positive definite")
      factor.tril.astype(_solved_type)
    end

    protected

    # With its last two axes exchanged.
    def _flipped = transpose(*(0...(ndim - 2)), ndim - 1, ndim - 2)

    # They keep one axis of length 1.
    def _determinants
      return diagonal.prod(axis: -1, keepdims: true) if size.zero?

      rows, columns = _scales(0)
      factors, swaps, = _scaled(rows + columns)._eliminate([])
      pivots = factors.diagonal._as(_widest_type)
      pivots = swaps.eq(_places(shape[-1]))._choose(pivots, -pivots)
      _scaled_product(pivots, -rows.squeeze(axis: -1) - columns.squeeze(axis: -2))
    end

    protected :_eliminate, :_cholesky, :_for_statistics, :_partner

    private

    # Powers of two for the rows and for the columns, which bring the largest of each near 1. The columns `start` so.
    def _scales(start) = _balancing(-1, start).then { |rows| [rows.compute, _balancing(-2, rows).compute] }

    # The product of each row of `factors` times two to their `powers`. All exponents are shared out evenly, so that
    # each factor fits its type.
    def _scaled_product(factors, powers)
      count = factors.shape[-1]
      own = factors._exponents(0)
      total = (own + powers).sum(axis: -1, keepdims: true)
      factors._scaled((total * _places(count + 1) / count).diff - own).prod(axis: -1, keepdims: true)
    end

    def _identity(side) = _places(side).then { _1.expand_dims(1).eq(_1) }

    def _side_for(method)
      return shape[-1] if ndim > 1 && shape[-1] == shape[-2]

      advice = "; use lstsq for others" if method == :solve
      raise ArgumentError, "#{method} takes square matrices, not the shape #{shape}#{advice}"
    end

    # Yields both sides as floats, with a vector as one column, and gives the block's answer in the caller's form.
    def _solving_for(method, sides)
      sides, _, result = _partner(method, sides)
      columns = sides.ndim == 1 ? sides.expand_dims(1) : sides
      if ndim < 2 || columns.shape[-2] != shape[-2]
        raise ArgumentError, "the shapes #{shape} and #{sides.shape} do not match: #{method} needs as many rows in each"
      end

      matrix = _for_statistics
      columns, work = matrix._partner(method, columns._for_statistics)
      solution = yield(matrix._as(work), columns._as(work)).astype(_solved_type(result))
      sides.ndim == 1 ? solution.squeeze(axis: -1) : solution
    end

    def _solved_type(given = type) = PARTS.key?(given) ? given : :float

    # Raises if any of the `faults` is set. Their last axis is that of one matrix.
    def _refuse_matrix(faults, complaint)
      return unless faults.any?

      place = faults.argmax / faults.shape[-1]
      index = faults.shape[0...-1].reverse.map { |length| (place % length).tap { place /= length } }.reverse
      raise ArgumentError, "the matrix #{"at #{index} " unless index.empty?}#{complaint}"
    end
  end
end
