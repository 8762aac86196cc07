# frozen_string_literal: true

module OpenCL
  module Arrays
    # Solves square matrices whatever the scale of their rows and columns, and refuses those that are singular.
    module Conditioning
      include Basics
      extend self

      # The random right sides whose solutions tell the size of the inverse.
      PROBES = 8

      # A matrix is uneven if the exponents of its rows and of its columns spread over more than this together.
      SPREAD_OF_SCALES = 6

      # A matrix that seems singular is scaled anew up to so many times. A solution is refined as often.
      RETRIES = 3

      # The largest exponent of a right side whose solution cannot overflow.
      ROOM = { float: 90, double: 950 }.freeze

      # What came of one scaling. `probed` holds the solutions of the probes, for the `columns` as they were scaled.
      Attempt = ::Struct.new(:solution, :singular, :uneven, :probed, :columns)
      private_constant :Attempt

      # The solution for these `sides`, or else the inverse.
      def solution(x, sides)
        return Native.eliminate(x, [sides || x]).last if x.size.zero?

        last = attempt(x, sides, start = 0)
        return last.solution unless (last.singular | last.uneven).any?

        RETRIES.times do
          last = attempt(x, sides, start = choose(last.singular, better_start(x, last), start)) if last.singular.any?
        end
        refuse_singular(x, last.singular)
        refined(x, last.solution, sides || identity(x, x.shape[-1]), start)
      end

      # Powers of two for the rows and for the columns, which bring the largest of each near 1. The columns `start` so.
      def scales(x, start) = balancing(x, -1, start).then { |rows| [rows.compute, balancing(x, -2, rows).compute] }

      # Raises if any of the `faults` is set. Their last axis is that of one matrix.
      def refuse(faults, complaint)
        return unless faults.any?

        flat = faults.argmax / faults.shape[-1]
        index = faults.shape[0...-1].reverse.map { |length| (flat % length).tap { flat /= length } }.reverse
        raise ArgumentError, "the matrix #{"at #{index} " unless index.empty?}#{complaint}"
      end

      private

      # Solves with the columns scaled by the powers of two in `start`, then the rows, and then the columns again.
      def attempt(x, sides, start)
        rows, columns = scales(x, start)
        probes = probes(x, sides)
        shifts = sides && balancing(sides, -2, rows, ROOM.fetch(PARTS.fetch(x.type)))
        factors, _, both = Native.eliminate(scaled(x, rows + columns),
                                            [probes, sides && scaled(sides, rows + shifts)].compact)
        probed, found = both.split([probes.shape[-1]], axis: -1)
        solution = sides ? scaled(found, flipped(columns) - shifts) : scaled(probed, flipped(columns) + flipped(rows))
        Attempt.new(solution, singular(factors, probed), uneven(rows, columns), probed, columns)
      end

      # Right sides whose solutions have the norm of the inverse, or about that.
      def probes(x, sides)
        side = x.shape[-1]
        sides && side > PROBES ? Native.noise(x, [side, PROBES]) / Math.sqrt(PROBES) : identity(x, side)
      end

      # Set where a rounding of the factors' longest row, times the size of the inverse, can change a solution by its
      # own size. For matrices that are exactly singular, that product is about 25, and seldom below 3.
      def singular(factors, probed)
        longest = (factors.abs**2).sum(axis: -1, keepdims: true).max(axis: -2, keepdims: true)
        ~(longest * (probed.abs**2).sum(**EACH_MATRIX) < epsilon(factors)**-2)
      end

      def uneven(*scales) = scales.sum { _1.max(**EACH_MATRIX) - _1.min(**EACH_MATRIX) } > SPREAD_OF_SCALES

      # Unknowns that came out large were scaled badly. Where none came out at all, the columns are scaled first.
      def better_start(x, last)
        sizes = flipped(exponents(last.probed, 0).max(axis: -1, keepdims: true))
        choose(last.probed.isfinite.all?(**EACH_MATRIX), last.columns + sizes, balancing(x, -2))
      end

      # NaN in a matrix reaches its solution instead.
      def refuse_singular(x, singular)
        return unless singular.any?

        faults = (singular & x.isfinite.all?(**EACH_MATRIX)).squeeze(axis: -1)
        refuse(faults, "is singular, or so nearly that no digit of a solution would be right")
      end

      # Solves for what is left over, until each equation is met to a few roundings of its own terms. That does not
      # depend on any scale: Skeel, 1980.
      def refined(x, solution, sides, start)
        RETRIES.times do
          rest = sides - x.dot(solution)
          break unless (rest.abs > x.abs.dot(solution.abs) * (2 * epsilon(x))).any?

          solution += attempt(x, choose(rest.isfinite, rest, 0), start).solution
        end
        solution
      end
    end
  end
end
