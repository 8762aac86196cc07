# frozen_string_literal: true

module OpenCL
  module Fields
    # A struct's fields, at the offsets that OpenCL C gives them. A Layout is also the type of a field that is a struct.
    class Layout
      IDENTIFIER = /\A[A-Za-z_][A-Za-z0-9_]*\z/
      # The names that a field may not have, since its reader would hide a method that the struct needs.
      RESERVED = %i[class initialize to_h to_ptr to_binary to_json].freeze
      MAX_BYTES = 1 << 16

      attr_reader :name, :size, :alignment, :offsets, :type

      def initialize(name, fields)
        @name = identifier(name, "a struct's name")
        raise ArgumentError, "struct #{@name} needs a field, as in mass: :float" if fields.empty?

        @fields = fields.to_h { |field, given| [field_name(field), Fields.parse(given, "#{@name}.#{field}")] }
        @places = @fields.to_h { |field, _| [field, "#{@name}.#{field}"] }
        arrange
        @type = DeviceStruct.define(self)
      end

      def declaration(field) = "#{name} #{field}"
      def take(numbers) = type.new(**@fields.transform_values { _1.take(numbers) })
      def view(bytes) = StructArray.send(:new, type, bytes)

      # The array of bytes behind a StructArray, which must hold structs of this layout.
      def bytes_of(structs)
        return structs.send(:_bytes) if DeviceStruct.layout_of(structs.type).to_c == to_c

        raise TypeError, "expected an array of #{name}, not of this #{structs.type}"
      end

      # The Layouts of the nested structs, and then this Layout, in the order in which C must declare them.
      def structs = [*@fields.values.flat_map(&:structs), self].uniq

      # The C definition, followed by a static assertion that fails if the compiler lays the struct out differently.
      def to_c = @to_c ||= definition

      def template
        @template ||= @fields.zip([*offsets.values.drop(1), size]).map do |(field, kind), following|
          "#{kind.template}x#{following - offsets[field] - kind.size}"
        end.join.gsub("x0", "")
      end

      def flatten(value, numbers, place = name)
        members = members_of(value, place)
        @fields.each { |field, kind| kind.flatten(members[field], numbers, @places[field]) }
        numbers
      end

      def pack(value, into = "".b) = flatten(value, []).pack(template, buffer: into)
      def structs_in(bytes) = Array.new(bytes.bytesize / size) { take(bytes.unpack(template, offset: _1 * size)) }

      def offset_of(field)
        offsets.fetch(field) { raise ArgumentError, "#{name} has no field #{field.inspect}; it has #{offsets.keys}" }
      end

      # A view of one field, in an array of `bytes` whose last axis holds one struct.
      def view_of(field, bytes)
        offset = offset_of(field)
        @fields[field].view(bytes[:rest, offset...(offset + @fields[field].size)])
      end

      private

      def definition
        members = @fields.map { |field, kind| "#{kind.declaration(field)};" }
        facts = offsets.map { |field, offset| "(__builtin_offsetof(#{name}, #{field}) == #{offset})" }
        facts << "(sizeof(#{name}) == #{size})"
        "typedef struct #{name} { #{members.join(" ")} } #{name};\n" \
          "typedef char opencl_rust_has_another_layout_for_#{name}[(#{facts.join(" & ")}) ? 1 : -1];\n"
      end

      def identifier(given, what)
        return given.to_sym if (given.is_a?(Symbol) || given.is_a?(String)) && given.to_s.b.match?(IDENTIFIER)

        raise ArgumentError, "#{what} must be a C identifier, not #{given.inspect}"
      end

      def field_name(given)
        field = identifier(given, "a field's name")
        RESERVED.include?(field) ? raise(ArgumentError, "Ruby needs the name #{field}; give the field another") : field
      end

      # Computes the offsets, the alignment and the size by C's rules.
      def arrange
        aligned = ->(offset, alignment) { offset + (-offset % alignment) }
        filled = 0
        @offsets = @fields.transform_values { |kind| aligned[filled, kind.alignment].tap { filled = _1 + kind.size } }
        @alignment = @fields.values.map(&:alignment).max
        @size = aligned[filled, alignment]
        raise ArgumentError, "struct #{name} has #{size} bytes, and the limit is #{MAX_BYTES}" if size > MAX_BYTES
      end

      # The members of a Hash or a Struct, by Symbol. They are matched to the fields by name, never by order.
      def members_of(value, place)
        is_record = value.is_a?(Hash) || value.respond_to?(:deconstruct_keys)
        raise TypeError, "#{place} takes a Hash or a Struct, not #{value.inspect[0, 80]}" unless is_record

        members = value.to_h
        members.size == @fields.size && @fields.all? { |field, _| members.key?(field) } ? members : by_symbols(value)
      end

      def by_symbols(value)
        members = value.to_h.transform_keys { _1.is_a?(String) ? _1.to_sym : _1 }
        faults = { "lacks" => @fields.keys - members.keys, "has the unknown" => members.keys - @fields.keys }
        faults = faults.filter_map { |fault, fields| "#{fault} #{fields}" if fields.any? }
        faults.empty? ? members : raise(ArgumentError, "this #{value.class} for #{name} #{faults.join(" and ")}")
      end
    end
  end
end
