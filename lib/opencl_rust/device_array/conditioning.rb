# frozen_string_literal: true

module OpenCL
  # Solves square matrices whatever the scale of their rows and columns, and refuses those that are singular.
  class DeviceArray
    # The random right sides whose solutions tell the size of the inverse.
    PROBES = 8
    # A matrix is uneven if the exponents of its rows and of its columns spread over more than this together.
    SPREAD_OF_SCALES = 6
    # A matrix that seems singular is scaled anew up to so many times. A solution is refined as often.
    RETRIES = 3
    # The largest exponent of a right side whose solution cannot overflow.
    ROOM = { float: 90, double: 950 }.freeze
    EACH_MATRIX = { axis: [-2, -1], keepdims: true }.freeze
    # What came of one scaling. `probed` holds the solutions of the probes, for the `columns` as they were scaled.
    Attempt = ::Struct.new(:solution, :singular, :uneven, :probed, :columns)
    private_constant :PROBES, :SPREAD_OF_SCALES, :RETRIES, :ROOM, :EACH_MATRIX, :Attempt

    protected

    # The solution for these `sides`, or else the inverse.
    def _solution(sides)
      return _eliminate([sides || self]).last if size.zero?

      attempt = _attempt(sides, start = 0)
      return attempt.solution unless (attempt.singular | attempt.uneven).any?

      RETRIES.times do
        break unless attempt.singular.any?

        attempt = _attempt(sides, start = attempt.singular._choose(_better_start(attempt), start))
      end
      _refuse_singular(attempt.singular)
      _refined(attempt.solution, sides || _identity(shape[-1]), start)
    end

    private

    # Solves with the columns scaled by the powers of two in `start`, then the rows, and then the columns again.
    def _attempt(sides, start)
      rows, columns = _scales(start)
      probes = _probes(sides)
      shifts = sides&._balancing(-2, rows, ROOM.fetch(PARTS.fetch(type)))
      factors, _, both = _scaled(rows + columns)._eliminate([probes, sides&._scaled(rows + shifts)].compact)
      probed, found = both.split([probes.shape[-1]], axis: -1)
      solution = sides ? found._scaled(columns._flipped - shifts) : probed._scaled(columns._flipped + rows._flipped)
      Attempt.new(solution, _singular(factors, probed), _uneven(rows, columns), probed, columns)
    end

    # Right sides whose solutions have the norm of the inverse, or about that.
    def _probes(sides)
      side = shape[-1]
      sides && side > PROBES ? _noise([side, PROBES]) / Math.sqrt(PROBES) : _identity(side)
    end

    # Set where a rounding of the factors' longest row, times the size of the inverse, can change a solution by its own
    # size. For matrices that are exactly singular, that product is about 25, and seldom below 3.
    def _singular(factors, probed)
      longest = (factors.abs**2).sum(axis: -1, keepdims: true).max(axis: -2, keepdims: true)
      ~(longest * (probed.abs**2).sum(**EACH_MATRIX) < _epsilon**-2)
    end

    def _uneven(*scales) = scales.sum { _1.max(**EACH_MATRIX) - _1.min(**EACH_MATRIX) } > SPREAD_OF_SCALES

    # Unknowns that came out large were scaled badly. Where none came out at all, the columns are scaled first.
    def _better_start(attempt)
      sizes = attempt.probed._exponents(0).max(axis: -1, keepdims: true)._flipped
      attempt.probed.isfinite.all?(**EACH_MATRIX)._choose(attempt.columns + sizes, _balancing(-2))
    end

    # NaN in a matrix reaches its solution instead.
    def _refuse_singular(singular)
      return unless singular.any?

      faults = (singular & isfinite.all?(**EACH_MATRIX)).squeeze(axis: -1)
      _refuse_matrix(faults, "is singular, or so nearly that no digit of a solution would be right")
    end

    # Solves for what is left over, until each equation is met to a few roundings of its own terms. That does not depend
    # on any scale: Skeel, 1980.
    def _refined(solution, sides, start)
      RETRIES.times do
        rest = sides - dot(solution)
        break unless (rest.abs > abs.dot(solution.abs) * (2 * _epsilon)).any?

        solution += _attempt(rest.isfinite._choose(rest, 0), start).solution
      end
      solution
    end
  end
end
