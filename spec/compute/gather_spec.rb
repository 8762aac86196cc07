# frozen_string_literal: true

require_relative "support/setup"

RSpec.describe "gathering and scattering", :compute do
  let(:int) { ElementType[:int] }

  def places(count, length) = Array.new(count) { random.rand(-length...length) }

  property "takes slices, and each run's own places, along each axis", :int, :double do |type|
    each_axis(type) do |xs, x, axis|
      next if xs.empty?

      listed = places(5, x.shape[axis])
      expect(x.take(listed, axis:)).to hold_lanes(xs, x.shape, axis, type, length: 5) { _1.values_at(*listed) }
      own = places(xs.size, x.shape[axis])
      lanes = Reference.lanes(own, x.shape, axis).each
      taken = x.take_along(upload(own, int, x.shape), axis:)
      expect(taken).to hold_lanes(xs, x.shape, axis, type) { _1.values_at(*lanes.next) }
    end
  end

  property "gives the places that are set", :uchar, :float do |type|
    each_sample(type) { |xs, x| expect(x.where).to hold(xs.each_index.reject { xs[_1].zero? }, :int) }
  end

  property "counts labels, and adds their weights", :int, :uchar, over: ComputeSpecs::INTEGERS do |type|
    each_sample(ElementType[:float], :few) do |weights, on_device|
      labels = Array.new(weights.size) { random.rand(100) }
      groups = labels.zip(weights).group_by(&:first)
      bins = Array.new((labels.max || -1) + 1) { groups.fetch(_1, []) }
      expect(upload(labels, type).bincount).to hold(bins.map(&:size), :long)
      expect(upload(labels, type).bincount(weights: on_device)).to hold(bins.map { _1.sum(&:last) }, :float)
    end
  end

  it "gives at least as many counts as are asked for", :thorough do
    expect([5, 1].map { gpu.array([0, 2, 2]).bincount(size: _1).to_a }).to eq([[1, 0, 2, 0, 0], [1, 0, 2]])
  end

  property "adds at places that repeat", :float, :int, :uchar, :long, :double do |type|
    if type.name == :double && !device.extensions.include?("cl_khr_int64_base_atomics")
      skip "the device has no 64-bit atomics"
    end
    [3, 5000].each do |length|
      each_sample(type, type.float? ? :few : :wild) do |xs, x|
        sums = values_of(type, length, :few)
        target = upload(sums, type)
        listed = places(xs.size, length)
        listed.zip(xs) { |place, value| sums[place] += value }
        expect(target.scatter_add(upload(listed, int), x)).to be(target).and hold(sums, type)
      end
    end
  end

  it "adds whole rows, or one number, through a view", :thorough do
    table = gpu.zeros(3, 4)
    table[true, (0..) % 2].scatter_add([2, 0, 2], [[1, 2], [3, 4], [5, 6]]).scatter_add([1, 1], 0.5)
    expect(table.to_a).to eq([[3, 0, 4, 0], [1, 0, 1, 0], [6, 0, 8, 0]])
  end

  it "adds nothing if a place is out of range", :thorough do
    sums = gpu.zeros(2)
    expect { sums.scatter_add(gpu.array([0, 2]), 1) }.to raise_naming(IndexError, "2")
    expect(sums.to_a).to eq([0, 0])
  end

  it_refuses(
    "a negative label" => [-> { gpu.array([1, -4]).bincount }, ArgumentError, "-4"],
    "labels that are floats" => [-> { gpu.zeros(2).bincount }, TypeError, "histogram"],
    "too few weights" => [-> { gpu.arange(3).bincount(weights: [1.0]) }, ArgumentError, "[3]", "[1]"],
    "a place beyond its run" => [-> { gpu.zeros(2, 2).take_along([[0], [2]], axis: 1) }, IndexError, "2"],
    "choices for mask.where" => [-> { gpu.zeros(2).where(1, 2) }, ArgumentError, "gpu.where"]
  )
end
