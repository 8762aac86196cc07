# frozen_string_literal: true

module OpenCL
  # An FFI::Pointer that knows the `cl_` types.
  class Pointer < FFI::Pointer
    def initialize(*args)
      args.size == 2 ? super(OpenCL.find_type(args.first), args.last) : super
    end
  end

  # An FFI::MemoryPointer that knows the `cl_` types.
  class MemoryPointer < FFI::MemoryPointer
    def initialize(size, count = 1, clear = true) # rubocop:disable Style/OptionalBooleanParameter
      super(size.is_a?(Symbol) ? OpenCL.find_type(size) : size, count, clear)
    end
  end

  # An FFI::Function that knows the `cl_` types.
  class Function < FFI::Function
    def initialize(result, params, *rest, &)
      super(OpenCL.find_type(result), params.map { |type| OpenCL.find_type(type) }, *rest, &)
    end
  end
end
