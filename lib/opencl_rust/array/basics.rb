# frozen_string_literal: true

module OpenCL
  module Arrays
    # What the other modules of functions on arrays share.
    module Basics
      # For each type that is made of floats, the type of its absolute values.
      PARTS = { half: :half, float: :float, double: :double, complex: :float, double_complex: :double }.freeze

      # The distance from 1 to the next number, in each of those.
      EPSILONS = { half: 2.0**-10, float: 2.0**-23, double: 2.0**-52 }.freeze

      # Stands for the exponent of 0, and of what is not finite. It is far below any other.
      NO_EXPONENT = -100_000

      # The options of a reduction that gives one value for each matrix.
      EACH_MATRIX = { axis: [-2, -1], keepdims: true }.freeze

      private

      def floats?(x) = PARTS.key?(x.type)
      def complex?(x) = x.type.end_with?("complex")
      def wide_integers?(x) = %i[int uint long ulong].include?(x.type)
      def epsilon(x) = EPSILONS.fetch(PARTS.fetch(x.type))
      def as(x, type) = x.type == type ? x : x.astype(type)
      def widened(x) = as(x, Native.widest_type(x))
      def choose(mask, chosen, other) = Native.choose(mask, chosen, other)
      def scaled(x, exponents) = Native.scaled(x, exponents)
      def exponents(x, missing = NO_EXPONENT) = Native.exponents(x, missing)
      def identity(x, side) = Native.arange(x, side).then { _1.expand_dims(1).eq(_1) }

      # The elements as floats that hold them well.
      def as_floats(x) = as(x, x.type == :half ? :float : Native.summary_type(x))

      # The view that has `index` along one axis.
      def along(x, axis, index) = x[*Array.new(axis, true), index]

      # With zeros before and after its last axes: a pair of `widths` for each of those.
      def padded_last(x, *widths) = x.pad(([[0, 0]] * (x.ndim - widths.size)) + widths)

      # The order of the axes in which these come last.
      def order_ending_in(x, axes) = ([*0...x.ndim] - axes) + axes

      # A vector as that `axis` of so many.
      def lying_along(vector, axis, rank) = vector.reshape(Array.new(rank) { _1 == axis ? vector.size : 1 })

      # With its last two axes exchanged.
      def flipped(x) = x.transpose(*(0...(x.ndim - 2)), -1, -2)
      def adjoint(x) = flipped(x).then { complex?(_1) ? _1.conj : _1 }

      # How many elements go into each result of a reduction, and the shape of those results.
      def length_of(x, axis) = x.shape.values_at(*Native.axes(x, axis)).reduce(:*)

      def shape_left(x, axes, keepdims: false)
        x.shape.filter_map.with_index { |length, axis| axes.include?(axis) ? (1 if keepdims) : length }
      end

      # A statistic that has kept its axes, in the form that the caller asked for.
      def finished(x, kept, axis, keepdims, type = PARTS.fetch(x.type) { Native.summary_type(x) })
        lengths = shape_left(x, Native.axes(x, axis), keepdims:)
        lengths.empty? ? kept.reshape(1)[0] : as(kept, type).reshape(lengths)
      end

      # The powers of two that bring the largest element of each run along `axis` between 1 and `2 ** (room + 1)`, once
      # the elements have been scaled by the `earlier` powers.
      def balancing(x, axis, earlier = 0, room = 0)
        return as(exponents(x).sum(axis:, keepdims: true), :int) if x.size.zero?

        largest = (exponents(x) + earlier).max(axis:, keepdims: true)
        choose(largest > NO_EXPONENT / 2, largest.clamp(0, room) - largest, 0)
      end

      # The `argument`, if a rule of `guard.rs` `holds`: true, false or a mask. In a scope, reading what is computed
      # from it raises instead.
      def insist(rule, argument, holds)
        return argument if holds == true

        Native.broken_rule(rule, holds ? ~holds : nil, argument)
      end

      # So far from `start` towards `stop`, with the `rest` of the way to go. At a `share` of 0 it is `start`, whatever
      # the other is.
      def between(start, stop, share, rest = 1 - share)
        is_start = share.eq(0) | (start.eq(stop) & ~share.isnan)
        choose(is_start, start, (start * rest) + (stop * share))
      end

      # Floats for a result that is worked out in wider ones.
      def like(found, x) = x.type == :half ? as(found, :half) : found

      def real(x, method) = complex?(x) ? raise(TypeError, "#{method} takes real numbers, not :#{x.type}") : x

      def integer(number, name)
        number.is_a?(Integer) ? number : raise(TypeError, "#{name} must be an Integer, not #{number.inspect}")
      end

      def natural(number, name)
        integer(number, name).negative? ? raise(ArgumentError, "#{name} is negative: #{number}") : number
      end
    end
  end
end
