# frozen_string_literal: true

module OpenCL
  class Compute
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
        return Launcher.send(:new, method(:method_missing), name.to_s.to_sym) if names.include?(name.to_s.to_sym)

        raise KeyError.new("there is no kernel #{name.inspect}; the kernels are #{names}", receiver: self, key: name)
      end

      private

      def method_missing(name, *args, global: nil, local: nil, offset: nil, wait_for: nil) # rubocop:disable Metrics/ParameterLists
        args = @struct_parameters.convert(name, args) if @struct_parameters
        Native.launch(@compute, program, name, args, global, local, offset, wait_for)
      end

      def respond_to_missing?(name, _private) = names.include?(name)
    end

    # One kernel.
    class Launcher
      private_class_method :new

      def initialize(launch, name)
        @launch = launch
        @name = name
      end

      def call(*args, global:, local: nil, offset: nil, wait_for: nil)
        @launch.call(@name, *args, global:, local:, offset:, wait_for:)
      end

      def inspect = "#<#{self.class.name}: #{@name}>"
    end
  end
end
