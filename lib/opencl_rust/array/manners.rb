# frozen_string_literal: true

module OpenCL
  module Arrays
    # What Ruby's Array and Numo's arrays have taught their users to expect.
    module Manners
      include Basics
      extend self

      def each(x, &) = x.ndim == 1 ? each_number(x, &) : x.shape[0].times { yield x[_1] }

      def slices(x, length)
        raise ArgumentError, "a slice has at least one element, not #{length}" if integer(length, "the length") < 1

        0.step(x.shape[0] - 1, length).lazy.map { x[_1...[_1 + length, x.shape[0]].min] }
      end

      def first(x, count) = count ? x[0...at_most(x, count)] : (x[0] if x.shape[0].positive?)
      def last(x, count) = count ? x[(x.shape[0] - at_most(x, count))...x.shape[0]] : (x[-1] if x.shape[0].positive?)

      def number(x, method)
        return x.reshape(1).to_a.first if x.size == 1

        raise ArgumentError, "#{method} takes an array of one element, not the shape #{x.shape}; see astype and to_a"
      end

      # Whether the first element of nested Arrays is an array on a device. No array has more than so many axes.
      def rows?(list, depth = 32)
        return false unless list.is_a?(Array) && depth.positive?

        list[0].is_a?(DeviceArray) || rows?(list[0], depth - 1)
      end

      # `name` is `:argmin` or `:argmax`.
      def flat_index(x, name, axis)
        axes = Native.axes(x, axis).sort
        return x.public_send(name) if axes.size == x.ndim

        lanes, places = [x, Native.arange(x, x.size).reshape(x.shape)].map do |array|
          array.transpose(([*0...x.ndim] - axes) + axes).reshape(*shape_left(x, axes), length_of(x, axis))
        end
        Native.pick_along(places, lanes.public_send(name, axis: -1, keepdims: true), -1).squeeze(axis: -1)
      end

      # Numo's is a view. This is a copy, and frozen, so that a write raises and is not lost.
      def at(x, lists)
        raise ArgumentError, "at takes a list for each axis of #{x.shape}, not #{lists.size}" if lists.size != x.ndim

        places = lists.zip(x.shape).reduce(0) do |earlier, (list, length)|
          as(Native.arange(x, length)[list.is_a?(Integer) ? [list] : list], :long) + (earlier * length)
        end
        Native.pick(x, places, nil).freeze
      end

      def diag(x, offset)
        side = x.shape[-1] + integer(offset, "the offset").abs
        row = x.pad([*[[0, 0]] * (x.ndim - 1), [[offset, 0].max, [-offset, 0].max]]).expand_dims(-2)
        row.broadcast_to(*x.shape[...-1], side, side).tril(offset).triu(offset)
      end

      private

      # Yields each element as it is by then. One download serves until the array is written. The next is twice as
      # long as what was used of the last, so a block that writes in each round costs no more than single reads.
      def each_number(x)
        start = 0
        count = x.size
        while start < x.size
          numbers = x[start...[start + count, x.size].min].to_a
          version = Native.version(x)
          last = numbers.index do |number|
            yield number
            !Native.released?(x) && Native.version(x) != version
          end
          start += used = last ? last + 1 : numbers.size
          count = 2 * used
        end
      end

      def at_most(x, count) = [natural(count, "the count"), x.shape[0]].min
    end
  end
end
