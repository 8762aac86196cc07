# frozen_string_literal: true

module OpenCL
  module Arrays
    # Convolution. The direct sum is native; these order the axes, and go through the FFT where it pays.
    module Filters
      include Basics
      extend self

      # With more weights than this, the FFT is quicker than the direct sum.
      MOST_DIRECT_WEIGHTS = 512

      # The FFT's error is a rounding of its largest sum. It serves if no sum that is wanted is so many times smaller.
      SPREAD = 4

      def convolve(x, weights, axis, mode, method)
        weights, *types = Native.partner(x, :convolve, weights)
        return along_last(must_be_no_picture(x, weights), weights, types, mode, method) unless axis

        order = with_last(x, [axis].flatten.map { Native.axis(x, _1) }, weights)
        filtered = along_last(x.transpose(order), weights, types, mode, method)
        VipsImages.like_picture(filtered.transpose(order.each_index.map { order.index(_1) }).dup, x)
      end

      private

      def must_be_no_picture(x, weights)
        return x unless weights.ndim == 2 && (x.shape in [_, _, 3 | 4])

        raise ArgumentError, "the shape #{x.shape} may be a colour picture. Use convolve(weights, axis: [0, 1]) for " \
                             "its rows and columns, or axis: [1, 2] for a batch"
      end

      # The order of the axes in which those of the weights come last.
      def with_last(x, axes, weights)
        return order_ending_in(x, axes) if axes.size == weights.ndim && axes.uniq == axes

        raise ArgumentError, "axis: takes a different axis for each of the weights' #{weights.shape}, not #{axes}"
      end

      def along_last(x, weights, (work, result), mode, method)
        windows = Windows.of(x, weights.shape, mode)
        # The order makes no difference, and the direct sum is quickest with the fewer weights.
        both = x.ndim == weights.ndim && x.size < weights.size ? [weights, x] : [x, weights]
        # With no doubles, wide integers meet floats a piece at a time, so that their high digits can cancel.
        sums = both.map { PARTS.key?(work) ? Native.pieces(_1) : [_1] }.reduce(:product).map do |pair|
          by_spectra(pair, method, windows, work == :half ? :float : work, result) || directly(*pair, windows, work)
        end
        as(sums.reduce(:+), result)
      end

      # The sums in the type `work` or a wider one, or nil where the FFT is not to serve.
      def by_spectra(pair, method, windows, work, result)
        case method
        when :direct then nil
        when :auto then trusted_sums(pair, windows, work, result) if worth_spectra?(*pair, work)
        when :fft
          raise TypeError, "method: :fft rounds, so it takes floats; see astype" unless PARTS.key?(work)

          full_sums(*pair.map { as(_1, work) })[:rest, *windows].dup
        else raise ArgumentError, "method: is :auto, :direct or :fft, not #{method.inspect}"
        end
      end

      def directly(x, weights, windows, work)
        batch = x.shape[0...-weights.ndim]
        rows, columns = [0...1, *windows].last(2)
        images = x.reshape(batch.reduce(1, :*), *[1, *x.shape.last(weights.ndim)].last(2))
        matrix = weights.reshape([1, *weights.shape].last(2))
        sums = Native.convolve(images, matrix, [rows.begin, columns.begin], [rows.size, columns.size], work)
        sums.reshape(batch + windows.map(&:size))
      end

      # The full result by the FFT, followed by some zeros. Both have one type.
      def full_sums(x, weights)
        lengths = x.shape.last(weights.ndim).zip(weights.shape).map do |length, taps|
          Native.quick_length(length + taps - 1)
        end
        product = [x, weights].map { padded_spectrum(_1, lengths) }.reduce(:*)
        product = product.ifft(axis: -2) unless lengths.one?
        (complex?(x) ? product.ifft : product.irfft(lengths.last)).compute
      end

      # The sums by the FFT, if each is right to a few `roundings` of the size of its own terms.
      def checked_sums(x, weights, windows, roundings)
        full = full_sums(x, weights)
        sums = full[:rest, *windows].dup
        unless complex?(x)
          # Where no value is negative, the sums are their own sizes. One wait tells of both.
          is_plain = x.min(keepdims: true).minimum(weights.min(keepdims: true)).reshape(1) >= 0
          return sums if (above_noise(full, windows, roundings) & sums.isfinite & is_plain).all?
          return if is_plain.all?
        end
        sums if (above_noise(full_sums(x.abs, weights.abs), windows, roundings) & sums.isfinite).all?
      end

      # The mask of the `sizes` in the `windows` beside which a rounding of the largest is only a few `roundings`.
      def above_noise(sizes, windows, roundings)
        sizes[:rest, *windows] >= sizes.max(axis: [*-windows.size..-1], keepdims: true) * (epsilon(sizes) / roundings)
      end

      # The spectrum over the last axes, with zeros up to these lengths. Of real values, half of the last axis's.
      def padded_spectrum(x, lengths)
        spectrum = Native.transform(x, -1, lengths.last, complex?(x) ? lengths.last : (lengths.last / 2) + 1, false)
        lengths.one? ? spectrum : Native.transform(spectrum, -2, lengths.first, lengths.first, false)
      end

      # Integers must stay exact.
      def worth_spectra?(x, weights, work)
        weights.size > MOST_DIRECT_WEIGHTS && x.size.positive? && PARTS.key?(work)
      end

      # Where the type's own transform is too coarse, one in doubles may not be.
      def trusted_sums(pair, windows, work, result)
        roundings = SPREAD * EPSILONS.fetch(PARTS.fetch(result))
        types = [work, Native.widest_type(as(pair.first, work))].uniq
        types.lazy.filter_map { |type| checked_sums(*pair.map { as(_1, type) }, windows, roundings) }.first
      end
    end
  end
end
