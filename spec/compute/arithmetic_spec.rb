# frozen_string_literal: true

require_relative "support/setup"

RSpec.describe "arithmetic on arrays", :compute do
  # Holds the result to the reference. Where that raises for some elements, so must the operator, and they are mended.
  def check(x, operator, y, reference, ulps)
    type = ElementType[[x, y].grep(OpenCL::DeviceArray).first.type]
    pairs = [x, y].map { _1.is_a?(Numeric) ? [_1] * [x, y].grep_v(Numeric).first.size : _1.to_a }.transpose
    expected = pairs.map { |pair| reference.call(*pair) }
    expect(x.public_send(operator, y)).to hold(expected, type, ulps:)
  rescue ZeroDivisionError
    raise if expected

    expect { x.public_send(operator, y).to_a }.to raise_error(ZeroDivisionError)
    x, y = [x, y].map { |side| side.is_a?(Numeric) ? side : side + side.eq(0) }
    retry
  end

  # The reference, the error that OpenCL allows in units of the last place, and the types of a usual run.
  {
    "+": [:+.to_proc, 0],
    "-": [:-.to_proc, 0, :uint, :float],
    "*": [:*.to_proc, 0, :ushort, :long, :float],
    "/": [Reference.method(:quotient), 3, :char, :int, :ulong, :float],
    "%": [Reference.method(:remainder), 0, :uchar, :long, :float],
    "**": [Reference.method(:power), 16, :int, :ulong, :float]
  }.each do |operator, (reference, ulps, *usual)|
    property "gives x #{operator} y", *usual, everywhere: operator == :+ do |type|
      each_sample(type) { |xs, x| check(x, operator, upload(values_of(type, xs.size), type), reference, ulps) }
      x, y = type.extremes.product(type.extremes).transpose.map { upload(_1, type) }
      check(x, operator, y, reference, ulps)
    end

    property "takes a number on either side of #{operator}", operator == :/ ? :float : :int, everywhere: false do |type|
      x = upload(values_of(type, 257), type)
      number = type.float? ? 2.5 : 3
      check(x, operator, number, reference, ulps)
      check(number, operator, x, reference, ulps)
    end
  end

  {
    "-@": [:-@.to_proc, :short, :float], abs: [:abs.to_proc, :char, :uint, :float],
    floor: [->(x) { Reference.whole(:floor, x) }, :long, :float], ceil: [->(x) { Reference.whole(:ceil, x) }, :float]
  }.each do |name, (reference, *usual)|
    property "gives #{name}", *usual, everywhere: false do |type|
      each_sample(type) { |xs, x| expect(x.public_send(name)).to hold(xs.map(&reference), type) }
    end
  end

  { sqrt: %i[int float], exp: %i[float], log: %i[double], sin: %i[float], cos: %i[float], tanh: %i[float] }
    .each do |name, usual|
    property "gives #{name}", *usual, everywhere: false do |type|
      result = type.float? ? type : ElementType[:float]
      # Without doubles, wide integers are rounded first.
      given = device.double_fp_config.to_i.zero? ? result : type
      reference = %i[sqrt log].include?(name) ? ->(x) { Reference.real(name, x) } : Math.method(name)
      each_sample(type) do |xs, x|
        expect(x.public_send(name)).to hold(given.cast(xs).map(&reference), result, ulps: type.bits > 32 ? 8 : 5)
      end
    end
  end

  property "clamps, and leaves NaN", :short, :float, everywhere: false do |type|
    each_sample(type) do |xs, x|
      expect(x.clamp(2, 90)).to hold(xs.map { Reference.nan?(_1) ? _1 : _1.clamp(2, 90) }, type)
    end
  end

  it "gives NaN for a bound of NaN, and takes a bound beyond the type" do
    x = gpu.array([1.0, Float::INFINITY])
    expect([x.clamp(Float::NAN, 5), x.clamp(0, gpu.full(2, Float::NAN))]).to all(hold([Float::NAN] * 2, :float))
    expect(x.clamp(0, Float::MAX)).to hold([1, ElementType[:float].max], :float)
  end

  it "clamps to a Range, which may be open" do
    x = gpu.array([-5.0, 3.0, 99.0])
    expect([2..9, 2.., ..9].map { |range| x.clamp(range).to_a }).to eq([[2, 3, 9], [2, 3, 99], [-5, 3, 9]])
  end

  it "leaves its operands as they were" do
    x = gpu.array([1, 2, 3])
    expect([x + x, 3 - x, x].map(&:to_a)).to eq([[2, 4, 6], [2, 1, 0], [1, 2, 3]])
  end

  it "works with Array#sum" do
    expect(Array.new(3) { gpu.array([1, 2]) }.sum).to hold([3, 6], :int)
  end

  describe "the result's type" do
    it "is the smallest that holds both of two integer types, or else :long" do
      types = ComputeSpecs::INTEGERS.map { ElementType[_1] }
      types.product(types) do |one, other|
        holding = types.find { _1.min <= [one.min, other.min].min && _1.max >= [one.max, other.max].max }
        expect((gpu.zeros(0, one.name) + gpu.zeros(0, other.name)).type).to eq(holding&.name || :long)
      end
    end

    it "is :float for an integer array and a Float, and stays :float or :double", needs: :doubles do
      expect(gpu.array([1, 2]) * 0.5).to hold([0.5, 1], :float)
      expect(gpu.array([1.0]) * 0.1).to hold([0.1], :float)
      expect(gpu.array([1.0], :double) * 0.1).to hold([0.1], :double)
    end

    it "keeps every bit of a 64-bit Integer" do
      expect(gpu.array([1], :ulong) + ((2**64) - 2)).to hold([(2**64) - 1], :ulong)
    end

    it "stays :float for an Integer of any size" do
      expect(gpu.array([1.0]) * (10**30)).to hold([1e30], :float)
    end
  end

  describe "broadcasting" do
    it_in_each_shape "stretches axes of length 1, and missing ones", thorough: true do
      type = ElementType[:int]
      [[[3, 4], [4], [3, 4]], [[3, 1], [1, 5], [3, 5]], [[1], [67], [67]], [[33, 1], [33, 9], [33, 9]],
       [[2, 1, 3, 1], [5, 1, 7], [2, 5, 3, 7]], [[1, 1], [1], [1, 1]],
       [[2, 1, 2, 1, 2, 1, 2], [3, 1, 3, 1, 3, 1], [2, 3, 2, 3, 2, 3, 2]]]
        .flat_map { |a, b, target| [[a, b, target], [b, a, target]] }.each do |*shapes, target|
        values = shapes.map { |shape| values_of(type, shape.reduce(:*)) }
        expected = values.zip(shapes).map { Reference.broadcast(*_1, target) }.transpose.map { |a, b| a - b }
        x, y = values.zip(shapes).map { |flat, shape| upload(flat, type, shape) }
        expect(x - y).to hold(expected, type, shape: target)
      end
    end

    it "stretches an axis to no length" do
      expect(gpu.zeros([0, 3], :int) - gpu.zeros([1, 3], :int)).to hold([], :int, shape: [0, 3])
    end
  end

  it_refuses(
    "shapes that do not match" => [-> { gpu.zeros([2, 3]) + gpu.zeros([3, 2]) }, ArgumentError, "2, 3", "3, 2"],
    "an empty array with a longer one" => [-> { gpu.zeros(0) + gpu.zeros(2) }, ArgumentError, "shape"],
    "an array of another context" => [-> { gpu.zeros(2) + stranger.zeros(2) }, ArgumentError, /device|context/],
    "an Integer above the type" => [-> { gpu.zeros(2, :uchar) + 256 }, RangeError, "256", "uchar"],
    "an Integer below the type" => [-> { -1 * gpu.zeros(2, :uint) }, RangeError, "-1", "uint"],
    "an Integer past 64 bits" => [-> { gpu.zeros(2, :long) + (2**64) }, RangeError],
    "an integer over 0" => [-> { gpu.array([1]) / 0 }, ZeroDivisionError],
    "nil" => [-> { gpu.zeros(2) + nil }, TypeError],
    "a String" => [-> { gpu.zeros(2) * "2" }, TypeError, "String"],
    "bounds in the wrong order" => [-> { gpu.zeros(2).clamp(3, 2) }, ArgumentError]
  )
end
