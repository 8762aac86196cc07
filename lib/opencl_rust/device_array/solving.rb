# frozen_string_literal: true

module OpenCL
  # Linear equations. The factoring is native; Ruby checks the shapes, and judges the pivots.
  class DeviceArray
    # The distance from 1 to the next number, in each type that the solvers work in.
    EPSILONS = { float: 2.0**-23, double: 2.0**-52 }.freeze
    private_constant :EPSILONS

    def outer(other) = reshape(size, 1) * _array_for(:outer, other).then { _1.reshape(1, _1.size) }
    def trace(offset = 0) = diagonal(offset).sum(axis: -1)

    def solve(sides)
      _side_for(:solve)
      _solving_for(:solve, sides) { |matrix, columns| matrix._solution(columns) }
    end

    def inv
      places = _places(_side_for(:inv))
      _solving_for(:inv, places.expand_dims(1).eq(places)) { |matrix, columns| matrix._solution(columns) }
    end

    def det
      side = _side_for(:det)
      factors, pivots, = _for_statistics._eliminate(self[false, 0...0])
      sign = 1 - (2 * (pivots.ne(_places(side)).count(axis: -1, keepdims: true) % 2))
      determinants = sign * _product_of_rows(factors.diagonal)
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

    # A pivot counts as zero if it is no larger than the rounding of the products that were taken from it.
    def _solution(columns)
      factors, _, solution = _eliminate(columns)
      taken = (factors.abs * factors._flipped.abs).tril(-1).sum(axis: -1)
      _refuse_matrix(factors.diagonal.abs <= taken * EPSILONS.fetch(taken.type), "is singular")
      solution
    end

    protected :_eliminate, :_cholesky, :_for_statistics

    private

    def _side_for(method)
      return shape[-1] if ndim > 1 && shape[-1] == shape[-2]

      advice = "; use lstsq for others" if method == :solve
      raise ArgumentError, "#{method} takes square matrices, not the shape #{shape}#{advice}"
    end

    # Yields both sides as floats, with a vector as one column, and gives the block's answer in the caller's form.
    def _solving_for(method, sides)
      sides = _array_for(method, sides)
      columns = sides.ndim == 1 ? sides.expand_dims(1) : sides
      if ndim < 2 || columns.shape[-2] != shape[-2]
        raise ArgumentError, "the shapes #{shape} and #{sides.shape} do not match: #{method} needs as many rows in each"
      end

      floats = [self, columns].map { _1.astype(_type_with(sides))._for_statistics }
      solution = yield(*floats).astype(_solved_type(sides))
      sides.ndim == 1 ? solution.squeeze(axis: -1) : solution
    end

    def _solved_type(other = self) = _type_with(other).then { PARTS.key?(_1) ? _1 : :float }

    # Raises if any of the `faults` is set. Their last axis is that of one matrix.
    def _refuse_matrix(faults, complaint)
      return unless faults.any?

      place = faults.argmax / faults.shape[-1]
      index = faults.shape[0...-1].reverse.map { |length| (place % length).tap { place /= length } }.reverse
      raise ArgumentError, "the matrix #{"at #{index} " unless index.empty?}#{complaint}"
    end

    # A product that overflows or underflows on the way is made of logarithms.
    def _product_of_rows(factors)
      factors *= _upload([1], _widest_type)
      plain = factors.prod(axis: -1, keepdims: true)
      sizes = factors.abs.log.sum(axis: -1, keepdims: true).exp
      (plain.isfinite & plain.ne(0))._choose(plain, factors.sign.prod(axis: -1, keepdims: true) * sizes)
    end
  end
end
