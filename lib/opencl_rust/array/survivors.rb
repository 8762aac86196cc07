# frozen_string_literal: true

module OpenCL
  module Arrays
    # The arrays that the block of a scope returns.
    module Survivors
      extend self

      # What it looks into. Data came with Ruby 3.2.
      CONTAINERS = [Array, Hash, ::Struct, *(::Data if defined?(::Data.define))].freeze

      def among(result)
        seen = {}.compare_by_identity
        waiting = [result]
        waiting.each_with_object([]) do |value, arrays|
          case value
          when DeviceArray then arrays << value
          when StructArray then arrays << DeviceStruct.layout_of(value.type).bytes_of(value)
          when SparseMatrix then waiting.concat(value.instance_variables.map { value.instance_variable_get(_1) })
          when *CONTAINERS then seen[value] ||= waiting.concat(members_of(value))
          end
        end
      end

      private

      # A class may have a `to_h` of its own, which need not give every member.
      def members_of(container)
        return container if container.is_a?(Array)

        CONTAINERS.find { container.is_a?(_1) }.instance_method(:to_h).bind_call(container).flatten
      end
    end
  end
end
