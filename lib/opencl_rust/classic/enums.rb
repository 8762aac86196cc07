# frozen_string_literal: true

# Enums and bitfields: the behaviour of the classes that the native tables define.
module OpenCL
  # What Enum and Bitfield share: each stands in for an Integer.
  module Numbered
    def to_i = @val
    def to_int = @val
    def coerce(other) = [other, @val]
    def ==(other) = other.respond_to?(:to_int) && @val == (other.is_a?(Numeric) ? other : other.to_int)
    def eql?(other) = other.instance_of?(self.class) && self == other
    def hash = [self.class, @val].hash
    def inspect = "#<#{self.class.name}: #{self}>"

    # The Hash of names and values of an Enum or Bitfield class, in the order in which they are printed.
    def self.members(kind) = kind.instance_variable_get(:@members) || (kind.superclass ? members(kind.superclass) : {})

    # An instance of `kind` for a value that a driver has reported. It is not checked, since the class may not list that
    # value.
    def self.reported(kind, value) = kind.allocate.tap { |instance| instance.instance_variable_set(:@val, value) }
  end

  # One of a set of named values. The constants are plain Integers, and queries return instances of an Enum.
  class Enum
    include Numbered

    def self.codes = @codes ||= Numbered.members(self).invert

    def initialize(val)
      self.val = val
    end

    def val=(val)
      number = val.respond_to?(:to_int) ? val.to_int : val
      unless self.class.codes.key?(number)
        raise Error::INVALID_VALUE, "INVALID_VALUE (-30): #{val.inspect} is not a value of #{self.class}"
      end

      @val = number
    end

    def is?(val) = self == val

    # The value's name. A negative value, the status of a failed command, gives the name of its error, and any other
    # unlisted value gives its number.
    def name = self.class.codes.fetch(@val) { @val.negative? ? Error.name(@val) : @val.to_s }
    def to_s = name
  end

  # A set of named bits.
  class Bitfield
    include Numbered

    def initialize(val = 0)
      self.flags = val
    end

    def flags = @val

    def flags=(val)
      @val = Integer.try_convert(val) or raise TypeError, "flags must be an Integer, not #{val.inspect}"
    end

    def include?(flag) = (self & flag) == flag
    def names = Numbered.members(self.class).filter_map { |name, mask| name if @val & mask == mask }
    def to_s = names.join("|")
    def &(other) = self.class.new(@val & other)
    def |(other) = self.class.new(@val | other)
    def ^(other) = self.class.new(@val ^ other)
  end

  # Lets a value answer like an Array that holds only that value. opencl_ruby_ffi wraps the answers
  # of `Device#max_num_sub_groups` and `#svm_capabilities` in an Array.
  module Unwrapped
    def first = self
    def last = self
    def [](index) = [self][index]
    def to_a = [self]
  end

  # Stands in for an Integer, and also answers like an Array of that Integer.
  class Count < Numeric
    include Unwrapped

    def initialize(number)
      super()
      @number = number
    end

    def integer? = true
    def coerce(other) = [other, @number]

    %i[+ - * / % ** -@ == <=> to_i to_int to_f to_s inspect times hash eql?].each do |name|
      define_method(name) { |*args, &block| @number.public_send(name, *args, &block) }
    end
  end

  Device::SVMCapabilities.include(Unwrapped)
  private_constant :Numbered, :Unwrapped, :Count

  # Names such as `sRGB` cannot be constants, so they are methods.
  ChannelOrder.codes.each do |value, name|
    [self, ChannelOrder].each { |owner| owner.define_singleton_method(name) { value } } if name.start_with?("s")
  end
end
