# frozen_string_literal: true

module OpenCL
  module Arrays
    # Maps over nested parameters (JAX's pytrees): an array, or Arrays, Hashes and Structs of arrays.
    module Trees
      module_function

      # A copy of the structure, in which each leaf is replaced by `change.call(leaf)`.
      def map(tree, change)
        case tree
        when Array then tree.map { map(_1, change) }
        when Hash then tree.transform_values { map(_1, change) }
        when ::Struct then map_struct(tree, change)
        else change.call(tree)
        end
      end

      def map_struct(struct, change)
        struct.each_pair.with_object(struct.dup) { |(name, member), copy| copy[name] = map(member, change) }
      end
    end
  end
end
