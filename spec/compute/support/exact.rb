# frozen_string_literal: true

require_relative "setup"

# What the specs of exact answers share. The model is Integer and Rational. Of a type it knows only which numbers that
# holds, and it learns the type of a result from the result.
module ExactSpecs
  # The numbers of a float type: so many binary digits, below two to the power `top`.
  Floats = Struct.new(:digits, :top) do
    def epsilon = 2r**(1 - digits)
    def max = (2 - epsilon) * (2**(top - 1))
    def tiny = 2r**(2 - top)
    def min = -max
  end

  RANGES = {
    bool: 0..1, **ComputeSpecs::INTEGERS.to_h { [_1, ElementType[_1].min..ElementType[_1].max] },
    half: Floats.new(11, 16), float: Floats.new(24, 128), double: Floats.new(53, 1024)
  }.freeze

  COMPLEX_PARTS = { complex: :float, double_complex: :double }.freeze

  # The first is quick. Each has a signed type beside an unsigned one, a mask, or integers that floats cannot hold.
  USUAL_PAIRS = [%i[uint char], %i[long float], %i[ulong int], %i[bool bool], %i[uchar char], %i[half int],
                 %i[double long], %i[bool char], %i[uint ulong]].freeze

  PAIRED_METHODS = [] # rubocop:disable Style/MutableConstant

  # Defines examples.
  module Macros
    # `methods` are those that the property holds.
    def for_pairs(description, methods, quick: true, &property)
      PAIRED_METHODS.concat(methods)
      for_each(ComputeSpecs::FULL ? RANGES.keys.repeated_permutation(2).to_a : USUAL_PAIRS, description, quick:,
               &property)
    end

    # The same with a complex type on one side or both.
    def for_complex_pairs(description, &)
      pairs = COMPLEX_PARTS.keys.product(RANGES.keys + COMPLEX_PARTS.keys).flat_map { [_1, _1.reverse] }.uniq
      for_each(ComputeSpecs::FULL ? pairs : [%i[int complex], %i[complex half], %i[double_complex ulong]], description,
               &)
    end

    # The first of the `usual` types is quick.
    def for_single_types(description, *usual, &)
      for_each((ComputeSpecs::FULL ? RANGES.keys : usual).map { [_1] }, description, &)
    end

    def for_each(cases, description, quick: true, &property)
      cases.each_with_index do |types, index|
        needs = (:doubles if types.intersect?(%i[double double_complex]))
        it("#{description}, for #{types.join(" and ")}", needs:, thorough: index.positive? || !quick) do
          instance_exec(*types, &property)
        end
      end
    end
  end

  def floats?(type) = RANGES.fetch(type).is_a?(Floats)
  def bit(truth) = truth ? 1 : 0
  def holds?(type, value) = value.between?(RANGES[type].min, RANGES[type].max)

  # To a rounding of a double, at any size.
  def root(square)
    scale = 2r**((square.numerator.bit_length - square.denominator.bit_length) / 2)
    Math.sqrt((square / (scale**2)).truncate(30)).to_r * scale
  end

  # A seeded array, and its exact values. Most lie near a limit of the type, or near one of a narrower type.
  def sample(type, count = 96)
    nearest(type, Array.new(count) { floats?(type) ? float_of(RANGES[type]) : integer_of(RANGES[type]) })
  end

  # An array of the elements that are nearest to these numbers, and its exact values.
  def nearest(type, numbers)
    held = numbers.map { _1.clamp(RANGES[type].min, RANGES[type].max) }
    array = gpu.array(held.map { floats?(type) ? _1.to_f : _1.round }, type)
    [array, array.to_a.map { floats?(type) ? _1.to_r : _1 }]
  end

  # A sample of each type, of which many elements are equal to the other's at their index, or nearly.
  def close_samples(one, other)
    xs = sample(one, 48).last + sample(other, 48).last
    [nearest(one, xs), nearest(other, xs.map { _1 + [0, 0, 1, -1, 1/2r].sample(random:) })]
  end

  # Holds each element to its exact value: an integer exactly, and a float to so many roundings of its `sizes`.
  # With `wraps`, an integer need only have the exact value's last bits.
  def expect_exact(array, exact, roundings: 1, sizes: exact, wraps: false)
    range = RANGES.fetch(array.type)
    found = array.to_a.flatten
    expect(found.size).to eq(exact.size)
    wrong = found.zip(exact, sizes).reject do |value, wanted, size|
      floats?(array.type) ? near?(value, wanted, roundings * size.abs, range) : same?(value, wanted, range, wraps)
    end
    expect(wrong.first(3).map { |value, wanted| [array.type, value, wanted.to_f] }).to be_empty
  end

  # For a result that is made of its operands' own values. It may be refused if no type of the device holds them all.
  def expect_exact_or_refused(exact, values, **options)
    expect_exact(yield, exact, **options)
  rescue RangeError
    expect(values.map(&:abs).max).to be >= (supports?(:doubles) ? 2**63 : 2**24)
  end

  private

  def same?(value, wanted, range, wraps)
    return value == wanted unless wraps && range.size > 2

    ((value - wanted) % range.size).zero?
  end

  def near?(value, wanted, size, range)
    slack = size * range.epsilon
    return wanted.abs + slack >= range.max && value.positive? == wanted.positive? if value.infinite?

    !value.nan? && (value.to_r - wanted).abs <= slack + range.tiny
  end

  def landmark = ((2**[0, 7, 8, 11, 15, 16, 24, 31, 32, 53, 63].sample(random:)) * sign) + random.rand(-2..2)
  def sign = [1, -1].sample(random:)

  def integer_of(range)
    [range.min, range.max, landmark, landmark, random.rand(range), random.rand(-3..3)].sample(random:).clamp(range)
  end

  def float_of(range)
    wide = random.rand(1.0..2.0) * (2.0**random.rand((2 - range.top)...(range.top - 1))) * sign
    drawn = [range.max * sign, wide, landmark, landmark, random.rand(-3.0..3.0)].sample(random:)
    drawn.clamp(range.min, range.max).to_f
  end
end

RSpec.configure do |config|
  config.include ExactSpecs, :exact
  config.extend ExactSpecs::Macros, :exact
end
