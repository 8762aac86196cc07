# frozen_string_literal: true

require_relative "support/setup"

RSpec.describe "comparing arrays", :compute do
  def mask(truths) = hold(truths.map { _1 ? 1 : 0 }, :bool)

  { ">": [:>], ">=": %i[>= float], "<": %i[< ulong], "<=": %i[<= char], eq: %i[== float], ne: %i[!= float] }
    .each do |name, (operator, *usual)|
    property "gives the mask of x #{name} y", *usual, everywhere: false do |type|
      each_sample(type) do |xs, x|
        ys = values_of(type, xs.size).zip(xs).map { |pair| pair.sample(random:) }
        expect(x.public_send(name, upload(ys, type))).to mask(xs.zip(ys).map { |a, b| a.public_send(operator, b) })
      end
    end
  end

  property "compares with any number by value", :uchar, :long, over: ComputeSpecs::INTEGERS, everywhere: false do |type|
    xs = type.extremes
    x = upload(xs, type)
    [-2**70, type.min - 1, type.min, -1, 1, type.max, type.max + 1, 2**70, 1.5, Float::NAN, Float::INFINITY].each do |n|
      expect([n, (x > n).to_a]).to eq([n, xs.map { _1 > n ? 1 : 0 }])
      expect([n, x.ne(n).to_a]).to eq([n, xs.map { _1 == n ? 0 : 1 }])
    end
  end

  it "compares signed and unsigned arrays by value" do
    expect(gpu.array([-1, 1]) < gpu.array([1, 4_000_000_000], :uint)).to mask([true, true])
    expect(gpu.array([-1], :long).eq(gpu.array([(2**64) - 1], :ulong))).to mask([false])
  end

  it "does not round a large integer to compare it with a Float" do
    expect(gpu.array([16_777_216, 16_777_217]) > 16_777_216.5).to mask([false, true])
    expect(gpu.array([16_777_217, 16_777_219]) > 16_777_216.0).to mask([true, true])
  end

  it "finds the Float that a :float was made from" do
    expect(gpu.array([0.1, 0.2]).eq(0.1)).to mask([true, false])
  end

  it "takes the number on the left" do
    expect(2.public_send(:<, gpu.array([1, 2, 3]))).to mask([false, false, true])
  end

  it_in_each_shape "combines masks" do
    each_sample(ElementType[:int], :few) do |xs, x|
      above = x > 0
      below = upload(xs.map { _1 < 3 ? 1 : 0 }, ElementType[:bool])
      expect(above & below).to mask(xs.map { _1.between?(1, 2) })
      expect((x > 3) | below).to mask(xs.map { _1 != 3 })
    end
  end

  describe "==" do
    it "looks at every element" do
      type = ElementType[:int]
      each_sample(type) do |xs, x|
        expect(x == upload(xs, type)).to be(true)
        expect(x == upload(xs[...-1] << ~xs.last, type)).to be(false) if xs.any?
      end
    end

    it "compares values across types" do
      expect([[1.0, 2.0], [1.0, 2.5]].map { gpu.array([1, 2]) == gpu.array(_1) }).to eq([true, false])
    end

    it "holds NaN unequal, and the two zeros equal" do
      pairs = [[Float::NAN, Float::NAN], [0.0, -0.0]]
      expect(pairs.map { |a, b| gpu.array([a]) == gpu.array([b]) }).to eq([false, true])
    end

    it "is false for another shape, or another kind of object" do
      x = gpu.zeros([2, 2])
      expect([gpu.zeros(4), gpu.zeros([1, 2]), gpu.zeros(3), nil, "x"].map { x == _1 }).to all(be(false))
    end
  end

  it_refuses(
    "shapes that do not match" => [-> { gpu.zeros(2) > gpu.zeros(3) }, ArgumentError, "shape"],
    "& on floats" => [-> { gpu.zeros(2) & gpu.zeros(1) }, TypeError, "float"]
  )
end
