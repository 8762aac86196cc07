# frozen_string_literal: true

module OpenCL
  module CLI
    # `opencl-rust build FILE.cl`: compiles a file, and prints the compiler's messages and each kernel's signature.
    class Build
      SUMMARY = "Compile a file, and print the compiler's messages and each kernel's signature"
      OPERANDS = ["FILE.cl"].freeze
      OPTIONS = [["--options TEXT", "Options for the compiler, such as \"-D TILE=16 -cl-std=CL2.0\""],
                 Devices::CHOICE].freeze

      def run(path, options: nil)
        kernels = OpenCL.compute.load(path, options:)
        program = kernels.program
        $stderr.write(kernels.warnings, "\n") unless kernels.warnings.empty?
        $stderr.write(path, " compiles, and has no kernel\n") if program.kernel_names.empty?
        program.kernel_names.each { |name| puts signature(program.create_kernel(name)) }
        true
      end

      private

      def signature(kernel) = "kernel void #{kernel.name}(#{kernel.args.map { |arg| parameter(arg) }.join(", ")})"

      def parameter(arg)
        # Drivers report a pointer to arrays as, for example, `const __global float[2]*`.
        type, rows = arg.type_name.match(/\A([^\[(*]*)[^\[]*(\[.*\])?/).captures
        words = type.split
        qualifiers = (arg.type_qualifier.names.map(&:downcase) | words) & %w[const volatile pipe]
        words -= %w[const volatile __global __constant __local]
        [*access_or_space(arg).map(&:downcase), *qualifiers, *words, declarator(arg, rows)].join(" ")
      rescue Error
        "?" # The driver keeps no argument info.
      end

      def declarator(arg, rows)
        return arg.name unless arg.type_name.include?("*")

        pointer = "#{"*" * arg.type_name.count("*")}#{"restrict " if arg.type_qualifier.names.include?("RESTRICT")}"
        rows ? "(#{pointer}#{arg.name})#{rows}" : "#{pointer}#{arg.name}"
      end

      # The access qualifier of an image or a pipe, or the address space of a pointer, in a list that may be empty.
      def access_or_space(arg) = ([arg.access_qualifier.name, arg.address_qualifier.name] - %w[NONE PRIVATE]).first(1)
    end
  end
end
