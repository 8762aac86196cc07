# frozen_string_literal: true

require_relative "support/algebra"
require_relative "support/plain_layers"

RSpec.describe "layers", :algebra, :compute do
  def pair(range) = Array.new(2) { random.rand(range) }

  def expect_conv2d(pictures, weights, **options)
    expect(pictures.conv2d(weights, **options))
      .to have_attributes(type: pictures.type, to_a: PlainLayers.conv2d(pictures.to_a, weights.to_a, **options))
  end

  for_types "correlate, over random strides, paddings, dilations and groups", :float, :half, :double,
            quick: true do |type|
    [[1, 5], [2, 1], [3, 4], [1, 18]].first(simulated? ? 2 : 4).each do |groups, outputs|
      channels = random.rand(1..3)
      expect_conv2d(digits([2, groups * channels, *pair(7..9)], type), digits([groups * outputs, channels, 3, 2], type),
                    groups:, stride: pair(1..3), padding: pair(0..2), dilation: pair(1..3))
    end
  end

  for_types "correlate large pictures, many channels, large windows and views", :float do |type|
    needs_speed
    expect_conv2d(digits([2, 2, 29, 28], type), digits([8, 2, 3, 3], type), padding: 1)
    expect_conv2d(digits([1, 260, 4, 4], type), digits([12, 260, 3, 3], type))
    expect_conv2d(digits([3, 2, 15, 16], type), digits([4, 2, 13, 14], type))
    expect_conv2d(digits([2, 6, 5, 3], type).transpose(0, 3, 1, 2).reverse(axis: 3),
                  digits([3, 4, 1, 1], type).swapaxes(0, 1))
  end

  for_types "pool, and padding never wins", :float, :half, :double, quick: true do |type|
    3.times do
      pictures = digits([2, 3, *pair(5..8)], type) - 3
      options = { stride: pair(1..3), padding: pair(0..1) }
      size = [2, 4]
      expect(pictures.max_pool2d(size, **options).to_a)
        .to eq(PlainLayers.pool(pictures.to_a, size, **options) { _1.compact.max })
      expect(pictures.avg_pool2d(size, **options).to_a)
        .to eq(PlainLayers.pool(pictures.to_a, size, **options) { _1.compact.sum / 8 })
    end
  end

  it "keep a NaN in a maximum, and take empty batches", :thorough do
    expect(gpu.array([[1, Float::NAN, 3, 2]]).max_pool2d([1, 2])).to hold([Float::NAN, 3], :float, shape: [1, 2])
    empty = gpu.zeros(0, 2, 4, 4)
    expect([empty.conv2d(gpu.ones(5, 2, 3, 3)), empty.max_pool2d(2), empty.avg_pool2d(2)].map(&:shape))
      .to eq([[0, 5, 2, 2], [0, 2, 2, 2], [0, 2, 2, 2]])
  end

  it "have log_softmax, swapaxes and a border of any value" do
    expect(gpu.array([0.0, -1000.0]).log_softmax.to_a).to eq([0, -1000])
    expect(gpu.arange(6).reshape(1, 2, 3).swapaxes(0, -1).to_a).to eq([[[0], [3]], [[1], [4]], [[2], [5]]])
    expect(gpu.array([1, 2]).pad([1, 2], value: 9).to_a).to eq([9, 1, 2, 9, 9])
  end

  def conv2d(shape, **options) = gpu.zeros(1, 4, 5, 5).conv2d(gpu.zeros(shape), **options)

  it_refuses "other channels" => [-> { conv2d([2, 3, 1, 1]) }, ArgumentError, "[1, 4, 5, 5]", "[2, 3, 1, 1]"],
             "outputs that no groups share" => [-> { conv2d([3, 2, 1, 1], groups: 2) }, ArgumentError, "multiple of 2"],
             "other axes" => [-> { conv2d([4, 1, 1]) }, ArgumentError, "[1, 4, 5, 5]", "[4, 1, 1]"],
             "a window too large" => [-> { conv2d([1, 4, 3, 3], dilation: 3) }, ArgumentError, "[1, 4, 3, 3]", "fit"],
             "a stride of 0" => [-> { conv2d([1, 4, 1, 1], stride: 0) }, ArgumentError, "stride:"],
             "a pool too large" => [-> { gpu.zeros(2, 2).max_pool2d(3) }, ArgumentError, "[3, 3]", "[2, 2]"],
             "a pool of padding" => [-> { gpu.zeros(4, 4).avg_pool2d(2, padding: 2) }, ArgumentError, "half"],
             "a value and a mode" => [-> { gpu.zeros(2).pad(1, mode: :edge, value: 1) }, ArgumentError, "no value:"]
end
