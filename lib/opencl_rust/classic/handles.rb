# frozen_string_literal: true

# The classes that wrap a driver object.
module OpenCL
  # What the classes that wrap a `cl_*` handle share.
  module Handle
    # A pointer whose address is the `cl_*` handle. It keeps the object that wraps the handle alive.
    class Pointer < FFI::Pointer
      def initialize(address, handle)
        super(address)
        @opencl_handle = handle
      end

      # Releases the wrapper's reference now.
      def free = @opencl_handle.send(:_release)
    end

    # Makes a handle class an argument and return type for ffi functions.
    module Conversion
      include FFI::DataConverter

      def native_type(*) = FFI::Type::POINTER
      def size = FFI::Pointer.size
      def alignment = size
      def ptr(*) = self
      def by_ref(*) = self
      def from_native(pointer, _context) = pointer.null? ? nil : new(pointer)

      def to_native(value, _context)
        return value.to_ptr if value.is_a?(self)
        return value || FFI::Pointer::NULL if value.nil? || value.is_a?(FFI::Pointer)

        raise TypeError, "expected an #{self}, got an instance of #{value.class}"
      end
    end

    def self.included(owner) = owner.extend(Conversion, Options::Operations)

    # Wraps a foreign handle. With `retain` false, it takes over the caller's reference.
    def initialize(pointer, retain = true) # rubocop:disable Style/OptionalBooleanParameter
      _adopt(_address_in(pointer), retain || pointer.is_a?(Pointer))
    end

    def to_ptr = Pointer.new(_expose, self)
    def pointer = to_ptr
    def inspect = "#<#{self.class.name}: #{_released? ? "released" : _summary}>"

    private

    def initialize_copy(original) = _copy(original)

    # The address in `pointer`. A pointer from `to_ptr` knows its wrapper, which is checked to be of the right class and
    # not released.
    def _address_in(pointer)
      unless pointer.is_a?(FFI::Pointer)
        raise TypeError, "#{self.class}.new takes an FFI::Pointer, not #{pointer.class}"
      end
      return pointer.address unless (owner = pointer.instance_variable_get(:@opencl_handle))

      self.class.ancestors.grep(Conversion).last.to_native(owner, nil).address
    end
  end

  # What the classes for objects of extensions add to Handle. They need a context, through which the extension's
  # functions are found.
  module ExtensionHandle
    def initialize(pointer, context, retain = true) # rubocop:disable Style/OptionalBooleanParameter
      _adopt(_address_in(pointer), context, retain || pointer.is_a?(Handle::Pointer))
    end

    def platform = _context.platform

    private

    def initialize_copy(original) = _adopt(original.to_ptr.address, original.send(:_context), true)
    def _summary = "0x#{_expose.to_s(16)}"
  end

  # An OpenGL sync object, which OpenGL owns.
  class GLsync
    extend Handle::Conversion

    attr_reader :to_ptr
    alias pointer to_ptr

    def initialize(pointer, _retain = nil)
      @to_ptr = FFI::Pointer.new(pointer)
    end
  end

  [Platform, Device, Context, CommandQueue, Mem, Sampler, Program, Kernel, Event].each { _1.include(Handle) }
  [AcceleratorINTEL, SemaphoreKHR].each { _1.include(ExtensionHandle, Handle) }
  private_constant :Handle, :ExtensionHandle, :Reference

  # An Intel accelerator, such as the motion estimator.
  class AcceleratorINTEL
    def descriptor_intel = _descriptor_intel.then { |bytes| MemoryPointer.new(bytes.bytesize).put_bytes(0, bytes) }
  end
end
