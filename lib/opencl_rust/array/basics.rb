# frozen_string_literal: true

module OpenCL
  module Arrays
    # What the other modules of functions on arrays share.
    module Basics
      FLOATS = %i[half float double complex double_complex].freeze

      private

      def floats?(x) = FLOATS.include?(x.type)
      def as(x, type) = x.type == type ? x : x.astype(type)

      # The view that has `index` along one axis.
      def along(x, axis, index) = x[*Array.new(axis, true), index]

      # How many elements go into each result of a reduction, and the shape of those results.
      def length_of(x, axis) = x.shape.values_at(*Native.axes(x, axis)).reduce(:*)
      def shape_left(x, axes) = x.shape.reject.with_index { |_, axis| axes.include?(axis) }

      def integer(number, name)
        number.is_a?(Integer) ? number : raise(TypeError, "#{name} must be an Integer, not #{number.inspect}")
      end

      def natural(number, name)
        integer(number, name).negative? ? raise(ArgumentError, "#{name} is negative: #{number}") : number
      end
    end
  end
end
