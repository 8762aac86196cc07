# frozen_string_literal: true

module Signatures
  # Pieces of RBS source. Names are relative to `module OpenCL`.
  module Text
    module_function

    def file(source, pieces)
      "# Generated from #{source} by `rake sig`. Do not edit.\n\n#{block("module OpenCL", pieces)}\n"
    end

    def block(head, pieces) = [head, *pieces.map { |piece| piece.gsub(/^(?=.)/, "  ") }, "end"].join("\n")
    def described(comment, declaration) = "# #{comment}\n#{declaration}"
    def short(namespace) = LoadedGem.name_of(namespace).delete_prefix("OpenCL::")

    # Members of a class, or of OpenCL itself.
    def inside(namespace, pieces)
      return pieces if pieces.empty? || namespace == OpenCL

      [block("#{namespace.is_a?(Class) ? "class" : "module"} #{short(namespace)}", pieces)]
    end
  end
end
