# frozen_string_literal: true

module OpenCL
  module Arrays
    # Fourier transforms. One along one axis is native.
    module Spectra
      include Basics
      extend self

      def fft(x, axis) = transforms(x, axes(x, axis, :fft), false)
      def ifft(x, axis) = transforms(x, axes(x, axis, :ifft), true)

      def rfft(x, axis)
        raise TypeError, "rfft takes real numbers, not :#{x.type}; use fft" if complex?(x)

        *others, last = axes(x, axis, :rfft)
        transforms(Native.transform(x, last, x.shape[last], (x.shape[last] / 2) + 1, false), others, false)
      end

      def irfft(x, length, axis)
        *others, last = axes(x, axis, :irfft)
        length ||= 2 * (x.shape[last] - 1)
        raise ArgumentError, "irfft cannot give a length of 0" if natural(length, "the length").zero?

        real_inverse(transforms(x, others, true), last, length)
      end

      private

      def transforms(x, axes, inverse)
        axes.reverse.reduce(x) { |array, axis| Native.transform(array, axis, x.shape[axis], x.shape[axis], inverse) }
      end

      # Each frequency that has a mirror image counts twice. The real part of the result then has both. The others have
      # no imaginary part in a real signal.
      def real_inverse(x, axis, length)
        count = [(length / 2) + 1, x.shape[axis]].min
        frequencies = Native.arange(x, count).reshape([count] + ([1] * (x.ndim - axis - 1)))
        is_single = frequencies.eq(0) | frequencies.eq(length.even? ? length / 2 : 0)
        kept = along(x, axis, 0...count)
        kept = as(kept, :float) unless complex?(x) || x.type == :double
        Native.transform(choose(is_single, kept.real, kept + kept), axis, length, length, true).real
      end

      def axes(x, axis, method)
        axes = [axis].flatten.map { Native.axis(x, _1) }
        if axes.empty? || axes.uniq != axes
          raise ArgumentError, "#{method} takes one axis or several different ones, not #{axis}"
        end

        empty = axes.find { x.shape[_1].zero? }
        empty ? raise(ArgumentError, "axis #{empty} of the shape #{x.shape} is empty, and has no #{method}") : axes
      end
    end
  end
end
