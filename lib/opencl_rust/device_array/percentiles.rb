# frozen_string_literal: true

module OpenCL
  # Medians and percentiles. One that lies between two elements is found on the straight line between them.
  class DeviceArray
    # A percentile's place is counted in so many steps from the first element to the last. A float holds this number.
    STEPS = 10**9
    private_constant :STEPS

    def median(axis: nil, keepdims: false, nan: false) = percentile(50, axis:, keepdims:, nan:)

    def percentile(percent, axis: nil, keepdims: false, nan: false)
      raise TypeError, "a median or percentile takes real numbers, not :#{type}" if type.end_with?("complex")

      axes = _axes(axis)
      return _percentile_list(percent.map { _percent(_1) }, axes, keepdims, nan) if percent.is_a?(Array)
      return _percentile_of_all(_percent(percent), nan) if axes.size == ndim && !keepdims

      _percentiles_by_sorting([_percent(percent)], axes, nan).reshape(_shape_left(axes, keepdims))
    end

    private

    def _percent(percent)
      raise TypeError, "a percentile takes a number, not #{percent.inspect}" unless percent.is_a?(Numeric)
      raise ArgumentError, "a percentile is from 0 to 100, not #{percent}" unless (0..100).cover?(percent)

      percent.to_f
    end

    def _shape_left(axes, keepdims)
      if keepdims
        shape.map.with_index { |length, axis| axes.include?(axis) ? 1 : length }
      else
        _lengths_without(axes)
      end
    end

    def _percentile_list(percents, axes, keepdims, nan)
      _percentiles_by_sorting(percents, axes, nan).transpose.reshape(percents.size, _shape_left(axes, keepdims))
    end

    # Selecting two elements takes a fraction of the time of a sort.
    def _percentile_of_all(percent, nan)
      numbers = _floats? ? size - isnan.count : size
      return ::Float::NAN if numbers.zero? || (numbers < size && !nan)

      rank, share = (percent * (numbers - 1) / 100).divmod(1)
      low = _ranked(rank)
      share.zero? ? low.to_f : _on_the_line(low, _ranked(rank + 1), share)
    end

    # The first form never falls as the share grows, and the second does not overflow.
    def _on_the_line(low, high, share)
      (high - low).finite? ? [low + ((high - low) * share), high].min.to_f : (low * (1 - share)) + (high * share)
    end

    # A row for each result, and a column for each percent.
    def _percentiles_by_sorting(percents, axes, nan)
      rows = _sorted_rows(axes)
      last = _upload([[rows.shape.last - 1]], :long)
      last -= rows.isnan.count(axis: 1, keepdims: true) if nan
      found = _between(rows, *_positions(percents, last), last)
      found = rows[true, -1..].isnan._choose(::Float::NAN, found) if _floats? && !nan
      found.astype(_summary_type)
    end

    # An empty row becomes one NaN.
    def _sorted_rows(axes)
      others = [*0...ndim] - axes
      arranged = others + axes == [*0...ndim] ? self : transpose(others + axes)
      rows = arranged.reshape(_lengths_without(axes).reduce(1, :*), _length_of(axes))
      rows.shape.last.zero? ? rows.mean(axis: 1, keepdims: true) : rows.sort(axis: 1)
    end

    # The rank below each percentile, and the share of the way to the next. Integers keep the rank exact on any device.
    def _positions(percents, last)
      steps, rests = percents.map { (_1.rationalize * STEPS / 100).divmod(1) }.transpose
      places = last.clamp(0..) * _upload(steps || [], :long)
      rests = last * _upload(rests&.map(&:to_f) || [], _widest_type)
      shares = ((places % STEPS).astype(_widest_type) + rests) / STEPS
      [places / STEPS, shares.clamp(0, 1)]
    end

    # The values of `rows` at that `share` of the way from each rank to the next.
    def _between(rows, ranks, share, last)
      low, high = [ranks, ranks + 1].map { rows.take_along(_1.clamp(0, last), axis: 1).astype(share.type) }
      gap = high - low
      # As in `_on_the_line`.
      between = gap.isfinite._choose((low + (gap * share)).minimum(high), (low * (1 - share)) + (high * share))
      share.eq(0)._choose(low, between)
    end
  end
end
