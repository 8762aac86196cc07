# frozen_string_literal: true

require "json"

# Fails a run in which some public method under OpenCL was never called. An alias counts as a method of its own;
# a method that several classes include counts once.
#
# Processes that share a run each leave a report in METHOD_COVERAGE_REPORTS, a folder, for `verify_reports`.
module MethodCoverage
  class << self
    def start
      owners = namespaces(OpenCL).sort_by(&:to_s).flat_map { |namespace| [namespace, namespace.singleton_class] }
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

    def finish
      labels = @methods.map { |pair| label(*pair) }
      folder = ENV.fetch("METHOD_COVERAGE_REPORTS") { return verify(labels, @called) }
      File.write(File.join(folder, "#{Process.pid}.json"), JSON.generate(labels:, called: @called))
    end

    def verify_reports(folder)
      reports = Dir[File.join(folder, "*.json")].map { |path| JSON.parse(File.read(path)) }
      lists = reports.map { |report| report["labels"] }.uniq
      raise "The processes must list the same methods, and gave #{lists.size} lists" unless lists.one?

      verify(lists.first, reports.flat_map { |report| report["called"] })
    end

    private

    def verify(labels, called)
      missed = labels.values_at(*(labels.each_index.to_a - called))
      raise "#{missed.size} public methods were never called:\n#{missed.sort.join("\n")}" if missed.any?

      puts "\nAll #{labels.size} public methods were called."
    end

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
           .sort
           .map { |name| [ours.find { |ancestor| ancestor.method_defined?(name, false) }, name] }
    end

    def note(call)
      indexes = @uncalled[call.callee_id] or return
      @called.concat(hits = indexes.select { |index| @methods[index].first === call.self }) # rubocop:disable Style/CaseEquality
      @uncalled.delete(call.callee_id) if indexes.replace(indexes - hits).empty?
    end

    # An anonymous module's address is left out, since it differs from process to process.
    def label(owner, name)
      text = owner.singleton_class? ? "#{owner.to_s[8..-2]}.#{name}" : "#{owner}##{name}"
      text.gsub(/:0x\h+/, "")
    end
  end
end
