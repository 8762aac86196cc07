# frozen_string_literal: true

module OpenCL
  # Building a user's kernels, and launching them.
  class Compute
    def compile(source, defines: nil, options: nil, types: nil) = kernels_of(source, nil, types, defines, options)

    def load(path, defines: nil, options: nil, types: nil)
      kernels_of(File.binread(path), File.absolute_path(path), types, defines, options)
    end

    private

    def kernels_of(source, file, types, defines, options)
      layouts = Fields::Builder.layouts(types)
      program = Native.compile(self, source, file, Fields::Builder.declarations(layouts), defines, options)
      Kernels.send(:new, self, program, types && Fields::Parameters.new(program, layouts))
    rescue Error::BUILD_PROGRAM_FAILURE => e
      raise e.exception(with_lines(e.message, source, file)), cause: nil
    end

    # The compiler's `log`, with the offending line of `source` and its location after each message that names a line.
    def with_lines(log, source, file)
      ruby_files = caller_locations.filter_map(&:absolute_path).uniq.reject { _1.start_with?(File.dirname(__dir__)) }
      lines = SourceLines.new(source: source.to_s.b, options: "", folder: Dir.pwd, ruby_files:, path: file)
      log.b.gsub(/^.*?#{Regexp.escape((file || "source").b)}:(\d+):\d+:.*$/n) do |message|
        [message, *lines.of_main(Regexp.last_match(1).to_i).map { "  #{_1}".b }].join("\n")
      end.force_encoding(log.encoding).scrub
    end

    # The kernels of one source, each of which is launched by a method of its name.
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

      def warnings
        program.build_log.map { |_device, log| Native.relocate_log(@compute, log, program.source) }.join.strip
      end

      # A Launcher for any kernel, even if it has the name of a method of Object.
      def [](name)
        symbol = name.to_s.to_sym
        return Launcher.send(:new, method(:method_missing), symbol, program, @compute.device) if names.include?(symbol)

        raise KeyError.new("there is no kernel #{name.inspect}; the kernels are #{names}", receiver: self, key: name)
      end

      private

      def method_missing(name, *args, global: nil, local: nil, offset: nil, wait_for: nil) # rubocop:disable Metrics/ParameterLists
        args = @struct_parameters.convert(name, args) if @struct_parameters
        Native.launch(@compute, program, name, args, global, local, offset, wait_for)
      end

      def respond_to_missing?(name, _private) = names.include?(name)
    end

    # One kernel, from `Kernels#[]`: `call` launches it, and the other methods query it.
    class Launcher
      private_class_method :new

      def initialize(launch, name, program, device)
        @launch = launch
        @name = name
        @program = program
        @device = device
      end

      %i[
        work_group_size preferred_work_group_size_multiple compile_work_group_size local_mem_size private_mem_size
      ].each do |query|
        define_method(query) { @program.create_kernel(@name.to_s).public_send(query, @device) }
      end

      def call(*args, global:, local: nil, offset: nil, wait_for: nil)
        @launch.call(@name, *args, global:, local:, offset:, wait_for:)
      end

      def inspect = "#<#{self.class.name}: #{@name}>"
    end
  end
end
