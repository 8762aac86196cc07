# frozen_string_literal: true

module OpenCL
  # An array as text: `inspect`, JSON and YAML.
  class DeviceArray
    # Lays out the rows of an array, with both ends of each long axis.
    class Excerpt
      # The places that stand for one axis. `gap` is how many of them come before those that are left out.
      Choice = ::Struct.new(:indexer, :shown, :gap)

      LONGEST_WHOLE_AXIS = 8
      AT_EACH_END = 3
      # Once the later axes show so many elements, an earlier one shows only its first place.
      MOST_ELEMENTS = 100

      def initialize(array)
        shown = 1
        @choices = array.shape.reverse.map { |length| choose(length, shown).tap { shown *= _1.shown } }.reverse
        @values = array[*@choices.map(&:indexer)].send(:_to_shortest)
        @width = array.ndim == 1 ? 0 : @values.flatten.map { _1.to_s.size }.max
      end

      def to_s = lay_out(@values, 0)

      private

      def choose(length, shown)
        return Choice.new(0..0, 1, 1) if length > 1 && shown >= MOST_ELEMENTS
        return Choice.new(true, length, nil) if length <= LONGEST_WHOLE_AXIS

        Choice.new([*0...AT_EACH_END, *-AT_EACH_END..-1], 2 * AT_EACH_END, AT_EACH_END)
      end

      def lay_out(values, axis)
        return values.to_s.rjust(@width) if axis == @choices.size

        pieces = values.map { lay_out(_1, axis + 1) }
        pieces.insert(@choices[axis].gap, "...") if @choices[axis].gap
        "[#{pieces.join(separator(axis))}]"
      end

      # Rows stand under each other, and a blank line parts matrices.
      def separator(axis)
        line_ends = [@choices.size - 1 - axis, 2].min
        line_ends.zero? ? ", " : ",#{"\n" * line_ends}#{" " * (axis + 1)}"
      end
    end
    private_constant :Excerpt

    def inspect
      return "#<#{self.class.name}: released>" if _released?

      head = "#<#{self.class.name}: #{type} #{shape.join("x")}"
      return "#{head} []>" if size.zero?
      return "#{head}, which awaits a replay>" if _awaits_replay?

      "#{head}#{ndim == 1 ? " " : "\n"}#{Excerpt.new(self)}>"
    end

    def to_s = inspect

    def as_json(*) = to_a

    def to_json(*options)
      require "json"
      to_a.to_json(*options)
    end

    def encode_with(coder) = coder.represent_seq(nil, to_a)
  end
end
