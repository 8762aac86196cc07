# frozen_string_literal: true

module OpenCL
  module Arrays
    # Rounding to decimal digits.
    module Rounding
      include Basics
      extend self

      def round(x, digits)
        return Native.round(x) if integer(digits, "the number of digits").zero? || (digits.positive? && !floats?(x))
        return Native.round_integers(x, [-digits, 20].min) unless floats?(x)

        Native.widest_type(x) == :float && digits.abs <= 38 ? Native.round_exactly(x, digits) : by_scaling(x, digits)
      end

      private

      def by_scaling(x, digits)
        wide = widened(x)
        factors = powers_of_ten(digits.abs, PARTS.fetch(wide.type) == :double ? 308 : 38)
        there, back = digits.positive? ? %i[* /] : %i[/ *]
        moved = factors.reduce(wide, there)
        # From there on every float is whole, so there is no digit to lose.
        has_fraction = (complex?(x) ? moved.real.abs.minimum(moved.imag.abs) : moved.abs) < 1 / epsilon(wide)
        choose(has_fraction, factors.reduce(moved.round, back).astype(x.type), x)
      end

      # One or two Floats of at most `most` digits, whose product has `digits`, or enough to pass every element.
      def powers_of_ten(digits, most)
        [digits.clamp(..most), (digits - most).clamp(0..most)].grep(1..).map { 10.0**_1 }
      end
    end
  end
end
