# frozen_string_literal: true

module OpenCL
  # Convolution. The direct sum is native; Ruby finds the part that is wanted, and goes through the FFT where it pays.
  class DeviceArray
    # With more weights than this, the FFT is quicker than the direct sum.
    MOST_DIRECT_WEIGHTS = 512
    # The FFT's error is a rounding of its largest sum. It serves if no sum that is wanted is so many times smaller.
    SPREAD = 4
    private_constant :MOST_DIRECT_WEIGHTS, :SPREAD

    def convolve(weights, mode: :same, method: :auto)
      weights, work, result = _partner(:convolve, weights)
      windows = _windows(weights.shape, mode)
      # The order makes no difference, and the direct sum is quickest with the fewer weights.
      signal, filter = ndim == weights.ndim && size < weights.size ? [weights, self] : [self, weights]
      sums = signal._pieces_for(work).product(filter._pieces_for(work)).map do |values, taps|
        values._by_spectra(method, taps, windows, work == :half ? :float : work, result) ||
          values._convolved_directly(taps, windows, work)
      end
      sums.reduce(:+)._as(result)
    end

    protected

    # With no doubles, wide integers meet floats a piece at a time, so that their high digits can cancel.
    def _pieces_for(work) = PARTS.key?(work) ? _pieces : [self]

    # The sums in the type `work` or a wider one, or nil where the FFT is not to serve.
    def _by_spectra(method, weights, windows, work, result)
      case method
      when :direct then nil
      when :auto then _trusted_sums(weights, windows, work, result) if _worth_spectra?(weights, work)
      when :fft
        raise TypeError, "method: :fft rounds, so it takes floats; see astype" unless PARTS.key?(work)

        _as(work)._full_sums(weights._as(work))[false, *windows].dup
      else raise ArgumentError, "method: is :auto, :direct or :fft, not #{method.inspect}"
      end
    end

    def _convolved_directly(weights, windows, work)
      batch = shape[0...-weights.ndim]
      rows, columns = [0...1, *windows].last(2)
      images = reshape(batch.reduce(1, :*), *[1, *shape.last(weights.ndim)].last(2))
      matrix = weights.reshape([1, *weights.shape].last(2))
      sums = images._convolve(matrix, [rows.begin, columns.begin], [rows.size, columns.size], work)
      sums.reshape(batch + windows.map(&:size))
    end

    # The full result by the FFT, followed by some zeros. Both have one type.
    def _full_sums(weights)
      real = !_complex?
      lengths = shape.last(weights.ndim).zip(weights.shape).map { |length, taps| _quick_length(length + taps - 1) }
      product = [self, weights].map { _1._padded_spectrum(lengths, real) }.reduce(:*)
      product = product.ifft(axis: -2) unless lengths.one?
      (real ? product.irfft(lengths.last) : product.ifft).compute
    end

    # The sums by the FFT, if each is right to a few `roundings` of the size of its own terms.
    def _checked_sums(weights, windows, roundings)
      full = _full_sums(weights)
      sums = full[false, *windows].dup
      unless _complex?
        # Where no value is negative, the sums are their own sizes. One wait tells of both.
        is_plain = min(keepdims: true).minimum(weights.min(keepdims: true)).reshape(1) >= 0
        return sums if (full._above_noise(windows, roundings) & sums.isfinite & is_plain).all?
        return if is_plain.all?
      end
      sums if (abs._full_sums(weights.abs)._above_noise(windows, roundings) & sums.isfinite).all?
    end

    # The mask of the sizes in the `windows` beside which a rounding of the largest is only a few `roundings`.
    def _above_noise(windows, roundings)
      self[false, *windows] >= max(axis: [*-windows.size..-1], keepdims: true) * (_epsilon / roundings)
    end

    # The spectrum over the last axes, with zeros up to these lengths. With `real`, half of the last axis's.
    def _padded_spectrum(lengths, real)
      spectrum = _transform(-1, lengths.last, real ? (lengths.last / 2) + 1 : lengths.last, false)
      lengths.one? ? spectrum : spectrum._transform(-2, lengths.first, lengths.first, false)
    end

    protected :_convolve

    private

    # For each axis of the weights, the Range of the full result that `mode` keeps.
    def _windows(weights_shape, mode)
      lengths = shape.last(weights_shape.size)
      if weights_shape.size > [ndim, 2].min || (lengths + weights_shape).include?(0)
        raise ArgumentError, "the shapes #{shape} and #{weights_shape} do not match: convolve takes weights of one " \
                             "or two axes, for as many last axes of the array, and none of those may be empty"
      end

      pairs = lengths.zip(weights_shape)
      _check_overlap(pairs) if mode == :valid
      # Along one axis, the longer of the two counts as the array.
      pairs.map { |pair| _window(mode, *(pairs.one? ? pair.max(2) : pair)) }
    end

    def _check_overlap(pairs)
      return if pairs.all? { |length, taps| length >= taps } || pairs.all? { |length, taps| length <= taps }

      own, other = pairs.transpose
      raise ArgumentError, "mode: :valid needs one of #{own} and #{other} to fit inside the other"
    end

    def _window(mode, length, taps)
      case mode
      when :full then 0...(length + taps - 1)
      when :same then ((taps - 1) / 2)...(((taps - 1) / 2) + length)
      when :valid then ([length, taps].min - 1)...[length, taps].max
      else raise ArgumentError, "mode: is :same, :full or :valid, not #{mode.inspect}"
      end
    end

    # Integers must stay exact, and a recording cannot look at the sums.
    def _worth_spectra?(weights, work)
      weights.size > MOST_DIRECT_WEIGHTS && size.positive? && PARTS.key?(work) && !_recording?
    end

    # Where the type's own transform is too coarse, one in doubles may not be.
    def _trusted_sums(weights, windows, work, result)
      roundings = SPREAD * EPSILONS.fetch(PARTS.fetch(result))
      signal = _as(work)
      sums = signal._checked_sums(weights._as(work), windows, roundings)
      wide = signal._widest_type
      sums || (astype(wide)._checked_sums(weights.astype(wide), windows, roundings) unless wide == work)
    end
  end
end
