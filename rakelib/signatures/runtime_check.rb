# frozen_string_literal: true

# For `rspec --require`: holds each call of the public API to its signature, with RBS's type checker.

require_relative "loaded_gem"
require_relative "declared"
require "rbs/test"

module Signatures
  # RBS's own hooks miss native classes, and reject the wrong arguments that specs pass on purpose. These wrappers
  # check only the calls that return.
  module RuntimeCheck
    class << self
      attr_reader :seen

      def install(declared)
        @seen = {}
        LoadedGem.namespaces.each do |name, namespace|
          { instance: namespace, singleton: namespace.singleton_class }.each do |side, owner|
            tester = RBS::Test::Tester::MethodCallTester.new(
              namespace, declared.builder, declared.definition(name, side),
              kind: side, sample_size: 10, unchecked_classes: []
            )
            owner.prepend(wrappers(declared.api(name, side).keys, tester))
          end
        end
      end

      def check(tester, name, arguments, value, block_calls)
        @seen[[tester, name]] = true
        trace = RBS::Test::CallTrace.new(method_name: name, method_call: returned(given(arguments), value),
                                         block_calls: block_calls.to_a, block_given: !block_calls.nil?)
        tester.call(nil, trace)
      end

      # The block, noting each call of it in `calls`.
      def watched(block, calls) = proc { |*arguments| block.call(*arguments).tap { calls << returned(arguments, _1) } }

      private

      # In the classic API an option that is false counts as left out, which the signatures do not spell out.
      # A pointer's own `==` raises on false.
      def given(arguments) = arguments.map { _1.is_a?(Hash) ? _1.reject { |_key, set| false.equal?(set) } : _1 }

      def returned(arguments, value) = RBS::Test::ArgumentsReturn.return(arguments:, value:)

      def wrappers(names, tester)
        Module.new do
          names.each do |name|
            define_method(name) do |*arguments, &block|
              calls = [] if block
              value = super(*arguments, &(block && RuntimeCheck.watched(block, calls)))
              RuntimeCheck.check(tester, name, arguments, value, calls)
              value
            end
            ruby2_keywords name
          end
        end
      end
    end
  end
end

# With RBS's tables on the heap, an example under GC.stress would take minutes.
GC.singleton_class.prepend(Module.new { def stress=(_setting); end })

Signatures::RuntimeCheck.install(Signatures::Declared.new)
RSpec.configure do |config|
  config.after(:suite) { puts "\nThis process held #{Signatures::RuntimeCheck.seen.size} methods to their types" }
end
