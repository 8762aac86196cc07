# frozen_string_literal: true

module OpenCL
  module Arrays
    # Moments and extremes.
    module Statistics
      include Basics
      extend self

      # A statistic that is no smaller than this has lost no digit to squares that were too small for their type.
      SAFE = { float: 1e-10, double: 1e-100 }.freeze

      # The same without NaN, for which a `neutral` value stands.
      def skipping(x, nan, neutral, values = x) = nan && floats?(x) ? choose(x.isnan, neutral, values) : values

      def all?(x, axis, keepdims) = x.count(axis:, keepdims:) >= length_of(x, axis)

      def mean(x, axis, keepdims, nan)
        return Native.reduce(x, :mean, axis, keepdims) unless nan && floats?(x)

        statistic(x, as_floats(x), [axis, keepdims, x.type]) { mean_of_numbers(x, _1, axis) }
      end

      def var(x, axis, keepdims, ddof, nan)
        statistic(x, centred(x, axis), [axis, keepdims], 2) { variance(x, _1, axis, ddof, nan) }
      end

      def stddev(x, axis, keepdims, ddof, nan)
        statistic(x, centred(x, axis), [axis, keepdims]) { variance(x, _1, axis, ddof, nan).sqrt }
      end

      def norm(x, axis, keepdims, nan) = statistic(x, as_floats(x), [axis, keepdims]) { squares(x, _1, axis, nan).sqrt }

      def cov(x, axis, ddof)
        return var(x, axis, false, ddof, false) if x.ndim == 1

        products, scales = comoments(x, axis, :cov)
        found = scaled(products / (x.shape[axis] - must_be_ddof(ddof)).clamp(0..), -scales - flipped(scales))
        like(found, x)
      end

      def corrcoef(x, axis)
        products, = comoments(x, axis, :corrcoef)
        lengths = products.diagonal.real.sqrt
        found = products / (lengths.expand_dims(-1) * lengths.expand_dims(-2))
        like(choose(identity(x, found.shape[-1]) | (found.abs > 1), found.sign, found), x)
      end

      # `min`, `max`, `argmin` or `argmax`.
      def extreme(x, name, axis, keepdims, nan)
        return Native.reduce(x, name, axis, keepdims) if nan || !floats?(x) || x.size.zero?

        usual = Native.reduce(x, name, axis, true)
        instead = name.start_with?("arg") ? x.isnan.argmax(axis:, keepdims: true) : ::Float::NAN
        finished(x, choose(x.isnan.any?(axis:, keepdims: true), instead, usual), axis, keepdims, usual.type)
      end

      def diff(x, times, axis)
        steps = [x.shape[axis = Native.axis(x, axis)], natural(times, "the number of times")].min
        return x.dup if steps.zero?

        (1..steps).reduce(x) { |array, _| [1.., ...-1].map { along(array, axis, _1) }.reduce(x.mask? ? :ne : :-) }
      end

      private

      # The elements as floats, less any one number for each result. Wide integers keep their last digits that way.
      def centred(x, axis)
        return as_floats(x) if x.size.zero? || !wide_integers?(x)

        axes = Native.axes(x, axis)
        Native.difference(x, x[*Array.new(x.ndim) { axes.include?(_1) ? 0..0 : true }])
      end

      # The sums of the products of each two variables, which are centred and scaled. Then the exponents of the scales.
      def comoments(x, axis, method)
        if x.ndim < 2 || Native.axis(x, axis) < x.ndim - 2
          raise ArgumentError, "#{method} takes matrices and one of their two axes, not axis #{axis} of #{x.shape}"
        end

        rows = centred(Native.axis(x, axis) == x.ndim - 1 ? x : flipped(x), -1)
        scales = balancing(rows, -1)
        rows = scaled(rows, scales)
        # The second mean is what rounding left of the first.
        2.times { rows = (rows - rows.mean(axis: -1, keepdims: true)).compute }
        [rows.dot(adjoint(rows)), scales]
      end

      def must_be_ddof(ddof)
        ddof.is_a?(Numeric) && ddof.real? ? ddof : raise(TypeError, "ddof: must be a real number, not #{ddof.inspect}")
      end

      # What the block makes of `values`, keeping their axes, in the `form` that the caller asked for. It grows with
      # the `power` of the values. Where its steps could leave their type's range, it gets wider or scaled values.
      def statistic(x, values, form, power = 1, &)
        return finished(x, yield(values), *form) if x.size.zero?

        axis, keepdims = form
        if !keepdims && Native.axes(x, axis).size == x.ndim
          plain = yield(values).reshape(1)[0]
          return plain if plain.finite? && plain.abs >= SAFE.fetch(PARTS.fetch(values.type))
        end
        finished(x, within_range(x, widened(values), axis, power, &), *form)
      end

      def within_range(x, wide, axis, power)
        return yield(wide) if PARTS[wide.type] == :double && PARTS[x.type] != :double

        scales = balancing(wide, axis)
        scaled(yield(scaled(wide, scales)), scales * -power)
      end

      def numbers(x, axis) = (~x.isnan).count(axis:, keepdims: true)
      def mean_of_numbers(x, values, axis) = skipping(x, true, 0, values).sum(axis:, keepdims: true) / numbers(x, axis)
      def squares(x, values, axis, nan) = skipping(x, nan, 0, values.abs**2).sum(axis:, keepdims: true)

      def variance(x, values, axis, ddof, nan)
        must_be_ddof(ddof)
        center = nan ? mean_of_numbers(x, values, axis) : values.mean(axis:, keepdims: true)
        squares(x, values - center, axis, nan) / ((nan ? numbers(x, axis) : length_of(x, axis)) - ddof).clamp(0..)
      end
    end
  end
end
