# frozen_string_literal: true

module OpenCL
  module Arrays
    # The methods that DeviceArray shares with Ruby's Array: `each`, `each_slice`, `first` and `last`. Also its
    # conversions to a Ruby number, and from Ruby Arrays of rows.
    module Enumeration
      include Basics
      extend self

      def each(x, &) = x.ndim == 1 ? each_number(x, &) : x.shape[0].times { yield x[_1] }

      def slices(x, length)
        raise ArgumentError, "a slice has at least one element, not #{length}" if integer(length, "the length") < 1

        0.step(x.shape[0] - 1, length).lazy.map { x[_1...[_1 + length, x.shape[0]].min] }
      end

      def first(x, count) = count ? x[0...at_most(x, count)] : (x[0] if x.shape[0].positive?)
      def last(x, count) = count ? x[(x.shape[0] - at_most(x, count))...x.shape[0]] : (x[-1] if x.shape[0].positive?)

      # The only element of `x`. `method` names the caller in the error.
      def only_element(x, method)
        return x.reshape(1).to_a.first if x.size == 1

        raise ArgumentError, "#{method} takes an array of one element, not the shape #{x.shape}; see astype and to_a"
      end

      # Whether the first leaf of nested Ruby Arrays is a DeviceArray. The search stops at a depth of 32, since no array
      # has more axes.
      def rows?(list, depth = 32)
        return false unless list.is_a?(Array) && depth.positive?

        list[0].is_a?(DeviceArray) || rows?(list[0], depth - 1)
      end

      private

      # Yields each element of a vector, with the value that it has at that moment. One download serves until the block
      # writes the array. The next download is twice as long as the part of the last that was used, so a block that
      # writes in every round costs no more than reading the elements one by one.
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

      def at_most(x, count) = [non_negative(count, "the count"), x.shape[0]].min
    end
  end
end
