# frozen_string_literal: true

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

    # The class side.
    module Members
      private

      # Names and values, in print order.
      def members = @members || (superclass.is_a?(Members) ? superclass.send(:members) : {})

      # What a driver answered, which may be a value that the class does not list.
      def reported(value) = allocate.tap { |instance| instance.instance_variable_set(:@val, value) }
    end
  end

  # One of a set of named values. Constants are plain Integers; queries return these.
  class Enum
    include Numbered
    extend Numbered::Members

    def self.codes = @codes ||= members.invert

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

    # A value that has no name gives its number, and a failed command's status the name of its error.
    def name = self.class.codes.fetch(@val) { @val.negative? ? Error.name(@val) : @val.to_s }
    def to_s = name
  end

  # A set of named bits.
  class Bitfield
    include Numbered
    extend Numbered::Members

    def initialize(val = 0)
      self.flags = val
    end

    def flags = @val

    def flags=(val)
      @val = Integer.try_convert(val) or raise TypeError, "flags must be an Integer, not #{val.inspect}"
    end

    def include?(flag) = (self & flag) == flag
    def names = self.class.send(:members).filter_map { |name, mask| name if @val & mask == mask }
    def to_s = names.join("|")
    def &(other) = self.class.new(@val & other)
    def |(other) = self.class.new(@val | other)
    def ^(other) = self.class.new(@val ^ other)
  end

  # Two queries once gave their value inside an Array, so that value still answers as one of length 1.
  module Unwrapped
    def first = self
    def last = self
    def [](index) = [self][index]
    def to_a = [self]
  end

  # An Integer that can be Unwrapped.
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

  ChannelOrder.codes.each do |value, name|
    [self, ChannelOrder].each { |owner| owner.define_singleton_method(name) { value } } if name.start_with?("s")
  end

  # A version as OpenCL 3.0 packs it into 32 bits.
  class Version
    include Comparable

    class << self
      def major(packed) = packed >> (MINOR_BITS + PATCH_BITS)
      def minor(packed) = (packed >> PATCH_BITS) & MINOR_MASK
      def patch(packed) = packed & PATCH_MASK
      def from_int(packed) = new(major(packed), minor(packed), patch(packed))

      def make(major, minor = 0, patch = 0)
        ((((major & MAJOR_MASK) << MINOR_BITS) | (minor & MINOR_MASK)) << PATCH_BITS) | (patch & PATCH_MASK)
      end
    end

    attr_reader :major, :minor, :patch

    def initialize(major, minor = 0, patch = 0)
      @major = major
      @minor = minor
      @patch = patch
    end

    def to_int = Version.make(major, minor, patch)
    def to_i = to_int
    def to_s = "#{major}.#{minor}.#{patch}"
    def <=>(other) = other.is_a?(Version) ? [major, minor, patch] <=> [other.major, other.minor, other.patch] : nil
    def eql?(other) = self == other
    def hash = to_int.hash
  end
end
