# frozen_string_literal: true

require "rbs"

module Signatures
  FOLDER = File.expand_path("../../sig", __dir__)

  # What a set of RBS files declares.
  class Declared
    attr_reader :builder

    def initialize(paths = [FOLDER])
      loader = RBS::EnvironmentLoader.new
      paths.each { |path| loader.add(path: Pathname(path)) }
      @builder = RBS::DefinitionBuilder.new(env: RBS::Environment.from_loader(loader).resolve_type_names)
    end

    def env = builder.env
    def names = env.class_decls.keys.map { |name| name.to_s.delete_prefix("::") }.grep(/\AOpenCL(::|\z)/)
    def declarations(name) = env.class_decls.fetch(type_name(name)).decls.map(&:decl)
    def summary(name) = declarations(name).filter_map { |declaration| declaration.comment&.string }.first

    # `side` is :instance or :singleton.
    def definition(name, side) = builder.public_send(:"build_#{side}", type_name(name))

    # The methods that it declares itself, or takes from an interface.
    def own_methods(name, side)
      definition(name, side).methods.select do |key, method|
        key != :new && [method.implemented_in, *method.alias_of&.implemented_in].include?(type_name(name))
      end
    end

    # The same, without the private ones. `initialize` stands for `new`.
    def api(name, side) = own_methods(name, side).select { |key, method| method.public? || key == :initialize }

    # Types as they are written inside `module OpenCL`.
    def self.brief(type) = type.to_s.gsub(/(?<![\w:])::(OpenCL::|(?!Float\b))/, "")

    private

    def type_name(name) = RBS::Factory.new.type_name("::#{name}")
  end
end
