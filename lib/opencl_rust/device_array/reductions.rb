# frozen_string_literal: true

module OpenCL
  # Sums, moments, extremes and running totals. A block is passed on, for the native method to refuse.
  class DeviceArray
    # A statistic that is no smaller than this has lost no digit to squares that were too small for their type.
    SAFE_STATISTICS = { float: 1e-10, double: 1e-100 }.freeze
    private_constant :SAFE_STATISTICS

    def count(axis: nil, keepdims: false, &block) = _count(axis, keepdims, &block)
    def any?(axis: nil, keepdims: false, &block) = count(axis:, keepdims:, &block) >= 1
    def all?(axis: nil, keepdims: false, &block) = count(axis:, keepdims:, &block) >= _length_of(axis)

    def sum(axis: nil, keepdims: false, nan: false, &block) = _skipping(nan, 0)._reduce(:sum, axis, keepdims, &block)
    def prod(axis: nil, keepdims: false, nan: false, &block) = _skipping(nan, 1)._reduce(:prod, axis, keepdims, &block)

    def mean(axis: nil, keepdims: false, nan: false, &block)
      return _reduce(:mean, axis, keepdims, &block) unless nan && _floats?

      _statistic(_for_statistics, axis, keepdims, wanted: type) { _mean_of_numbers(_1, axis, &block) }
    end

    def var(axis: nil, keepdims: false, ddof: 1, nan: false)
      _statistic(_for_deviations(axis), axis, keepdims, power: 2) { _variance(_1, axis, ddof, nan) }
    end

    def stddev(axis: nil, keepdims: false, ddof: 1, nan: false)
      _statistic(_for_deviations(axis), axis, keepdims) { _variance(_1, axis, ddof, nan).sqrt }
    end

    def norm(axis: nil, keepdims: false, nan: false)
      _statistic(_for_statistics, axis, keepdims) { _sum_of_squares(_1, axis, nan).sqrt }
    end

    %i[min max argmin argmax].each do |name|
      define_method(name) do |count = nil, axis: nil, keepdims: false, nan: true, &block|
        next _several(name, count, axis, keepdims, &block) if count
        next _reduce(name, axis, keepdims, &block) if nan || !_floats? || size.zero?

        _extreme_or_nan(name, axis, keepdims, &block)
      end
    end

    def cumsum(axis: nil) = _cumsum(axis)
    def cumprod(axis: nil) = _cumprod(axis)

    def diff(times = 1, axis: -1)
      axis = _axis(axis)
      steps = [_natural(times, "the number of times"), shape[axis]].min
      return dup if steps.zero?

      (1..steps).reduce(self) do |array, _|
        later = array._along(axis, 1..)
        earlier = array._along(axis, ...-1)
        mask? ? later.ne(earlier) : later - earlier
      end
    end

    protected :_reduce

    private

    # How many elements go into each result.
    def _length_of(axis) = shape.values_at(*_axes(axis)).reduce(:*)

    # The same without NaN, whose places a `neutral` value takes.
    def _skipping(nan, neutral, values = self) = nan && _floats? ? isnan._choose(neutral, values) : values

    # The elements as floats that hold them well.
    def _for_statistics = _as(type == :half ? :float : _summary_type)

    # The same less any one number for each result. Wide integers keep their last digits that way.
    def _for_deviations(axis)
      return _for_statistics if size.zero? || !%i[int uint long ulong].include?(type)

      axes = _axes(axis)
      _gap(self[*Array.new(ndim) { axes.include?(_1) ? 0..0 : true }])
    end

    # What the block makes of `values`, keeping their axes, in the form that the caller asked for. It grows with
    # the `power` of the values. Where its steps could leave their type's range, it gets wider or scaled values.
    def _statistic(values, axis, keepdims, power: 1, wanted: PARTS.fetch(type) { _summary_type }, &statistic)
      return _finished(yield(values), axis, keepdims, wanted) if size.zero?

      if !keepdims && _axes(axis).size == ndim
        plain = yield(values).reshape(1)[0]
        return plain if plain.finite? && plain.abs >= SAFE_STATISTICS.fetch(PARTS.fetch(values.type))
      end
      _finished(_within_range(values, axis, power, &statistic), axis, keepdims, wanted)
    end

    def _within_range(values, axis, power)
      wide = values._as(values._widest_type)
      return yield(wide) if PARTS[wide.type] == :double && PARTS[type] != :double

      scales = wide._balancing(axis)
      yield(wide._scaled(scales))._scaled(scales * -power)
    end

    # A statistic that has kept its axes, in the form that the caller asked for.
    def _finished(kept, axis, keepdims, wanted)
      lengths = keepdims ? kept.shape : _lengths_without(_axes(axis))
      lengths.empty? ? kept.reshape(1)[0] : kept._as(wanted).reshape(lengths)
    end

    def _count_of_numbers(axis) = (~isnan).count(axis:, keepdims: true)

    def _mean_of_numbers(values, axis, &)
      _skipping(true, 0, values).sum(axis:, keepdims: true, &) / _count_of_numbers(axis)
    end

    def _sum_of_squares(values, axis, nan) = _skipping(nan, 0, values.abs**2).sum(axis:, keepdims: true)

    def _variance(values, axis, ddof, nan)
      raise TypeError, "ddof: must be a real number, not #{ddof.inspect}" unless ddof.is_a?(Numeric) && ddof.real?

      center = nan ? _mean_of_numbers(values, axis) : values.mean(axis:, keepdims: true)
      count = nan ? _count_of_numbers(axis) : _length_of(axis)
      _sum_of_squares(values - center, axis, nan) / (count - ddof).clamp(0..)
    end

    def _extreme_or_nan(name, axis, keepdims, &)
      usual = _reduce(name, axis, true, &)
      instead = name.start_with?("arg") ? isnan.argmax(axis:, keepdims: true) : ::Float::NAN
      _finished(isnan.any?(axis:, keepdims: true)._choose(instead, usual), axis, keepdims, usual.type)
    end
  end
end
