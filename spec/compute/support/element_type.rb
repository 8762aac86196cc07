# frozen_string_literal: true

# One of an array's types, as plain Ruby sees it.
class ElementType
  attr_reader :name, :numo

  def initialize(name, directive, numo)
    @name = name
    @directive = "#{directive}*"
    @numo = numo
  end

  ALL = {
    char: %w[c Int8], uchar: %w[C UInt8], short: %w[s Int16], ushort: %w[S UInt16], int: %w[l Int32],
    uint: %w[L UInt32], long: %w[q Int64], ulong: %w[Q UInt64], float: %w[f SFloat], double: %w[d DFloat]
  }.to_h { |name, row| [name, new(name, *row)] }.freeze

  MASK = new(:bool, "C", "Bit")

  def self.[](name) = name == :bool ? MASK : ALL.fetch(name)

  def to_s = name.to_s
  def bytes = pack([0]).bytesize
  def bits = bytes * 8
  def float? = %i[float double].include?(name)
  def signed? = !name.start_with?("u")
  def epsilon = name == :float ? 2.0**-23 : Float::EPSILON
  def tiny = name == :float ? 2.0**-126 : Float::MIN

  def max
    return (1 << (signed? ? bits - 1 : bits)) - 1 unless float?

    name == :float ? (2 - epsilon) * (2.0**127) : Float::MAX
  end

  def min
    return -max if float?

    signed? ? -max - 1 : 0
  end

  # The type of its sums.
  def total
    return self if float?

    ElementType[signed? ? :long : :ulong]
  end

  def pack(values) = values.pack(@directive)
  def unpack(bytes) = bytes.unpack(@directive)

  # Integers wrap, and floats round.
  def cast(values) = unpack(pack(values))

  def extremes
    return [Float::NAN, -Float::NAN, Float::INFINITY, -Float::INFINITY, 0.0, -0.0, 1.0, -1.0, min, max] if float?

    cast([min, min + 1, -1, 0, 1, 2, max - 1, max])
  end

  # A `:tame` value is finite and of moderate size, and any integer is. One `:wild` value in eight is extreme. `:few`
  # values are small whole numbers, which repeat and which add up exactly.
  def draw(kind, random)
    return random.rand(signed? ? -4..4 : 0..8) if kind == :few
    return (@extremes ||= extremes).sample(random:) if kind == :wild && random.rand(8).zero?

    float? ? random.rand(-1.0..1.0) * (10**random.rand(4)) : random.rand(2 << random.rand(64)) * [1, -1].sample(random:)
  end
end
