# frozen_string_literal: true

module OpenCL
  # The types that a field of a DeviceStruct can have: Number, List, Vector and Layout. Each has these methods:
  #
  #   size, alignment  in bytes, as in OpenCL C
  #   declaration      the C that declares a field of this type
  #   structs          the Layouts that this type needs to have declared
  #   template         its directives for Array#pack and String#unpack
  #   flatten          appends the numbers of a value to a list, for packing
  #   take             shifts the numbers of a value off an unpacked list
  #   view             views an array of bytes as an array of this type
  module Fields
    # For each type of number, its directive for Array#pack and its size.
    NUMBERS = {
      char: ["c", 1], uchar: ["C", 1], short: ["s", 2], ushort: ["S", 2], int: ["l", 4], uint: ["L", 4],
      long: ["q", 8], ulong: ["Q", 8], float: ["f", 4], double: ["d", 8]
    }.freeze
    NAME = /\A(#{NUMBERS.keys.join("|")})(2|3|4|8|16)?\z/

    # The type that a user has written as `:float`, `:float3`, a class of DeviceStruct, or `[type, count]`. `place`
    # names the field in an error.
    def self.parse(given, place)
      return DeviceStruct.layout_of(given) if given.is_a?(Class) && given < DeviceStruct

      case given
      in [element, Integer => count] if count.positive? then List.new(parse(element, place), count)
      in Symbol | String if (parts = NAME.match(given))
        number = Number.new(parts[1].to_sym)
        parts[2] ? Vector.new(number, parts[2].to_i) : number
      else
        raise ArgumentError, "#{place} cannot have the type #{given.inspect}. A field is one of #{NUMBERS.keys}, a " \
                             "vector such as :float3, another struct, or several of one as in [:float, 8]"
      end
    end

    # A scalar type, such as `float`.
    class Number
      attr_reader :name, :template, :size
      alias alignment size

      def initialize(name)
        @name = name
        @template, @size = NUMBERS.fetch(name)
        count = 2**(8 * size)
        @range = name.start_with?("u") ? 0...count : (-count / 2)...(count / 2) unless %i[float double].include?(name)
      end

      def declaration(field) = "#{name} #{field}"
      def structs = []
      def take(numbers) = numbers.shift
      def view(bytes) = Native.reinterpret(bytes, name)[:rest, 0]

      def flatten(value, numbers, place)
        raise TypeError, "#{place} takes a number, not #{value.inspect}" unless value.is_a?(Numeric) && value.real?
        unless @range.nil? || (@range.cover?(value) && value == value.floor)
          raise RangeError, "#{place}: #{value} does not fit in :#{name}"
        end

        numbers << value
      end
    end

    # A C array: a fixed number of elements of one type.
    class List
      def initialize(element, count)
        @element = element
        @count = count
      end

      def size = @element.size * padded_count
      def alignment = @element.alignment
      def template = (@element.template * @count) + "x#{@element.size * (padded_count - @count)}"
      def declaration(field) = @element.declaration("#{field}[#{@count}]")
      def structs = @element.structs
      def take(numbers) = Array.new(@count) { @element.take(numbers) }

      def view(bytes)
        elements = bytes.reshape(*bytes.shape[0...-1], padded_count, @element.size)
        @element.view(elements[:rest, 0...@count, true])
      end

      def flatten(value, numbers, place)
        items = value.is_a?(OpenCL.const_get(:Vector)) ? value.to_a : value
        raise TypeError, "#{place} takes an Array of #{@count}, not #{value.inspect}" unless items.is_a?(Array)
        raise ArgumentError, "#{place} takes an Array of #{@count}, not of #{items.size}" unless items.size == @count

        items.each { @element.flatten(_1, numbers, place) }
      end

      private

      def padded_count = @count
    end

    # An OpenCL vector type. It is aligned to its size, and three components take the room of four.
    class Vector < List
      def alignment = size
      def declaration(field) = "#{@element.name}#{@count} #{field}"

      private

      def padded_count = @count == 3 ? 4 : @count
    end
  end
  private_constant :Fields
end
