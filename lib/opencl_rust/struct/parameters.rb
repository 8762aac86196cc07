# frozen_string_literal: true

module OpenCL
  module Fields
    # Packs and checks the kernel arguments whose parameters are structs from `Compute#struct`, or pointers to them.
    class Parameters
      # An array of these element types is accepted for a pointer to any struct.
      BYTES = %i[char uchar].freeze

      # One such parameter: its index, its name in an error, the Layout of its struct, and whether it is a pointer.
      Parameter = ::Struct.new(:index, :place, :layout, :is_pointer)

      def initialize(program, layouts)
        @program = program
        @layouts = layouts.to_h { [_1.name.to_s, _1] }
        @by_kernel = {}
      end

      def convert(kernel, arguments)
        parameters_of(kernel).each_with_object(arguments.dup) do |parameter, converted|
          next if parameter.index >= arguments.size

          given = arguments[parameter.index]
          parameter.is_pointer ? check_array(parameter, given) : converted[parameter.index] = value(parameter, given)
        end
      end

      private

      # The struct parameters of a kernel. An unknown kernel has none, and is left for the launch to report.
      def parameters_of(kernel)
        @by_kernel[kernel] ||= @program.kernel_names.map(&:b).include?(kernel.to_s.b) ? read_parameters(kernel) : []
      end

      def read_parameters(kernel)
        @program.create_kernel(kernel.to_s).args.each_with_index.filter_map do |arg, index|
          layout = @layouts.values_at(*arg.type_name.scan(/\w+/)).compact.first or next
          place = "kernel #{kernel}, argument #{index} (#{arg.type_name} #{arg.name})"
          Parameter.new(index, place, layout, arg.type_name.include?("*"))
        end
      end

      def value(parameter, given)
        return given if given.is_a?(String) || given.is_a?(FFI::Struct) || given.is_a?(FFI::Pointer)

        parameter.layout.pack(given)
      rescue ArgumentError, RangeError, TypeError => e
        raise e.class, "#{parameter.place}: #{e.message}"
      end

      def check_array(parameter, given)
        fits = case given
               when StructArray then DeviceStruct.layout_of(given.type).to_c == parameter.layout.to_c
               when DeviceArray then BYTES.include?(given.type)
               else true
               end
        return if fits

        raise TypeError, "#{parameter.place} takes an array of #{parameter.layout.name}, or of bytes, not of " \
                         "#{"another " if given.type.to_s == parameter.layout.name.to_s}#{given.type.inspect}"
      end
    end
  end
end
