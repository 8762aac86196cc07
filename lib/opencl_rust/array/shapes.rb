# frozen_string_literal: true

module OpenCL
  module Arrays
    # The methods that rearrange an array, or join several. They follow NumPy's functions of the same names.
    module Shapes
      include Basics
      extend self

      def squeeze(x, axis)
        dropped, long = Native.axes(x, axis).partition { x.shape[_1] == 1 }
        raise ArgumentError, "axis #{long.first} of the shape #{x.shape} is not of length 1" if axis && long.any?

        shape_without(x, dropped).then { x.reshape(_1.empty? ? 1 : _1) }
      end

      def expand_dims(x, axis)
        return x.reshape(x.shape.insert(axis, 1)) if integer(axis, "the axis").between?(-x.ndim - 1, x.ndim)

        raise ArgumentError, "axis #{axis} is out of range for a new axis of the shape #{x.shape}"
      end

      def swapaxes(x, one, other)
        one, other = [one, other].map { Native.axis(x, _1) }
        swapped = { one => other, other => one }
        x.transpose(Array.new(x.ndim) { swapped.fetch(_1, _1) })
      end

      def reverse(x, axis)
        reversed = Native.axes(x, axis)
        x[*x.shape.map.with_index { |length, index| reversed.include?(index) && length > 1 ? (-1..0).step(-1) : true }]
      end

      def roll(x, by, axis)
        return roll(x.reshape(x.size), by, 0).reshape(x.shape) unless axis

        axes = [axis].flatten
        distances = by.is_a?(Array) ? by : [by] * axes.size
        if axes.empty? || distances.size != axes.size
          raise ArgumentError, "roll takes one distance, or one for each of the axes #{axes}, not #{by}"
        end

        axes.zip(distances).reduce(x) { |array, (given, distance)| roll_along(array, Native.axis(x, given), distance) }
      end

      # Puts an axis of length 1 before each axis, broadcasts it to the count, and merges each such pair of axes.
      def tile(x, counts)
        rank = [x.ndim, counts.each { non_negative(_1, "a count") }.size].max
        pairs = [counts, x.shape].map { |list| ([1] * (rank - list.size)) + list }.transpose
        tiles = Native.broadcast_writable(x.reshape(pairs.map { |_, length| [1, length] }), pairs)
        tiles.reshape(pairs.map { _1.reduce(:*) })
      end

      def repeat(x, count, axis)
        return repeat(x.reshape(x.size), count, 0) unless axis

        axis = Native.axis(x, axis)
        unless count.is_a?(Numeric)
          return x.take(repeated(Native.array_on_compute_of(x, count, nil), x.shape[axis]), axis:)
        end

        lengths = x.shape.tap { _1[axis] *= non_negative(count, "the count") }
        Native.broadcast_writable(x.expand_dims(axis + 1), x.shape.insert(axis + 1, count)).reshape(lengths)
      end

      def split(x, parts, axis)
        length = x.shape[axis = Native.axis(x, axis)]
        cuts = parts.is_a?(Array) ? parts.map { cut_at(_1, length) } : even_cuts(parts, length)
        [0, *cuts, length].each_cons(2).map { |first, stop| along(x, axis, first...[first, stop].max) }
      end

      def diff(x, times, axis)
        steps = [x.shape[axis = Native.axis(x, axis)], non_negative(times, "the number of times")].min
        return x.dup if steps.zero?

        (1..steps).reduce(x) { |array, _| [1.., ...-1].map { along(array, axis, _1) }.reduce(x.mask? ? :ne : :-) }
      end

      def concatenate(compute, arrays, axis) = Native.concatenate(compute, list(arrays, :concatenate), axis)
      def stack(compute, arrays, axis) = Native.stack(compute, list(arrays, :stack), axis)

      def hstack(compute, arrays)
        arrays = Native.as_device_arrays(compute, list(arrays, :hstack))
        concatenate(compute, arrays, arrays.first.ndim == 1 ? 0 : 1)
      end

      def vstack(compute, arrays)
        arrays = Native.as_device_arrays(compute, list(arrays, :vstack))
        concatenate(compute, arrays.map { _1.ndim == 1 ? _1.expand_dims(0) : _1 }, 0)
      end

      private

      def list(arrays, method)
        raise TypeError, "#{method} takes an Array of arrays, as in gpu.#{method}([x, y])" unless arrays.is_a?(Array)

        arrays.empty? ? raise(ArgumentError, "#{method} needs at least one array") : arrays
      end

      def roll_along(x, axis, distance)
        Native.roll(x, -integer(distance, "the distance") % [x.shape[axis], 1].max, axis)
      end

      # The indices of an axis of this `length`, each repeated as often as `counts` says.
      def repeated(counts, length)
        raise TypeError, "the counts must be integers, not :#{counts.type}" if floats?(counts) && length.positive?

        if counts.shape != [length]
          raise ArgumentError,
                "an axis of size #{length} takes as many counts, not #{counts.shape}"
        end

        non_negative(counts.min || 0, "a count")
        raise ArgumentError, "the counts add up to more than 2**63" if counts.mean * length >= 2**63

        counts.astype(:long).cumsum.search_sorted(Native.arange(counts, counts.sum.to_i), side: :right)
      end

      def cut_at(index, length)
        return index.negative? ? index + length : index if integer(index, "an index").abs <= length

        raise IndexError, "index #{index} is out of range for an axis of size #{length}"
      end

      def even_cuts(parts, length)
        is_even = integer(parts, "the number of parts").between?(1, [length, 1].max) && (length % parts).zero?
        return (1...parts).map { _1 * length / parts } if is_even

        raise ArgumentError,
              "an axis of size #{length} has no #{parts} equal parts; give the indices to cut at, in an Array"
      end
    end
  end
end
