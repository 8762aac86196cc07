# frozen_string_literal: true

require_relative "support/setup"

RSpec.describe "reductions", :compute do
  # Pairwise summation loses a few units of the last place for each doubling.
  def be_sum_of(values, type, divisor = 1)
    return eq(type.total.cast([values.sum]).first) unless type.float?

    be_a(Float).and be_within(values.sum(&:abs) * 20 * type.epsilon / divisor).of(values.sum.fdiv(divisor))
  end

  property "sums" do |type|
    each_sample(type, type.float? ? :tame : :wild) { |xs, x| expect(x.sum).to be_sum_of(xs, type) }
    each_sample(type, :few) { |xs, x| expect(x.sum).to eq(xs.sum) } if type.float?
  end

  property "carries NaN and infinities into a sum", :float, over: ComputeSpecs::FLOATS do |type|
    infinity = Float::INFINITY
    [[infinity], [-infinity], [infinity, -infinity], [Float::NAN]].product([0, 500]).each do |odd, at|
      expect(upload(values_of(type, 1025, :tame).insert(at, *odd), type).sum).to be_number(odd.reduce(:+))
    end
  end

  it_in_each_shape "does not lose small terms to a large total" do
    needs_speed
    expect(gpu.full(20_000_003, 0.1).sum).to be_within(2).of(2_000_000.33)
  end

  { min: %i[char float], max: %i[ulong float] }.each do |which, usual|
    property "finds the #{which}, skipping NaN", *usual do |type|
      %i[wild tame].each do |kind|
        each_sample(type, kind) { |xs, x| expect(x.public_send(which)).to be_number(Reference.extreme(which, xs)) }
      end
      type.extremes.each { |only| expect(upload([only] * 70, type).public_send(which)).to be_number(only) }
    end

    property "finds the first index of the #{which}", *usual do |type|
      check = ->(xs, x) { expect(x.public_send("arg#{which}")).to eq(Reference.index_of(which, xs)) }
      %i[wild tame].each { |kind| each_sample(type, kind, &check) }
      lists = type.extremes.flat_map { |only| [[only] * 70, ([type.extremes.first] * 69) << only] }
      lists.each { |xs| check.call(xs, upload(xs, type)) }
    end
  end

  property "gives the mean", :int, :float do |type|
    each_sample(type, :tame) do |xs, x|
      next expect(x.mean).to be_nan if xs.empty?
      next expect(x.mean).to be_sum_of(xs, type, xs.size) if type.float?

      expect(x.mean).to be_a(Float).and be_within(xs.sum(&:abs) * 1e-6 / xs.size).of(xs.sum.fdiv(xs.size))
    end
  end

  it "gives the mean of integers whose sum would wrap" do
    expect(gpu.full(4, 2**62, :long).mean).to eq(2.0**62)
  end

  property "gives the dot product", :int, :float do |type|
    each_sample(type, :tame) do |xs, x|
      ys = values_of(type, xs.size, :tame)
      expect(x.dot(upload(ys, type))).to be_sum_of(xs.zip(ys).map { |a, b| a * b }, type)
    end
  end

  property "multiplies matrices", :int, :float do |type|
    affordable([1, 1, 1], [2, 0, 3], [16, 16, 16], [17, 33, 5], [65, 130, 67]).each do |rows, inner, columns|
      left, right = [rows, columns].map { |count| Array.new(count) { values_of(type, inner, :few) } }
      expected = left.product(right).map { |row, column| row.zip(column).sum { |a, b| a * b } }
      x = upload(left.flatten, type, [rows, inner])
      expect(x.dot(upload(right.transpose.flatten, type, [inner, columns])))
        .to hold(expected, type.total, shape: [rows, columns])
      expect(x.dot(upload(right.first, type))).to hold(expected.each_slice(columns).map(&:first), type.total)
    end
  end

  it "gives the dot product of two types" do
    expect(gpu.array([1, 2]).dot(gpu.array([0.5, 0.25]))).to be(1.0)
  end

  property "counts what is not zero", :uchar, :float do |type|
    each_sample(type) { |xs, x| expect(x.count).to eq(xs.count { !_1.zero? }) }
  end

  describe "along an axis" do
    def each_axis(type, kind)
      affordable([3, 5], [1, 70], [257, 2], [2, 3, 4, 5], [33, 129], [3, 8193], [8193, 3], [5, 300, 7]).each do |shape|
        values = values_of(type, shape.reduce(:*), kind)
        x = upload(values, type, shape)
        shape.each_index do |axis|
          yield x, axis, Reference.lanes(values, shape, axis), shape.take(axis) + shape.drop(axis + 1)
        end
      end
    end

    property "sums", :char, :float do |type|
      each_axis(type, type.float? ? :few : :wild) do |x, axis, lanes, shape|
        expect(x.sum(axis:)).to hold(lanes.map(&:sum), type.total, shape:)
      end
    end

    { min: :float, max: :uint }.each do |which, usual|
      property "finds the #{which}", usual do |type|
        each_axis(type, :wild) do |x, axis, lanes, shape|
          expect(x.public_send(which, axis:)).to hold(lanes.map { Reference.extreme(which, _1) }, type, shape:)
        end
      end
    end

    property "gives the mean", :int, :float, everywhere: false do |type|
      each_axis(type, :few) do |x, axis, lanes, shape|
        expect(x.mean(axis:)).to hold(lanes.map { _1.sum.fdiv(_1.size) }, floats_for(type), shape:, ulps: 4)
      end
    end

    it_in_each_shape "does not lose small terms down a long column" do
      needs_speed
      expect(gpu.full([2_000_003, 3], 0.1).sum(axis: 0).to_a).to match([be_within(0.2).of(200_000.3)] * 3)
    end

    it "counts a negative axis from the end, and gives a number when no axis is left" do
      x = gpu.array([[1.0, 2.0], [3.0, 4.0]])
      expect([x.sum(axis: -1).to_a, x.sum(axis: -2).to_a, x[0].sum(axis: 0)]).to eq([[3, 7], [4, 6], 3])
    end

    it "takes several axes" do
      expect(gpu.arange(8, :float).reshape(2, 2, 2).sum(axis: [0, 2])).to hold([10, 18], :float)
    end

    it "keeps the axes with keepdims:, so that the result broadcasts" do
      x = gpu.array([[1.0, 3.0], [5.0, 15.0]])
      expect((x / x.sum(axis: 1, keepdims: true)).to_a).to eq([[0.25, 0.75], [0.25, 0.75]])
      expect([x.max(keepdims: true), x.min(axis: 0, keepdims: true), x.mean(axis: [0, 1], keepdims: true)].map(&:to_a))
        .to eq([[[15]], [[1, 3]], [[6]]])
    end

    it "counts" do
      expect(gpu.array([[0, 1], [2, 3]]).count(axis: 0)).to hold([1, 2], :long)
    end

    it "sums nothing to zeros" do
      expect(gpu.zeros([0, 3]).sum(axis: 0)).to hold([0, 0, 0], :float)
      expect(gpu.zeros([0, 3]).sum(axis: 1)).to hold([], :float)
    end
  end

  it_refuses(
    "an axis past the rank" => [-> { gpu.zeros([2, 2]).sum(axis: 2) }, ArgumentError, "axis"],
    "an axis before the first" => [-> { gpu.zeros([2, 2]).max(axis: -3) }, ArgumentError, "axis"],
    "the min along an empty axis" => [-> { gpu.zeros([0, 2]).min(axis: 0) }, ArgumentError, "empty"],
    "an unknown keyword" => [-> { gpu.zeros(2).sum(axes: 0) }, ArgumentError, "axes"],
    "a dot product of two lengths" => [-> { gpu.zeros(2).dot(gpu.zeros(3)) }, ArgumentError, "2", "3"],
    "matrices that do not meet" => [-> { gpu.zeros([2, 3]).dot(gpu.zeros([2, 3])) }, ArgumentError, "2, 3"],
    "a dot product across contexts" => [-> { gpu.zeros(2).dot(stranger.zeros(2)) }, ArgumentError]
  )
end
