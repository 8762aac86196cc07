# frozen_string_literal: true

module OpenCL
  module Arrays
    # Distributions with parameters. The rejection is native; these check the parameters, which may be arrays.
    module Draws
      include Basics
      extend self

      # The most trials and the largest mean. A float holds such a mean to a hundredth of its deviation.
      MOST = 2**32

      # The largest value of each parameter, by the name of its rule. A float holds the draws of that k.
      LARGEST = { gamma: 2.0**127, mean: MOST, trials: MOST, probability: 1 }.freeze

      # Weights become integers that add up to about this. The remainders of 63 random bits by that are even enough.
      TOTAL_WEIGHT = 2.0**42

      def choice(stream, count, shape, weights)
        raise ArgumentError, "choice needs a count from 1 up, not #{count}" if integer(count, "the count") < 1
        return stream.integers(0...count, shape) unless weights

        ends = whole_weights(on_device(stream, weights, Native.widest_type(stream.uniform(0))), count).cumsum
        ends.search_sorted(stream.integers(0...(1 << 63), shape) % ends[-1..].maximum(1), side: :right)
      end

      def gamma(stream, k, shape, type)
        raise ArgumentError, "gamma gives :float or :double, not #{type.inspect}" unless %i[float double].include?(type)

        k = parameter(stream, k, shape, type, :gamma)
        Native.reject(stream, :gamma, k, nil, shape, type)
      end

      def poisson(stream, mean, shape)
        Native.reject(stream, :poisson, parameter(stream, mean, shape, nil, :mean), nil, shape, :long)
      end

      # Of successes and failures, the rarer are drawn.
      def binomial(stream, trials, chance, shape)
        trials = parameter(stream, whole(stream, trials), shape, :long, :trials)
        own = parameter(stream, chance, shape, nil, :probability)
        other = chance.is_a?(Numeric) ? parameter(stream, 1 - chance, shape, nil, :probability) : 1 - own
        rarer = Native.reject(stream, :binomial, own.minimum(other), trials, shape, :long)
        choose(own > other, trials - rarer, rarer)
      end

      private

      # A draw of nothing leaves the stream as it is.
      def on_device(stream, given, type = nil)
        empty = stream.uniform(0)
        given.is_a?(Array) ? Native.upload(empty, given, type) : Native.partner(empty, :choice, given).first
      end

      # One element, or one for each draw, of this `type` or else the widest floats. All must keep the `rule`.
      def parameter(stream, given, shape, type, rule)
        type ||= Native.widest_type(stream.uniform(0))
        if given.is_a?(Numeric)
          insist(rule, given, (0..LARGEST[rule]).cover?(given))
          return stream.uniform(0).then { as(Native.arange(_1, 1), type) } + given
        end
        given = real(on_device(stream, given, type), rule)
        given = insist(rule, given, (given >= 0) & (given <= LARGEST[rule]))
        given.size == 1 ? as(given, type).reshape(1) : as(given, type).broadcast_to(shape)
      end

      def whole(stream, trials)
        return integer(trials, "the n of binomial") if trials.is_a?(Numeric)

        on_device(stream, trials).tap { raise TypeError, "the n of binomial cannot be :#{_1.type}" if floats?(_1) }
      end

      def whole_weights(weights, count)
        raise ArgumentError, "#{count} choices take as many weights, not #{weights.shape}" if weights.shape != [count]

        shares = as_floats(real(weights, :choice)).then { _1 / _1.abs.max(keepdims: true) }
        shares = insist(:weights, shares, shares >= 0)
        as((shares / shares.sum(keepdims: true) * TOTAL_WEIGHT).round, :long)
      end
    end
  end
end
