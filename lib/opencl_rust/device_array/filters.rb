# frozen_string_literal: true

module OpenCL
  # Convolution. The direct sum is native; Ruby finds the part that is wanted, and goes through the FFT where it pays.
  class DeviceArray
    # With more weights than this, the FFT is quicker than the direct sum.
    MOST_DIRECT_WEIGHTS = 512
    private_constant :MOST_DIRECT_WEIGHTS

    def convolve(weights, mode: :same)
      weights = _array_for(:convolve, weights)
      windows = _windows(weights.shape, mode)
      # The order makes no difference, and the direct sum is quickest with the fewer weights.
      signal, filter = ndim == weights.ndim && size < weights.size ? [weights, self] : [self, weights]
      result = signal._convolved(filter, windows)
      _type_with(weights) == :half ? result.astype(:half) : result
    end

    protected

    def _convolved(weights, windows)
      _suits_spectra?(weights) ? _convolved_by_spectra(weights, windows) : _convolved_directly(weights, windows)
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

    # Integers must stay exact, and one NaN would spread over a whole spectrum. A recording cannot look for one.
    def _suits_spectra?(weights)
      return false if weights.size <= MOST_DIRECT_WEIGHTS || !PARTS.key?(_type_with(weights)) || _recording?

      isfinite.all? && weights.isfinite.all?
    end

    def _convolved_directly(weights, windows)
      batch = shape[0...-weights.ndim]
      rows, columns = [0...1, *windows].last(2)
      images = reshape(batch.reduce(1, :*), *[1, *shape.last(weights.ndim)].last(2))
      matrix = weights.reshape([1, *weights.shape].last(2))
      sums = images._convolve(matrix, [rows.begin, columns.begin], [rows.size, columns.size])
      sums.reshape(batch + windows.map(&:size))
    end

    def _convolved_by_spectra(weights, windows)
      work = _type_with(weights)
      real = PARTS[work] == work
      lengths = shape.last(weights.ndim).zip(weights.shape).map { |length, taps| _quick_length(length + taps - 1) }
      product = [self, weights].map { _1.astype(work)._padded_spectrum(lengths, real) }.reduce(:*)
      product = product.ifft(axis: -2) unless lengths.one?
      (real ? product.irfft(lengths.last) : product.ifft)[false, *windows].dup
    end
  end
end
