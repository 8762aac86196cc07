# frozen_string_literal: true

require_relative "support/setup"

RSpec.describe "scans", :compute do
  describe "cumsum" do
    property "gives the running sums" do |type|
      each_sample(type, type.float? ? :few : :wild) do |xs, x|
        expect(x.cumsum).to hold(Reference.running_sums(xs), type.total)
      end
    end

    property "carries an infinity or NaN forward and never back", :float, over: ComputeSpecs::FLOATS do |type|
      xs = values_of(type, sizes.last, :few).insert(700, Float::INFINITY).insert(-600, -Float::INFINITY)
      expect(upload(xs, type).cumsum).to hold(Reference.running_sums(xs), type)
    end

    it "runs through every row, and keeps the shape" do
      expect(gpu.array([[1, 2], [3, 4]]).cumsum).to hold([1, 3, 6, 10], :long, shape: [2, 2])
    end
  end

  describe "select" do
    property "keeps the chosen elements in order", :char, :float, :long do |type|
      each_sample(type) do |xs, x|
        flags = values_of(ElementType[:uchar], xs.size, :few).map { _1 < 5 ? 0 : _1 * 31 }
        chosen = xs.reject.with_index { |_, index| flags[index].zero? }
        expect(x.select(upload(flags, ElementType[:uchar]))).to hold(chosen, type)
      end
    end

    it_in_each_shape "keeps everything, or nothing" do
      xs = values_of(ElementType[:float], 4099)
      x = upload(xs, ElementType[:float])
      expect(x.select(gpu.full(4099, 1, :uchar))).to hold(xs, :float)
      expect(x.select(gpu.zeros(4099, :uchar))).to hold([], :float)
    end

    it "flattens a matrix, and takes a view as the mask" do
      mask = gpu.array([[1, 1, 1], [0, 1, 0], [1, 0, 1]], :uchar)[1..]
      expect(gpu.array([[1.0, 2, 3], [4, 5, 6]]).select(mask)).to hold([2, 4, 6], :float)
    end
  end

  describe "take" do
    let(:x) { gpu.array([10.0, 20, 30]) }

    property "gathers", :short, :float, everywhere: false do |type|
      each_sample(type) do |xs, array|
        indexes = Array.new(xs.size * 3 / 2) { random.rand(xs.size) }
        expect(array.take(upload(indexes, ElementType[:int]))).to hold(indexes.map { xs[_1] }, type)
      end
    end

    property "takes indexes", :uchar, :ulong, over: ComputeSpecs::INTEGERS, everywhere: false do |type|
      expect(x.take(upload([2, 0, 2], type))).to hold([30, 10, 30], :float)
      [3, type.max].each { |index| expect { x.take(upload([0, index], type)) }.to raise_error(IndexError) }
    end

    it "takes a Ruby Array, and counts negative indexes from the end" do
      expect(x.take([-1, -3, 1])).to hold([30, 10, 20], :float)
      expect(x.take([])).to hold([], :float)
    end

    it "works again after an index out of range" do
      expect { x.take(gpu.array(([0] * 999) << -4)) }.to raise_error(IndexError)
      expect(x.take(gpu.array([1]))).to hold([20], :float)
    end
  end

  it_refuses(
    "a mask of another length" => [-> { gpu.zeros(3).select(gpu.zeros(2, :uchar)) }, ArgumentError, "2", "3"],
    "a mask of another context" => [-> { gpu.zeros(2).select(stranger.zeros(2, :uchar)) }, ArgumentError],
    "indexes that are floats" => [-> { gpu.zeros(3).take(gpu.zeros(1)) }, TypeError, "float"],
    "any index of an empty array" => [-> { gpu.zeros(0).take(gpu.zeros(1, :int)) }, IndexError]
  )
end
