# frozen_string_literal: true

# Fails a run in which some public method under OpenCL was never called. An alias counts as a method of its own;
# a method that several classes include counts once.
module MethodCoverage
  class << self
    def start
      owners = namespaces(OpenCL).flat_map { |namespace| [namespace, namespace.singleton_class] }
      @methods = owners.flat_map { |owner| definitions(owner) }.uniq
      @uncalled = @methods.each_index.group_by { |index| @methods[index].last }
      @called = []
      @trace = TracePoint.new(:call, :c_call) { |call| note(call) if @uncalled.key?(call.callee_id) }.tap(&:enable)
    end

    # Tracing allocates objects of its own, so a spec that counts them does it in here.
    def paused(&) = @trace ? @trace.disable(&) : yield

    # The indexes of the methods called so far, for a forked process to hand to `credit`.
    attr_reader :called

    def credit(indexes) = @called.concat(indexes).uniq!

    def verify
      missed = @methods.values_at(*(@methods.each_index.to_a - @called)).map { |pair| label(*pair) }
      raise "#{missed.size} public methods were never called:\n#{missed.sort.join("\n")}" if missed.any?

      puts "\nAll #{@methods.size} public methods were called."
    end

    private

    def namespaces(parent, found = [parent])
      parent.constants(false).map { |name| parent.const_get(name) }.grep(Module).each do |child|
        next if found.include?(child) || !Module.instance_method(:to_s).bind_call(child).start_with?("OpenCL::")

        namespaces(child, found << child)
      end
      found
    end

    # `[module, name]` for each public method of `owner` that the gem defines, in anonymous and private modules too.
    def definitions(owner)
      inherited = owner.is_a?(Class) ? owner.superclass.ancestors : []
      ours = (owner.ancestors - inherited).reject { |ancestor| ancestor.to_s.match?(/\A(FFI|Comparable|Enumerable)/) }
      names = ours.flat_map { |ancestor| ancestor.public_instance_methods(false) } - [:method_missing]
      names.select { |name| owner.public_method_defined?(name) }
           .map { |name| [ours.find { |ancestor| ancestor.method_defined?(name, false) }, name] }
    end

    def note(call)
      indexes = @uncalled[call.callee_id] or return
      @called.concat(hits = indexes.select { |index| @methods[index].first === call.self }) # rubocop:disable Style/CaseEquality
      @uncalled.delete(call.callee_id) if indexes.replace(indexes - hits).empty?
    end

    def label(owner, name) = owner.singleton_class? ? "#{owner.to_s[8..-2]}.#{name}" : "#{owner}##{name}"
  end
end
