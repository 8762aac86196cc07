# frozen_string_literal: true

module OpenCL
  module CLI
    # `opencl-rust build FILE.cl`
    class Build
      SUMMARY = "Compile a file, and print the compiler's messages and each kernel's signature"
      OPERANDS = ["FILE.cl"].freeze
      OPTIONS = [["--options TEXT", "Options for the compiler, such as \"-D TILE=16 -cl-std=CL2.0\""],
                 Devices::CHOICE].freeze

      def run(path, options: nil)
        gpu = OpenCL.compute
        program = gpu.load(path, options:).program
        logs = program.build_log.map { |_device, log| gpu.send(:_relocated, log, program.source).strip }
        logs.each { |log| $stderr.write(log, "\n") unless log.empty? }
        $stderr.write(path, " compiles, and has no kernel\n") if program.kernel_names.empty?
        program.kernel_names.each { |name| puts signature(program.create_kernel(name)) }
        true
      end

      private

      def signature(kernel) = "kernel void #{kernel.name}(#{kernel.args.map { |arg| parameter(arg) }.join(", ")})"

      def parameter(arg)
        qualifiers = arg.type_qualifier.names - ["NONE"]
        restrict = qualifiers.delete("RESTRICT")
        type = arg.type_name.sub(/ ?\*\z/, " *")
        name = [restrict&.downcase, arg.name].compact.join(" ")
        [*place(arg), *qualifiers].map(&:downcase).push(type).join(" ") + (type.end_with?("*") ? name : " #{name}")
      rescue Error
        "?" # The driver keeps no argument info.
      end

      # An image or a pipe has an access qualifier, and a pointer an address space.
      def place(arg) = ([arg.access_qualifier.name, arg.address_qualifier.name] - %w[NONE PRIVATE]).first(1)
    end
  end
end
