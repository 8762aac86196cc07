# frozen_string_literal: true

module OpenCL
  module Arrays
    # Medians and percentiles. One that lies between two elements is found on the straight line between them.
    module Percentiles
      include Basics
      extend self

      # A percentile's rank is counted in so many steps from the first element to the last. A float holds this number.
      STEPS = 10**9

      def percentile(x, percent, axis, keepdims, nan)
        raise TypeError, "a median or percentile takes real numbers, not :#{x.type}" if complex?(x)

        shape = shape_left(x, axes = Native.axes(x, axis), keepdims:)
        return of_all(x, checked(percent), nan) if shape.empty? && !percent.is_a?(Array)
        return by_sorting(x, [checked(percent)], axes, nan).reshape(shape) unless percent.is_a?(Array)

        by_sorting(x, percent.map { checked(_1) }, axes, nan).transpose.dup.reshape(percent.size, shape)
      end

      private

      def checked(percent)
        raise TypeError, "a percentile takes a number, not #{percent.inspect}" unless percent.is_a?(Numeric)
        raise ArgumentError, "a percentile is from 0 to 100, not #{percent}" unless (0..100).cover?(percent)

        percent.to_f
      end

      # Selecting two elements takes a fraction of the time of a sort.
      def of_all(x, percent, nan)
        numbers = floats?(x) ? x.size - x.isnan.count : x.size
        return ::Float::NAN if numbers.zero? || (numbers < x.size && !nan)

        rank, share = (percent * (numbers - 1) / 100).divmod(1)
        low = Native.ranked(x, rank)
        share.zero? ? low.to_f : on_the_line(low, Native.ranked(x, rank + 1), share)
      end

      # The first form never falls as the share grows, and the second does not overflow.
      def on_the_line(low, high, share)
        (high - low).finite? ? [low + ((high - low) * share), high].min.to_f : (low * (1 - share)) + (high * share)
      end

      # A row for each result, and a column for each percent.
      def by_sorting(x, percents, axes, nan)
        rows = sorted_rows(x, axes)
        last = Native.upload(x, [[rows.shape.last - 1]], :long)
        last -= rows.isnan.count(axis: 1, keepdims: true) if nan
        found = between(rows, *positions(percents, last), last)
        found = choose(rows[true, -1..].isnan, ::Float::NAN, found) if floats?(x) && !nan
        found.astype(Native.summary_type(x))
      end

      # An empty row becomes one NaN.
      def sorted_rows(x, axes)
        rows = x.transpose(order_ending_in(x, axes)) unless axes == [*(x.ndim - axes.size)...x.ndim]
        rows = (rows || x).reshape(shape_left(x, axes).reduce(1, :*), length_of(x, axes))
        rows.shape.last.zero? ? rows.mean(axis: 1, keepdims: true) : rows.sort(axis: 1)
      end

      # The rank below each percentile, and the share of the way to the next. Integers keep the rank exact.
      def positions(percents, last)
        parts = percents.map { (_1.rationalize * STEPS / 100).divmod(1) }
        steps = last.clamp(0..) * Native.upload(last, parts.map(&:first), :long)
        rests = last * Native.upload(last, parts.map { _1.last.to_f }, Native.widest_type(last))
        [steps / STEPS, ((widened(steps % STEPS) + rests) / STEPS).clamp(0, 1)]
      end

      # The values of `rows` at that `share` of the way from each rank to the next, as in `on_the_line`.
      def between(rows, ranks, share, last)
        low, high = [ranks, ranks + 1].map { Native.pick_along(rows, _1.clamp(0, last), 1).astype(share.type) }
        gap = high - low
        inside = choose(gap.isfinite, (low + (gap * share)).minimum(high), (low * (1 - share)) + (high * share))
        choose(share.eq(0), low, inside)
      end
    end
  end
end
