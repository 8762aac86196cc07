# frozen_string_literal: true

# The short way to use a device. The work is native; this file reads the keywords.
module OpenCL
  @computes = {}

  # The Compute of the best device that fits. The same device always gives the same Compute.
  def self.compute(type: nil, name: nil)
    failure = nil
    _candidates(type, name).each do |device|
      return @computes.fetch(device) { Compute.send(:on, device).then { |made| @computes[device] ||= made } }
    rescue Error => e
      failure ||= e
    end
    raise failure
  end

  # One device, through one queue.
  class Compute
    def self.on(device)
      new(OpenCL.create_context(device).create_command_queue(device, properties: CommandQueue::PROFILING_ENABLE))
    end
    private_class_method :on

    attr_reader :device, :context, :queue

    def initialize(queue)
      _adopt(queue)
      NumoOperand.register
      @queue = queue
      @context = queue.context
      @device = queue.device
    end

    def inspect = "#<#{self.class.name}: #{device.name}>"

    def compile(source, defines: nil, options: nil, types: nil) = _kernels(source, nil, types, defines, options)

    def load(path, defines: nil, options: nil, types: nil)
      _kernels(File.binread(path), File.absolute_path(path), types, defines, options)
    end

    def image(bytes = nil, shape:, format: :rgba8) = _image(bytes, shape, format)
    def sampler(address: :clamp_to_edge, filter: :nearest, normalized: false) = _sampler(address, filter, normalized)
    def random(seed: nil) = _random(seed || ::Random.rand(1 << 64), !seed.nil?)

    def map(expression, into: nil, type: nil, **inputs) = _map(expression, inputs, into, type)
    def sum(expression, type: nil, **inputs) = _sum(expression, _without_results(inputs), type)
    def count(expression, **inputs) = _count(expression, _without_results(inputs))

    def profile
      raise ArgumentError, "profile needs a block that does the work" unless block_given?

      profiler = _profiler
      yield
      profiler.report
    ensure
      profiler&.stop
    end

    def scope
      raise ArgumentError, "scope needs a block that does the work" unless block_given?

      begin
        (scope = _scope).open
        yield.tap { |result| scope.release_all_but(_arrays_in(result)) }
      rescue Exception # rubocop:disable Lint/RescueException -- it is raised again
        scope&.release_all_but([])
        raise
      ensure
        # After `break`, `return` or `throw`, any array may be on its way out.
        scope&.keep_all
      end
    end

    # What a scope looks into for the arrays that it returns. Data came with Ruby 3.2.
    CONTAINERS = [Array, Hash, ::Struct, *(::Data if defined?(::Data.define))].freeze
    private_constant :CONTAINERS, :Profiler, :Scope

    private

    def initialize_copy(original) = _adopt(original.queue)

    def _kernels(source, file, types, defines, options)
      layouts = _layouts(types)
      program = _compile(source, file, _declarations(layouts), defines, options)
      Kernels.send(:new, self, program, types && Fields::Parameters.new(program, layouts))
    end

    def _arrays_in(result)
      arrays = []
      seen = {}.compare_by_identity
      waiting = [result]
      until waiting.empty?
        case (value = waiting.pop)
        when DeviceArray then arrays << value
        when StructArray then arrays << value.send(:_bytes)
        when *CONTAINERS
          waiting.concat(_members_of(value)) unless seen.key?(value)
          seen[value] = true
        end
      end
      arrays
    end

    # A class may have a `to_h` of its own, which need not give every member.
    def _members_of(container)
      return container if container.is_a?(Array)

      CONTAINERS.find { container.is_a?(_1) }.instance_method(:to_h).bind_call(container).flatten
    end

    def _without_results(inputs)
      reserved = inputs.slice(:into, :type).keys
      reserved.empty? ? inputs : raise(ArgumentError, "unknown keyword: #{reserved.first.inspect}")
    end

    # The kernels of one source, each as a method.
    class Kernels
      private_class_method :new

      attr_reader :program

      def initialize(compute, program, struct_parameters)
        @compute = compute
        @program = program
        @struct_parameters = struct_parameters
      end

      def names = @names ||= program.kernel_names.map { _1.force_encoding(Encoding::UTF_8).to_sym }.freeze
      def inspect = "#<#{self.class.name}: #{names.join(", ")}>"
      def ==(other) = other.is_a?(Kernels) && program == other.program

      # Reaches any kernel, even one named like a method of Object.
      def [](name)
        return Launcher.send(:new, self, name.to_s.to_sym) if names.include?(name.to_s.to_sym)

        raise KeyError.new("there is no kernel #{name.inspect}; the kernels are #{names}", receiver: self, key: name)
      end

      private

      def method_missing(name, *args, global: nil, local: nil, offset: nil, wait_for: nil) # rubocop:disable Metrics/ParameterLists
        args = @struct_parameters.convert(name, args) if @struct_parameters
        @compute.send(:_launch, program, name, args, global, local, offset, wait_for)
      end

      def respond_to_missing?(name, _private) = names.include?(name)
    end

    # One kernel.
    class Launcher
      private_class_method :new

      def initialize(kernels, name)
        @kernels = kernels
        @name = name
      end

      def call(*args, global:, local: nil, offset: nil, wait_for: nil)
        @kernels.__send__(:method_missing, @name, *args, global:, local:, offset:, wait_for:)
      end

      def inspect = "#<#{self.class.name}: #{@name}>"
    end

    # A stream of random numbers, from `Compute#random`.
    class Random
      private_class_method :new

      def inspect = "#<#{self.class.name}: seed #{seed}>"

      # Keys of 64 bits are hardly ever equal, so every order is as likely as another.
      def permutation(count)
        raise TypeError, "the count must be an Integer, not #{count.inspect}" unless count.is_a?(Integer)

        integers(0...(1 << 64), count).sort_index
      end

      private

      def initialize_copy(original) = _copy(original)
    end

    # Where the device's time went, from `Compute#profile`.
    class Report
      private_class_method :new

      def inspect = to_s

      # Writes the Chrome trace format, which Perfetto opens.
      def save(path)
        require "json"
        events = _spans.map do |name, start, length, bytes|
          { name:, cat: bytes ? "transfer" : "kernel", ph: "X", ts: start, dur: length, pid: 0, tid: 0,
            args: { bytes: }.compact }
        end
        File.write(path, JSON.generate({ traceEvents: events, displayTimeUnit: "ms" }))
        self
      end
    end
  end
end
