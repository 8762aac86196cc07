# frozen_string_literal: true

# `OpenCL.compute` and Compute, the high-level way to use a device. The work is native, and this file reads the
# keywords.
module OpenCL
  @computes = {}

  # The Compute of the best device that fits `type` and `name`. The same device always gives the same Compute. A device
  # that fails to start is skipped, and the first failure is raised if all do.
  def self.compute(type: nil, name: nil)
    failure = nil
    Native.device_candidates(type, name).each do |device|
      return @computes[device] if @computes.key?(device)

      queue = create_context(device).create_command_queue(device, properties: CommandQueue::PROFILING_ENABLE)
      made = Compute.new(queue)
      return @computes[device] ||= made
    rescue Error => e
      failure ||= e
    end
    raise failure
  end

  # One device with one command queue. It creates arrays, and builds and launches the user's kernels.
  class Compute
    attr_reader :device, :context, :queue

    def initialize(queue)
      _adopt(queue)
      @queue = queue
      @context = queue.context
      @device = queue.device
    end

    def inspect = "#<#{self.class.name}: #{device.name}>"

    def array(data, element = nil, *rest)
      layout = DeviceStruct.layout_of(element || (data.type if data.is_a?(StructArray)))
      return Fields::Builder.array(self, data, layout) if layout
      return Arrays::VipsImages.to_array(self, data, element) if Arrays::VipsImages.image?(data)
      return stack(data.map { array(_1, element, *rest) }) if Arrays::Enumeration.rows?(data)

      Native.array(self, data, element, *rest)
    end

    def zeros(*arguments)
      layout = DeviceStruct.layout_of(arguments.last) if arguments.size > 1
      layout ? layout.view(zeros(*arguments[0...-1], layout.size, :uchar)) : Native.zeros(self, *arguments)
    end

    def zeros_like(array, element = nil) = on_device(array).then { zeros(_1.shape, element || _1.type) }
    def ones_like(array, element = nil) = on_device(array).then { ones(_1.shape, element || _1.type) }
    def where(mask, chosen, other) = Native.choose(on_device(mask), chosen, other)
    def concatenate(arrays, axis: 0) = Arrays::Shapes.concatenate(self, arrays, axis)
    def stack(arrays, axis: 0) = Arrays::Shapes.stack(self, arrays, axis)
    def hstack(arrays) = Arrays::Shapes.hstack(self, arrays)
    def vstack(arrays) = Arrays::Shapes.vstack(self, arrays)
    def sparse(rows, columns, values, shape:) = SparseMatrix.new(self, rows, columns, values, shape)

    def load_array(source, type: nil) = Files.read(source) { |reader| Native.load_array(self, reader, type) }
    def load_arrays(path, type: nil, only: nil) = Arrays::Archives.load(self, path, type, only)
    def save_arrays(path, arrays) = arrays.tap { Arrays::Archives.save(self, path, arrays) }

    # Defines a struct type. Its declaration is compiled once, which checks that the device's compiler lays it out as
    # Ruby does.
    def struct(name, hash = {}, **keywords)
      layout = Fields::Layout.new(name, { **hash, **keywords })
      declarations = Fields::Builder.declarations(Fields::Builder.layouts([layout.type]))
      (@structs ||= {}).fetch(declarations) do
        Native.compile(self, "kernel void opencl_rust_struct(void) {}", nil, declarations, nil, nil)
        @structs[declarations] ||= layout.type
      end
    end

    def local(element, count)
      layout = DeviceStruct.layout_of(element)
      layout ? Native.local_memory(self, :uchar, [count, layout.size]) : Native.local_memory(self, element, count)
    end

    def image(bytes = nil, shape:, format: :rgba8) = Native.image(self, bytes, shape, format)

    def sampler(address: :clamp_to_edge, filter: :nearest,
                normalized: false)
      Native.sampler(self, address, filter, normalized)
    end

    def random(seed: nil) = Native.random(self, seed || ::Random.rand(1 << 64))

    def map(expression, into: nil, type: nil, **inputs) = Native.map(self, expression, inputs, into, type)
    def sum(expression, type: nil, **inputs) = Native.sum(self, expression, inputs_only(inputs), type)
    def count(expression, **inputs) = Native.count(self, expression, inputs_only(inputs))

    def reduce(operator, array, identity:, axis: nil, keepdims: false, preamble: nil) # rubocop:disable Metrics/ParameterLists
      Native.reduce_by(operator, Native.as_device_arrays(self, [array]).first, identity, preamble, axis, keepdims)
    end

    def scan(operator, array, identity:, axis: nil, preamble: nil)
      Native.scan_by(operator, Native.as_device_arrays(self, [array]).first, identity, preamble, axis)
    end

    def profile
      raise ArgumentError, "profile needs a block that does the work" unless block_given?

      profiler = Native.profiler(self)
      yield
      profiler.report
    ensure
      profiler&.stop
    end

    # Runs the block, and then releases the arrays that it has made, except those in its result. Only the first call of
    # a `close_by_*` method has any effect.
    def scope
      raise ArgumentError, "scope needs a block that does the work" unless block_given?

      begin
        (scope = Native.scope(self)).open
        result = yield
        Arrays::Escaping.keep(scope, result)
        scope.close_by_return
        result
      rescue Exception # rubocop:disable Lint/RescueException -- it is raised again
        scope&.close_by_exception
        raise
      ensure
        scope&.close_by_jump
      end
    end

    private_constant :Profiler, :Scope

    private

    def initialize_copy(original) = _adopt(original.queue)
    def on_device(array) = Native.as_device_array(self, array)

    # NumPy's functions are methods of the array here, so a call such as `gpu.sqrt(x)` raises with a hint.
    def method_missing(name, *arguments)
      hint = Advice.for_function(name, arguments)
      hint ? Advice.refuse(self, name, hint) : super
    end

    def respond_to_missing?(_name, _private) = false

    # Refuses the keywords that choose the result of `map`, which would otherwise be taken as inputs of a reduction.
    def inputs_only(inputs)
      reserved = inputs.slice(:into, :type).keys
      reserved.empty? ? inputs : raise(ArgumentError, "unknown keyword: #{reserved.first.inspect}")
    end

    # A stream of random numbers, from `Compute#random`.
    class Random
      private_class_method :new

      def inspect = "#<#{self.class.name}: seed #{seed}>"

      def choice(count, shape, weights: nil) = Arrays::Options.choice(self, count, shape, weights)
      def exponential(shape, type = :float) = -(-uniform(shape, type)).log1p
      def gamma(k, shape, type = :float) = Native.gamma(self, k, shape, type)

      private

      def initialize_copy(original) = _copy(original)
    end

    # Where the device's time went, from `Compute#profile`.
    class Report
      private_class_method :new

      def inspect = to_s

      # Writes the commands in the Chrome trace format, which Perfetto opens.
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
