# frozen_string_literal: true

module OpenCL
  module Arrays
    # The methods whose arguments can take several forms. Each checks its arguments, and picks the native function that
    # does the work.
    module Options
      include Basics
      extend self

      def any?(x, axis, keepdims) = whole?(axis, keepdims) ? Native.any(x) : x.count(axis:, keepdims:) >= 1

      def all?(x, axis, keepdims)
        whole?(axis, keepdims) ? Native.all(x) : x.count(axis:, keepdims:) >= reduced_count(x, axis)
      end

      # Whether a reduction is over the whole array, and so gives a Ruby value.
      def whole?(axis, keepdims) = axis.nil? && keepdims == false

      # The `count` smallest or largest elements, or their indices. `name` is `:min`, `:max`, `:argmin` or `:argmax`.
      def top_k(x, name, count, axis, keepdims)
        refuse_count_like_an_axis(x, name, count) unless axis
        non_negative(count, "the number of elements")
        raise ArgumentError, "#{name}(#{count}) keeps every axis, so it takes no keepdims:" if keepdims

        Native.top_k(x, count, axis, name.end_with?("max"), name.start_with?("arg"))
      end

      def search_sorted(x, values, side)
        indices = Native.search_sorted(x, values, side)
        values.is_a?(Numeric) ? indices[0] : indices
      end

      def isin(x, values)
        values = values.to_a if values.is_a?(Enumerable) && !(values in Range | Hash)
        Native.isin(x, values.is_a?(Range) ? Native.array_on_compute_of(x, values, nil) : values)
      end

      def choice(stream, count, shape, weights)
        raise ArgumentError, "choice needs a count from 1 up, not #{count}" if integer(count, "the count") < 1

        weights ? Native.choice(stream, count, shape, weights) : stream.integers(0...count, shape)
      end

      def sparse_shape(shape)
        return shape.dup.freeze if (shape in [Integer, Integer]) && shape.all?(0...(2**31))

        raise ArgumentError, "shape: is [rows, columns], each from 0 to below 2**31, not #{shape.inspect}"
      end

      private

      # In Numo `x.max(1)` names an axis, and in Ruby's Array a count. So a count that could be an axis is refused.
      def refuse_count_like_an_axis(x, name, count)
        return unless count.is_a?(Integer) && count.between?(-x.ndim, x.ndim - 1)

        raise ArgumentError, "#{name}(#{count}) could mean an axis or a count. Along an axis it is " \
                             "x.#{name}(axis: #{count}), and so many of all elements are " \
                             "x.flatten.#{name}(#{count.abs}, axis: 0)"
      end
    end
  end
end
