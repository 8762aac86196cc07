# frozen_string_literal: true

# Fails unless sig/ and the loaded gem have the same classes, public methods and options, and the API has its comments.

require_relative "loaded_gem"
require_relative "declared"

module Signatures
  # The differences between sig/ and the gem.
  class Comparison
    SIDES = { instance: ["#", :itself], singleton: [".", :singleton_class] }.freeze

    def initialize
      @declared = Declared.new
      @public = LoadedGem.namespaces
      @defined = LoadedGem.everything
    end

    def faults
      names = @declared.names
      differences("", @defined.keys, names) + (@defined.keys & names).product(SIDES.keys).flat_map do |name, side|
        mark, owner = SIDES[side].then { |sign, reach| [name + sign, @defined[name].public_send(reach)] }
        methods = @declared.api(name, side)
        [*differences(mark, defined_by(owner, name, methods), methods.keys - [:initialize]),
         *options(mark, owner, methods), *(uncommented(mark, methods) if @public.key?(name))]
      end
    end

    private

    def differences(mark, defined, declared)
      (defined - declared).map { "#{mark}#{_1} has no signature" } +
        (declared - defined).map { "#{mark}#{_1} has a signature, and is not defined" }
    end

    # What only stands in for a method of ffi or of Struct needs no signature of its own.
    def defined_by(owner, name, declared)
      own = @public.key?(name) ? LoadedGem.public_methods_of(owner) : owner.public_instance_methods(false)
      foreign = (owner.is_a?(Class) ? owner : FFI::Pointer).ancestors.select { _1.name&.start_with?("FFI::") }
      own -= foreign.flat_map { |ancestor| ancestor.public_instance_methods(false) } + struct_plumbing(owner)
      own | declared.keys.select { |method| owner.public_method_defined?(method) }
    end

    def struct_plumbing(owner) = owner <= Struct.singleton_class ? %i[new \[\] members inspect keyword_init?] : []

    def options(mark, owner, methods)
      methods.flat_map do |name, method|
        known = LoadedGem.options[[owner, name]] or next []
        differences("#{mark}#{name}: the option ", known, method.method_types.first.type.optional_keywords.keys)
      end
    end

    def uncommented(mark, methods)
      methods.filter_map { |name, method| "#{mark}#{name} has no comment" if method.comments.empty? }
    end
  end
end

faults = Signatures::Comparison.new.faults
abort faults.join("\n") if faults.any?
puts "sig/ and the gem list the same classes, methods and options"
