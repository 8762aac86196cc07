# frozen_string_literal: true

module OpenCL
  module Arrays
    # The arrays that the block of a scope returns.
    module Survivors
      extend self

      # What it looks into, besides Arrays. Data came with Ruby 3.2.
      RECORDS = [Hash, ::Struct, *(::Data if defined?(::Data.define))].freeze

      # Tells the scope of each. That finds the arrays in a list, and gives back what may hold more.
      def keep(scope, result)
        waiting = scope.keep([result]) or return
        seen = {}.compare_by_identity
        waiting.each do |value|
          members = members_of(value) unless seen.key?(value)
          seen[value] = true
          waiting.concat(scope.keep(members) || []) if members
        end
      end

      private

      def members_of(value)
        case value
        when Array then value
        when StructArray then [DeviceStruct.layout_of(value.type).bytes_of(value)]
        when SparseMatrix then value.instance_variables.map { value.instance_variable_get(_1) }
        # A class may have a `to_h` of its own, which need not give every member.
        when *RECORDS then RECORDS.find { value.is_a?(_1) }.instance_method(:to_h).bind_call(value).flatten
        end
      end
    end
  end
end
