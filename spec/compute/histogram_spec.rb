# frozen_string_literal: true

require_relative "support/setup"

RSpec.describe "histogram", :compute do
  def counts(values, bins, range, type = nil) = gpu.array(values, *type).histogram(bins, range).to_a

  property "counts each value in its bin, and leaves out the rest", :uchar, :int, :long, :float do |type|
    each_sample(type) do |xs, x|
      [[16, 0...128], [8, 0..64]].each do |bins, range|
        expect(x.histogram(bins, range)).to hold(Reference.histogram(xs, bins, range), :long)
      end
    end
  end

  property "is exact over the whole of the type", :int, :long, :ulong, over: ComputeSpecs::INTEGERS do |type|
    range = type.min..type.max
    edges = (1..6).flat_map { |bin| [0, 1].map { type.min + ((type.max - type.min) * bin / 7) + _1 } }
    xs = values_of(type, 1025) + edges
    expect(upload(xs, type).histogram(7, range)).to hold(Reference.histogram(xs, 7, range), :long)
  end

  it_in_each_shape "has one bin, or more than local memory holds" do
    [1, 255, 4097, *([16_385, 1_000_003] unless simulated?)].each do |bins|
      xs = Array.new(sizes.last) { random.rand(-1..bins) }
      expect(gpu.array(xs).histogram(bins, 0...bins)).to hold(Reference.histogram(xs, bins, 0...bins), :long)
    end
  end

  it_in_each_shape "counts a bin that gets every value" do
    expect(gpu.full(sizes.last * 3, 5, :uchar).histogram(256, 0...256)[5]).to eq(sizes.last * 3)
  end

  it "puts an inclusive end in the last bin, and leaves out an exclusive one" do
    expect([0.0..1.0, 0.0...1.0].map { counts([0.0, 0.5, 1.0], 2, _1) }).to eq([[1, 2], [1, 1]])
  end

  it "counts the :float that was made from either end" do
    expect([counts([0.1, 0.3], 1, 0.0..0.3), counts([0.7, 0.8], 1, 0.7..0.9)]).to all(eq([2]))
  end

  it "tells apart 64-bit integers that a double cannot" do
    start = 17 * (10**17)
    expect(counts([*(start - 1)..(start + 100)], 4, start...(start + 100))).to eq([25] * 4)
  end

  it "gives each byte a bin of its own" do
    expect([0..255, 0...256].map { counts([*0..255], 256, _1, :uchar) }).to all(eq([1] * 256))
  end

  it "gives each whole float a bin of its own" do
    expect([10, 49, 100, 1000].map { |bins| counts([*0...bins], bins, 0...bins, :float).uniq }).to all(eq([1]))
  end

  it "keeps the float just below the end in the last bin" do
    expect(counts([1 - (2.0**-24)], 1000, -3.0...1.0).last).to eq(1)
  end

  it "takes a range that is wider than the type, or of Floats for integers" do
    expect(counts([0, 100, 255], 4, -512...512, :uchar)).to eq([0, 0, 3, 0])
    expect(counts([0, 1, 2, 3], 2, 0.5..2.5)).to eq([1, 1])
    expect(counts([-3e38, -1e30, 1e37, 3e38], 2, -3.2e38..3.2e38)).to eq([2, 2])
  end

  it "counts a matrix as one run" do
    expect(counts([[0, 1], [1, 1]], 2, 0...2)).to eq([1, 3])
  end

  it_refuses(
    "no bins" => [-> { counts([1], 0, 0..1) }, ArgumentError, "bin"],
    "a negative number of bins" => [-> { counts([1], -1, 0..1) }, ArgumentError],
    "a range that runs backwards" => [-> { counts([1], 2, 1..0) }, ArgumentError, "range"],
    "an endless range" => [-> { counts([1], 2, 0..) }, ArgumentError, "range"],
    "an infinite range" => [-> { counts([1.0], 2, 0..Float::INFINITY) }, ArgumentError, "range"],
    "a number for the range" => [-> { counts([1], 2, 5) }, TypeError, "Range"]
  )
end
