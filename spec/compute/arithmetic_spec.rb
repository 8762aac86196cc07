# frozen_string_literal: true

require_relative "support/setup"

RSpec.describe "arithmetic on arrays", :compute do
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
      check = lambda do |xs, x, ys|
        expected = xs.zip(ys).map { |a, b| reference.call(a, b) }
        expect(x.public_send(operator, upload(ys, type))).to hold(expected, type, ulps:)
      end
      each_sample(type) { |xs, x| check.call(xs, x, values_of(type, xs.size)) }
      xs, ys = type.extremes.product(type.extremes).transpose
      check.call(xs, upload(xs, type), ys)
    end

    property "takes a number on either side of #{operator}", operator == :/ ? :float : :int, everywhere: false do |type|
      xs = values_of(type, 257)
      x = upload(xs, type)
      number = type.float? ? 2.5 : 3
      expect(x.public_send(operator, number)).to hold(xs.map { reference.call(_1, number) }, type, ulps:)
      expect(number.public_send(operator, x)).to hold(xs.map { reference.call(number, _1) }, type, ulps:)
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
      reference = %i[sqrt log].include?(name) ? ->(x) { Reference.real(name, x) } : Math.method(name)
      each_sample(type) do |xs, x|
        expect(x.public_send(name)).to hold(result.cast(xs).map(&reference), result, ulps: type.bits > 32 ? 8 : 5)
      end
    end
  end

  property "clamps, and leaves NaN", :short, :float, everywhere: false do |type|
    each_sample(type) do |xs, x|
      expect(x.clamp(2, 90)).to hold(xs.map { Reference.nan?(_1) ? _1 : _1.clamp(2, 90) }, type)
    end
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
    # Numo's choices for a signed type with an unsigned one. Otherwise the later type wins.
    mixed = { char: %i[char int long long], short: %i[short short int long], int: %i[int int int long],
              long: %i[long long long long] }
    upcasts = mixed.flat_map { |signed, row| [signed].product(%i[uchar ushort uint ulong]).zip(row) }.to_h
    upcast = ->(*pair) { upcasts[pair] || upcasts[pair.reverse] || pair.max_by { ComputeSpecs::TYPES.index(_1) } }
    pairs = ComputeSpecs::TYPES.product(ComputeSpecs::TYPES)

    it "is the upcast of two arrays' types", needs: :doubles do
      expect(pairs.to_h { |a, b| [[a, b], (gpu.zeros(0, a) + gpu.zeros(0, b)).type] })
        .to eq(pairs.to_h { |pair| [pair, upcast.call(*pair)] })
    end

    it "is the one that Numo gives" do
      needs_library "numo/narray"
      numo = ->(name) { Numo.const_get(ElementType[name].numo) }
      expect(pairs.map { |a, b| (numo[a][1] + numo[b][1]).class }).to eq(pairs.map { numo[upcast.call(*_1)] })
    end

    (ComputeSpecs::FULL ? pairs : [%i[char ushort], %i[uint int], %i[long float]]).each do |names|
      it "is the one in which #{names.join(" and ")} are divided", needs: (:doubles if names.include?(:double)) do
        types = names.map { ElementType[_1] }
        result = ElementType[upcast.call(*names)]
        values = types.map { |type| values_of(type, 257) }
        expected = values.map { result.cast(_1) }.transpose.map { |a, b| Reference.quotient(a, b) }
        expect(values.zip(types).map { upload(*_1) }.reduce(:/)).to hold(expected, result, ulps: 4)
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
    "nil" => [-> { gpu.zeros(2) + nil }, TypeError],
    "a String" => [-> { gpu.zeros(2) * "2" }, TypeError, "String"],
    "bounds in the wrong order" => [-> { gpu.zeros(2).clamp(3, 2) }, ArgumentError]
  )
end
