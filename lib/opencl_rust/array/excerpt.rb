# frozen_string_literal: true

module OpenCL
  module Arrays
    # Formats the elements of an array for `inspect`. Of a long axis, only both ends are shown.
    class Excerpt
      # What is shown of one axis: the index that selects it, how many entries that gives, and the position of the "..."
      # among them, or nil if nothing is left out.
      Choice = ::Struct.new(:indexer, :shown, :gap)

      MAX_WHOLE_AXIS = 8
      AT_EACH_END = 3
      # Once the later axes show this many elements, an earlier axis shows only its first index.
      MAX_ELEMENTS = 100

      # What `inspect` shows after the class's name.
      def self.of(array)
        return "released" if Native.released?(array)

        head = "#{array.type} #{array.shape.join("x")}"
        return "#{head} []" if array.size.zero?

        [head, new(array.detach)].join(array.ndim == 1 ? " " : "\n")
      end

      def initialize(array)
        shown = 1
        @choices = array.shape.reverse.map { |length| choose(length, shown).tap { shown *= _1.shown } }.reverse
        @values = Native.to_a_for_inspect(array[*@choices.map(&:indexer)])
        @width = array.ndim == 1 ? 0 : @values.flatten.map { _1.to_s.size }.max
      end

      def to_s = lay_out(@values, 0)

      private

      # The Choice for an axis of this `length`, when the later axes already show `shown` elements.
      def choose(length, shown)
        return Choice.new(0..0, 1, 1) if length > 1 && shown >= MAX_ELEMENTS
        return Choice.new(true, length, nil) if length <= MAX_WHOLE_AXIS

        Choice.new([*0...AT_EACH_END, *-AT_EACH_END..-1], 2 * AT_EACH_END, AT_EACH_END)
      end

      def lay_out(values, axis)
        return values.to_s.rjust(@width) if axis == @choices.size

        pieces = values.map { lay_out(_1, axis + 1) }
        pieces.insert(@choices[axis].gap, "...") if @choices[axis].gap
        "[#{pieces.join(separator(axis))}]"
      end

      # Rows go on separate lines, and a blank line separates matrices.
      def separator(axis)
        line_ends = [@choices.size - 1 - axis, 2].min
        line_ends.zero? ? ", " : ",#{"\n" * line_ends}#{" " * (axis + 1)}"
      end
    end
  end
end
