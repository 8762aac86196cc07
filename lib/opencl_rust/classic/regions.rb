# frozen_string_literal: true

# Pointers into memory that belongs to the driver.
module OpenCL
  # A block of the driver's memory that Ruby has pointers into: a mapping, pinned memory, SVM or USM. Once a region is
  # closed its pointers raise, and the native side frees the memory when no command holds it.
  class Region
    # The open SVM and USM regions, by address. Only the user frees them, never the garbage collector, since the device
    # may hold their addresses.
    OPEN = {} # rubocop:disable Style/MutableConstant

    # The SVM or USM region that `pointer` belongs to, or whose first address it has.
    def self.behind(pointer)
      raise TypeError, "expected an FFI::Pointer, got #{pointer.class}" unless pointer.is_a?(FFI::Pointer)

      region = pointer.instance_variable_get(:@region) || OPEN[pointer.address]
      return region if region && (region.reason || OPEN[region.address].equal?(region))

      raise Error::INVALID_VALUE, "INVALID_VALUE (-30): the pointer is not an SVM or USM allocation"
    end

    # `reason` is nil while the region is open, and then "freed" or "unmapped".
    attr_reader :address, :reason

    # Registers a pointer into the region. The first pointer covers the whole region, and any later pointer is a slice.
    def attach(pointer)
      @sliced = true if @whole
      @whole ||= pointer
      @address ||= pointer.address
      self
    end

    # Lists the region among the open SVM and USM regions.
    def share = OPEN[address] = self

    # Ends the use of the region. An FFI::Struct can view a pointer's memory without calling the pointer's methods, so
    # the only pointer is made NULL before the memory is freed. If there are several pointers, or the pointer is frozen,
    # the memory stays until they have all been garbage collected.
    def close(reason)
      return if @reason

      @reason = reason
      OPEN.delete(address) if OPEN[address].equal?(self)
      can_nullify = !@sliced && !@whole.frozen?
      FFI::Pointer.instance_method(:initialize).bind_call(@whole, FFI::Pointer::NULL.slice(0, 0)) if can_nullify
      _close(can_nullify)
    end

    def check!
      raise Error::INVALID_VALUE, "INVALID_VALUE (-30): the memory behind this pointer has been #{@reason}" if @reason
    end
  end

  # A pointer into a Region. Once the region is closed, every access raises.
  module RegionPointer
    # Makes a pointer of the class `kind` into `region`, with the address and the size of `pointer`.
    def self.of(kind, region, pointer, context = nil) = kind.allocate.tap { _1.send(:enter, region, pointer, context) }

    accessors = FFI::Pointer.public_instance_methods.grep(/\A(get|put|read|write)(_|\z)|\A(clear|order)\z/)
    # def read_int(*args) = @region.check! || super
    module_eval(accessors.map { |name| "def #{name}(*) = @region.check! || super" }.join(";"), __FILE__, __LINE__)

    def slice(offset, size) = @region.check! || RegionPointer.of(self.class, @region, super, @context)
    def +(other) = slice(other, size - other)
    def dup = self + 0
    def clone(**) = dup
    def inspect = "#<#{self.class.name}: #{@region.reason || "0x#{address.to_s(16)} (#{size})"}>"

    private

    def enter(region, pointer, context)
      FFI::Pointer.instance_method(:initialize).bind_call(self, pointer)
      @region = region.attach(self)
      @context = context
    end

    # Initializes an SVM or USM pointer. It joins the open region that holds `base`, or else gets a new region for
    # memory that other code has allocated.
    def enter_shared(pointer, context, base, usm:)
      raise TypeError, "expected an OpenCL::Context, got #{context.class}" unless context.is_a?(Context)

      start = FFI::Pointer.new(base || pointer)
      known = [base, pointer].filter_map { _1.instance_variable_get(:@region) }.first || Region::OPEN[start.address]
      known&.check!
      enter(known || Native.adopt_region(context, start.address, usm).attach(start).share, pointer, context)
    end
  end

  # The pointer that a map command returns.
  class MappedPointer < FFI::Pointer
    include RegionPointer
  end

  # Pinned host memory, from `Context#create_host_buffer`. The collector frees it, unless `free` has.
  class HostBuffer < FFI::Pointer
    include RegionPointer
    private_class_method :new

    def free = @region.close("freed")
  end

  # Shared virtual memory (SVM). Only the user frees it, never the garbage collector.
  class SVMPointer < Pointer
    include RegionPointer

    def initialize(address, context, base = nil) # rubocop:disable Lint/MissingSuper
      enter_shared(address, context, base, usm: false)
    end

    def free = @region.close("freed")
  end

  # Intel's unified shared memory (USM). Only the user frees it, never the garbage collector.
  class USMPointer < Pointer
    include RegionPointer

    def initialize(address, context) # rubocop:disable Lint/MissingSuper
      enter_shared(address, context, nil, usm: true)
    end

    def free = @context.mem_free_intel(self)

    %w[base_ptr device flags size type].each do |query|
      define_method(:"alloc_#{query}_intel") { @context.public_send(:"mem_alloc_#{query}_intel", self) }
    end
  end

  private_constant :Region, :RegionPointer, :MappedPointer
end
