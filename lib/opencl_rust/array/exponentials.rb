# frozen_string_literal: true

module OpenCL
  module Arrays
    # Sums of exponentials. They take the largest element off first, so that none overflows.
    module Exponentials
      include Basics
      extend self

      def softmax(x, axis)
        powers = below_peak(x, axis, :softmax).first.exp
        like(powers / powers.sum(axis:, keepdims: true), x)
      end

      def logsumexp(x, axis, keepdims)
        lowered, peak = below_peak(x, axis, :logsumexp) { choose(_1.isfinite, _1, 0) }
        # The peak's own term is 1, beside which the small ones would be lost.
        others = choose(lowered.eq(0), 0, lowered.exp).sum(axis:, keepdims: true)
        peaks = as(lowered.eq(0).count(axis:, keepdims: true) - 1, others.type)
        finished(x, (others + peaks).log1p + peak, axis, keepdims)
      end

      private

      # The elements as floats, less the largest along `axis` or what the block makes of that. Then what was taken off.
      def below_peak(x, axis, method)
        if wide_integers?(x) && x.size.positive?
          return x.max(axis:, keepdims: true).then { [Native.difference(x, _1), widened(_1)] }
        end

        values = as_floats(real(x, method))
        peak = x.size.zero? ? values.sum(axis:, keepdims: true) : values.max(axis:, keepdims: true)
        peak = yield(peak) if block_given?
        [values - peak, peak]
      end
    end
  end
end
