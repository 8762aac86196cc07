# frozen_string_literal: true

module OpenCL
  # Sums, moments, extremes and running totals. A block is passed on, for the native method to refuse.
  class DeviceArray
    def count(axis: nil, keepdims: false, &block) = _count(axis, keepdims, &block)
    def any?(axis: nil, keepdims: false, &block) = count(axis:, keepdims:, &block) >= 1
    def all?(axis: nil, keepdims: false, &block) = count(axis:, keepdims:, &block) >= _length_of(axis)

    def sum(axis: nil, keepdims: false, nan: false, &block) = _skipping(nan, 0)._reduce(:sum, axis, keepdims, &block)
    def prod(axis: nil, keepdims: false, nan: false, &block) = _skipping(nan, 1)._reduce(:prod, axis, keepdims, &block)

    def mean(axis: nil, keepdims: false, nan: false, &block)
      return _reduce(:mean, axis, keepdims, &block) unless nan && _floats?

      _finished(_mean_of_numbers(axis, &block), axis, keepdims, type)
    end

    def var(axis: nil, keepdims: false, ddof: 1, nan: false)
      _finished(_variance(axis, ddof, nan), axis, keepdims)
    end

    def stddev(axis: nil, keepdims: false, ddof: 1, nan: false)
      _finished(_variance(axis, ddof, nan).sqrt, axis, keepdims)
    end

    def norm(axis: nil, keepdims: false, nan: false)
      _finished(_sum_of_squares(_for_statistics, axis, nan).sqrt, axis, keepdims)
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

    # The elements as floats that hold them well, and their squares.
    def _for_statistics
      case type
      when :int, :uint, :long, :ulong then astype(_widest_type)
      when :char, :uchar, :short, :ushort, :half then astype(:float)
      else self
      end
    end

    # A statistic that has kept its axes, in the form that the caller asked for.
    def _finished(kept, axis, keepdims, wanted = PARTS.fetch(type, :float))
      lengths = keepdims ? kept.shape : _lengths_without(_axes(axis))
      return kept.reshape(1)[0] if lengths.empty?

      (kept.type == wanted ? kept : kept.astype(wanted)).reshape(lengths)
    end

    def _count_of_numbers(axis) = (~isnan).count(axis:, keepdims: true)

    def _mean_of_numbers(axis, values = _for_statistics, &)
      _skipping(true, 0, values).sum(axis:, keepdims: true, &) / _count_of_numbers(axis)
    end

    def _sum_of_squares(values, axis, nan) = _skipping(nan, 0, values.abs**2).sum(axis:, keepdims: true)

    def _variance(axis, ddof, nan)
      raise TypeError, "ddof: must be a real number, not #{ddof.inspect}" unless ddof.is_a?(Numeric) && ddof.real?

      values = _for_statistics
      center = nan ? _mean_of_numbers(axis, values) : values.mean(axis:, keepdims: true)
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
