# frozen_string_literal: true

require_relative "../../spec/support/method_coverage"

module Signatures
  # The gem as Ruby sees it. This must load it, to see the tables that it does not keep.
  module LoadedGem
    LIB = File.expand_path("../../lib", __dir__)

    class << self
      # The option names of each `operation`, by owner and name.
      attr_reader :options

      # The table of module_functions.rb.
      attr_reader :forms

      def load
        @options = {}
        $LOAD_PATH.unshift(LIB)
        TracePoint.new(:call, :end) { |event| note(event) }.enable { require "opencl_rust" }
      end

      # The public classes and modules, by name.
      def namespaces = MethodCoverage.send(:namespaces, OpenCL).to_h { |found| [name_of(found), found] }.sort.to_h

      # Every class and module that lib/ defines, the private ones and the command's too.
      def everything
        %w[cli cli/doctor/array_probe].each { require "opencl_rust/#{_1}" }
        named = ObjectSpace.each_object(Module).reject(&:singleton_class?).to_h { |found| [name_of(found), found] }
        named.select { |name, _| name&.match?(/\AOpenCL(::|\z)/) }.sort.to_h
      end

      def public_methods_of(owner) = MethodCoverage.send(:definitions, owner).map(&:last).uniq

      # An error class answers `name` with the name of its code.
      def name_of(namespace) = Module.instance_method(:name).bind_call(namespace)

      private

      def note(event)
        local = ->(name) { event.binding.local_variable_get(name) }
        if event.event == :end
          @forms = local[:forms] if event.path.end_with?("classic/module_functions.rb")
        elsif event.method_id == :operation
          @options[[event.self, local[:name]]] = local[:options].flatten
        end
      end
    end

    load
  end
end
