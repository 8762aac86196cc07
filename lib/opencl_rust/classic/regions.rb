# frozen_string_literal: true

# Pointers into memory that belongs to the driver.
module OpenCL
  # Memory of the driver that Ruby has pointers into. The native side frees it when no command holds it.
  class Region
    # SVM and USM by address. They are freed only by hand, since the device may hold their addresses.
    OPEN = {} # rubocop:disable Style/MutableConstant

    # The open shared region that `pointer` is, or begins.
    def self.behind(pointer)
      raise TypeError, "expected an FFI::Pointer, got #{pointer.class}" unless pointer.is_a?(FFI::Pointer)

      region = pointer.instance_variable_get(:@region) || OPEN[pointer.address]
      return region if region && (region.reason || OPEN[region.address].equal?(region))

      raise Error::INVALID_VALUE, "INVALID_VALUE (-30): the pointer is not an SVM or USM allocation"
    end

    attr_reader :address, :reason

    # Ties `pointer` to the region. The first one is the whole of it.
    def lend(pointer)
      @sliced = true if @whole
      @whole ||= pointer
      @address ||= pointer.address
      self
    end

    def share = OPEN[address] = self

    # Ends the use of the region. A struct may view one of its pointers without asking us, so the first pointer is
    # made NULL; if there are others, the memory stays until the collector has taken them all.
    def close(reason)
      return if @reason

      @reason = reason
      OPEN.delete(address) if OPEN[address].equal?(self)
      alone = !@sliced && !@whole.frozen?
      FFI::Pointer.instance_method(:initialize).bind_call(@whole, FFI::Pointer::NULL.slice(0, 0)) if alone
      _close(alone)
    end

    def check!
      raise Error::INVALID_VALUE, "INVALID_VALUE (-30): the memory behind this pointer has been #{@reason}" if @reason
    end
  end

  # A pointer into a Region. Once that is closed, every access raises.
  module RegionPointer
    # A pointer of the class `kind`.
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
      @region = region.lend(self)
      @context = context
    end

    # Joins the open region that holds `base`, or else takes charge of memory that other code allocated.
    def enter_shared(pointer, context, base, usm:)
      raise TypeError, "expected an OpenCL::Context, got #{context.class}" unless context.is_a?(Context)

      start = FFI::Pointer.new(base || pointer)
      known = [base, pointer].filter_map { _1.instance_variable_get(:@region) }.first || Region::OPEN[start.address]
      known&.check!
      enter(known || Native.adopt_region(context, start.address, usm).lend(start).share, pointer, context)
    end
  end

  # What a map command gives.
  class MappedPointer < FFI::Pointer
    include RegionPointer
  end

  # Pinned host memory, from `Context#create_host_buffer`. The collector frees it, unless `free` has.
  class HostBuffer < FFI::Pointer
    include RegionPointer
    private_class_method :new

    def free = @region.close("freed")
  end

  # Shared virtual memory. It is freed only by hand.
  class SVMPointer < Pointer
    include RegionPointer

    def initialize(address, context, base = nil) # rubocop:disable Lint/MissingSuper
      enter_shared(address, context, base, usm: false)
    end

    def free = @region.close("freed")
  end

  # Intel's unified shared memory. It is freed only by hand.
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
