# frozen_string_literal: true

# Renders the public API from sig/ as one page: reference.rb FILE.html

require "erb"
require_relative "loaded_gem"
require_relative "declared"

module Signatures
  # What reference.html.erb shows.
  class Reference
    include ERB::Util

    Entry = Struct.new(:name, :types, :comment)

    def initialize
      @declared = Declared.new
      @namespaces = LoadedGem.namespaces
    end

    def html = ERB.new(File.read("#{__dir__}/reference.html.erb"), trim_mode: "-").result(binding)

    private

    def entries(name)
      { singleton: ".", instance: "#" }.flat_map do |side, mark|
        @declared.api(name, side).sort.filter_map do |key, method|
          label = key == :initialize ? ".new" : "#{mark}#{key}"
          Entry.new(label, method.method_types, comment_of(method))
        end
      end
    end

    # An alias has the comments of its original after its own.
    def comment_of(method) = method.comments.map(&:string).join(" ")

    def aliases = @declared.env.then { _1.respond_to?(:alias_decls) ? _1.alias_decls : _1.type_alias_decls }

    def types
      aliases.select { |name, _| name.namespace.to_s == "::OpenCL::" }
             .map { |name, entry| Entry.new(name.name, [entry.decl.type], entry.decl.comment.string) }
    end

    def constants(namespace)
      namespace.constants(false).sort.filter_map do |name|
        value = namespace.const_get(name)
        next if @namespaces.key?("#{LoadedGem.name_of(namespace)}::#{name}")

        [name, value.is_a?(Module) ? LoadedGem.name_of(value) : value.inspect.sub(/:0x\h+/, "")]
      end
    end

    def prose(text) = h(text).gsub(/`(.+?)`/, '<code>\1</code>')
    def link(name, text = name) = %(<a href="##{h(name)}">#{h(text)}</a>)

    # With a link for each class and type of the gem.
    def linked(type)
      @anchors ||= @namespaces.keys + types.map { |entry| "OpenCL::#{entry.name}" }
      h(type.to_s).gsub(/::\w+(?:::\w+)*/) do |absolute|
        name = absolute.delete_prefix("::")
        @anchors.include?(name) ? link(name, name.delete_prefix("OpenCL::")) : name.delete_prefix("OpenCL::")
      end
    end
  end
end

File.write(ARGV.fetch(0), Signatures::Reference.new.html)
