# frozen_string_literal: true

module OpenCL
  module Arrays
    # The part of a convolution that is wanted.
    module Windows
      extend self

      # For each axis of the weights, the Range of the full result that `mode` keeps.
      def of(x, weights_shape, mode)
        lengths = x.shape.last(weights_shape.size)
        if weights_shape.size > [x.ndim, 2].min || (lengths + weights_shape).include?(0)
          raise ArgumentError, "the shapes #{x.shape} and #{weights_shape} do not match: convolve takes weights of " \
                               "one or two axes, for as many last axes of the array, and none of those may be empty"
        end

        pairs = lengths.zip(weights_shape)
        check_overlap(pairs) if mode == :valid
        # Along one axis, the longer of the two counts as the array.
        pairs.map { |pair| window(mode, *(pairs.one? ? pair.max(2) : pair)) }
      end

      private

      def check_overlap(pairs)
        return if pairs.all? { |length, taps| length >= taps } || pairs.all? { |length, taps| length <= taps }

        raise ArgumentError,
              "mode: :valid needs one of #{pairs.transpose.map(&:to_s).join(" and ")} to fit inside the other"
      end

      def window(mode, length, taps)
        case mode
        when :full then 0...(length + taps - 1)
        when :same then ((taps - 1) / 2)...(((taps - 1) / 2) + length)
        when :valid then ([length, taps].min - 1)...[length, taps].max
        else raise ArgumentError, "mode: is :same, :full or :valid, not #{mode.inspect}"
        end
      end
    end
  end
end
