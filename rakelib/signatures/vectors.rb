# frozen_string_literal: true

module Signatures
  # The vector classes, Char1 to Half16.
  module Vectors
    class << self
      include Text

      def rbs
        vectors = LoadedGem.namespaces.values.select { |namespace| namespace < OpenCL.const_get(:Vector) }
        lanes = vectors.uniq { |vector| vector.members.size }.map { |vector| accessors(vector) }
        file("lib/opencl_rust/classic/vectors.rb", lanes + vectors.map { |vector| declare(vector) })
      end

      private

      def accessors(vector)
        lanes = vector.members.each_with_index.to_a + %i[x y z w].first(vector.members.size).each_with_index.to_a
        block("interface _Lanes#{vector.members.size}[T]", lanes.flat_map do |name, index|
          [described("Lane #{index}.", "def #{name}: () -> T"),
           described("Sets lane #{index}.", "def #{name}=: (Numeric value) -> void")]
        end)
      end

      def declare(vector)
        name = short(vector)
        lane = name.start_with?("Float", "Double") ? "::Float" : "Integer"
        comment = "OpenCL C's `#{name.downcase.sub(/(?<=\D)1\z/, "")}`."
        comment += " Its lanes read as bits; a Float that is stored is converted." if name.start_with?("Half")
        described(comment, block("class #{name} < FFI::Struct",
                                 ["include _Vector[#{lane}]", "include _Lanes#{vector.members.size}[#{lane}]"]))
      end
    end
  end
end
