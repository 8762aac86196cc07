# frozen_string_literal: true

module OpenCL
  module Fields
    # Builds StructArrays from Ruby data, and the C declarations of struct types.
    module Builder
      extend self

      def array(compute, data, layout)
        layout.view(case data
                    when StructArray then compute.array(layout.bytes_of(data))
                    when Array then bytes_from_list(compute, data, layout)
                    when String then bytes_from_string(compute, data, layout)
                    else raise TypeError, "an array of #{layout.name} takes an Array of them, or bytes"
                    end)
      end

      # The Layouts of these classes and of the structs nested in them, each once.
      def layouts(types)
        layouts = [*types].flat_map { listed_layout(_1).structs }.uniq(&:to_c)
        duplicate, = layouts.map(&:name).tally.find { |_, count| count > 1 }
        duplicate ? raise(ArgumentError, "two different structs are called #{duplicate}") : layouts
      end

      def declarations(layouts) = layouts.map(&:to_c).join

      private

      def listed_layout(type)
        DeviceStruct.layout_of(type) or raise TypeError, "types: takes classes from gpu.struct, not #{type.inspect}"
      end

      def bytes_from_string(compute, bytes, layout)
        return compute.array(bytes, :uchar).reshape(-1, layout.size) if (bytes.bytesize % layout.size).zero?

        raise ArgumentError, "#{bytes.bytesize} bytes are no whole number of #{layout.name}, which has #{layout.size}"
      end

      def bytes_from_list(compute, list, layout)
        shape = [list.size]
        while list.first.is_a?(Array)
          raise ArgumentError, "the Array is ragged, or too deep" if shape.size > 30 || !even_rows?(list)

          shape << list.first.size
          list = list.flat_map(&:itself)
        end
        bytes = list.each_with_object("".b) { |value, packed| layout.pack(value, packed) }
        compute.array(bytes, :uchar).reshape(*shape, layout.size)
      end

      def even_rows?(list) = list.all? { _1.is_a?(Array) && _1.size == list.first.size }
    end
  end
end
