# frozen_string_literal: true

module OpenCL
  module Arrays
    # Private helpers that the other modules of `Arrays` share.
    module Basics
      FLOATS = %i[half float double complex double_complex].freeze

      private

      def floats?(x) = FLOATS.include?(x.type)
      def cast(x, type) = x.type == type ? x : x.astype(type)

      # The view of `x` that has `index` along one axis, and all of the other axes.
      def along(x, axis, index) = x[*Array.new(axis, true), index]

      # How many elements go into each result of a reduction along `axis`.
      def reduced_count(x, axis) = x.shape.values_at(*Native.axes(x, axis)).reduce(:*)
      # The shape of `x` without these axes.
      def shape_without(x, axes) = x.shape.reject.with_index { |_, axis| axes.include?(axis) }

      def integer(number, name)
        number.is_a?(Integer) ? number : raise(TypeError, "#{name} must be an Integer, not #{number.inspect}")
      end

      # Returns `number` if it is an Integer that is not negative. `name` names it in an error.
      def non_negative(number, name)
        integer(number, name).negative? ? raise(ArgumentError, "#{name} is negative: #{number}") : number
      end
    end
  end
end
