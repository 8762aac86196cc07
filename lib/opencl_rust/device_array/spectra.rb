# frozen_string_literal: true

module OpenCL
  # Fourier transforms. One along one axis is native.
  class DeviceArray
    def fft(axis: -1) = _transforms(_transformed_axes(axis, :fft), false)
    def ifft(axis: -1) = _transforms(_transformed_axes(axis, :ifft), true)

    def rfft(axis: -1)
      raise TypeError, "rfft takes real numbers, not :#{type}; use fft" if _complex?

      *others, last = _transformed_axes(axis, :rfft)
      _transform(last, shape[last], (shape[last] / 2) + 1, false)._transforms(others, false)
    end

    def irfft(length = nil, axis: -1)
      *others, last = _transformed_axes(axis, :irfft)
      length ||= 2 * (shape[last] - 1)
      raise ArgumentError, "irfft cannot give a length of 0" if _natural(length, "the length").zero?

      _transforms(others, true)._real_inverse(last, length)
    end

    protected

    def _transforms(axes, inverse)
      axes.reverse.reduce(self) { |array, axis| array._transform(axis, shape[axis], shape[axis], inverse) }
    end

    # Each frequency that has a mirror image counts twice. The real part of the result then has both. The others have
    # no imaginary part in a real signal.
    def _real_inverse(axis, length)
      count = [(length / 2) + 1, shape[axis]].min
      places = _places(count).reshape([count] + ([1] * (ndim - axis - 1)))
      is_single = places.eq(0) | places.eq(length.even? ? length / 2 : 0)
      kept = _along(axis, 0...count)
      kept = kept._as(:float) unless _complex? || type == :double
      is_single._choose(kept.real, kept + kept)._transform(axis, length, length, true).real
    end

    protected :_transform

    private

    def _transformed_axes(axis, method)
      axes = [axis].flatten.map { _axis(_1) }
      if axes.empty? || axes.uniq != axes
        raise ArgumentError, "#{method} takes one axis or several different ones, not #{axis}"
      end

      empty = axes.find { shape[_1].zero? }
      raise ArgumentError, "axis #{empty} of the shape #{shape} is empty, and has no #{method}" if empty

      axes
    end
  end
end
