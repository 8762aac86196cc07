# frozen_string_literal: true

module OpenCL
  module Arrays
    # Finds the arrays that escape from `Compute#scope` in the result of its block, so that they are not released.
    module Escaping
      extend self

      # The containers that are searched, besides Arrays. Data exists from Ruby 3.2 on.
      RECORDS = [Hash, ::Struct, *(::Data if defined?(::Data.define))].freeze

      # Marks every array in `result` as escaping. The native `scope.keep` marks the arrays in a list, and returns the
      # other items that may contain more. `seen` guards against cycles.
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
        # A subclass may override `to_h` and leave out members, so the original method is called.
        when *RECORDS then RECORDS.find { value.is_a?(_1) }.instance_method(:to_h).bind_call(value).flatten
        end
      end
    end
  end
end
