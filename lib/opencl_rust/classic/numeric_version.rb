# frozen_string_literal: true

module OpenCL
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
