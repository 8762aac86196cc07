# frozen_string_literal: true

module OpenCL
  module Arrays
    # The parameters of a model: an array, or Arrays, Hashes and Structs of them.
    module Trees
      module_function

      # The same structure, with what `change` makes of each leaf.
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
