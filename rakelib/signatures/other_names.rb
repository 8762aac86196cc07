# frozen_string_literal: true

module Signatures
  # The module forms and the aliases, whose types are those of methods declared elsewhere.
  module OtherNames
    class << self
      include Text

      def module_forms(declared)
        functions = LoadedGem.forms.flat_map do |owner, (same, renamed)|
          methods = declared.definition(owner.name, :instance).methods
          same.sort.zip(same.sort).to_h.merge(renamed).map do |function, name|
            types = methods.fetch(name) { abort "sig/ lacks #{owner}##{name}" }.method_types
            described("`#{short(owner)}##{name}`, with its receiver first.",
                      "def self.#{function}: #{types.map { |type| with_receiver(type, short(owner)) }.join(" | ")}")
          end
        end
        file("lib/opencl_rust/classic/module_functions.rb", functions)
      end

      def aliases
        lines = LoadedGem.namespaces.values.flat_map do |namespace|
          inside(namespace, aliases_of(namespace, "") + aliases_of(namespace.singleton_class, "self."))
        end
        file("src/tables/aliases.rs", lines)
      end

      private

      def with_receiver(type, owner)
        Declared.brief(type).sub("(", "(#{owner}, ").sub(", )", ")").sub(/-> self\z/, "-> #{owner}")
      end

      def aliases_of(owner, prefix)
        owner.public_instance_methods(false).sort.filter_map do |name|
          original = owner.instance_method(name).original_name
          next if name == original

          described("Another name for `#{original}`.", "alias #{prefix}#{name} #{prefix}#{original}")
        end
      end
    end
  end
end
