# frozen_string_literal: true

module Signatures
  # The methods that the rows of tables/queries.rs define.
  module Queries
    SOURCE = File.expand_path("../../ext/opencl_rust/src", __dir__)

    # The type of each ResultType. NAME is the name in its brackets.
    TYPES = {
      %w[I32 U32 U64 Size Bool AnyBit] => "Integer", %w[Text Bytes] => "String", %w[Split Texts] => "Array[String]",
      %w[U32s U64s Sizes Words] => "Array[Integer]", %w[Address] => "FFI::Pointer", %w[Version] => "Version",
      %w[Enum Bits Record Handle] => "NAME", %w[Enums Records] => "Array[NAME]", %w[Devices] => "Array[Device]"
    }.flat_map { |shapes, type| shapes.product([type]) }.to_h.freeze

    # The tables whose methods take an argument. TYPE is that of one answer.
    FORMS = {
      "PROGRAM_BUILD" => "(?devices? devices) -> Array[[Device, TYPE]]",
      "KERNEL_WORK_GROUP" => "(?Device? device) -> TYPE",
      "USM_ALLOCATION" => "(FFI::Pointer pointer) -> TYPE"
    }.freeze

    # The handles that may be NULL.
    OPTIONAL = %w[associated_memobject buffer command_queue device_default mem_alloc_device_intel parent_device
                  parent_device_ext].freeze

    class << self
      include Text

      def rbs
        owners = File.read("#{SOURCE}/api/query.rs").scan(/(\w+) on "([\w:]+)"/).to_h
        classes = tables.map do |table, rows|
          block("class #{owners.fetch(table)}", rows.flat_map { |row| declare(table, *row) })
        end
        file("src/tables/queries.rs", classes)
      end

      private

      def tables
        text = File.read("#{SOURCE}/tables/queries.rs")
        shapes = text.scan(/^const (\w+): ResultType = (.+);/).to_h
        text[/^queries! \{.*/m].scan(/^    (\w+) \{(.*?)^    \}/m).to_h.transform_values do |rows|
          rows.scan(/^ +([a-z]\w*): CL_(\w+) => (.+),$/).map { |*row, shape| [*row, shapes.fetch(shape, shape)] }
        end
      end

      def declare(table, name, query, shape)
        kind, detail = shape.match(/\A(\w+)(?:\((?:"|Owner::)([\w:]+))?/).captures
        type = TYPES.fetch(kind).sub("NAME") { detail == "Queue" ? "CommandQueue" : detail }
        type += "?" if OPTIONAL.include?(name)
        forms = { name => [type, ""] }
        forms = { name => [type, ", as 0 or 1"], "#{name}?" => ["bool", ", as false or true"] } if boolean?(kind)
        forms.map do |method, (result, how)|
          signature = FORMS.fetch(table, "() -> TYPE").sub("TYPE", result)
          described("The query CL_#{query}#{how}.", "def #{method}: #{signature}")
        end
      end

      def boolean?(kind) = %w[Bool AnyBit].include?(kind)
    end
  end
end
