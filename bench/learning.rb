# frozen_string_literal: true

require_relative "../examples/support/res_net"

# The rows of the benchmark of jobs that learn, or that run a user's own C. learning.py has the peers'.
module LearningRows
  ESCAPES = "float x = 0, y = 0; int n = 0; for (; n < 200 && x * x + y * y < 4; n++) { " \
            "float next = x * x - y * y + re; y = 2 * x * y + im; x = next; } return n;"

  def adam_tracked = training(:tracked_slopes) { |start, step| scoped(100, start) { step[*_1] } }
  def resnet1 = classifying(1)
  def resnet32 = classifying((32 / @scale).clamp(2..))

  def convnet
    pictures = normal(128 / @scale, 3, 32, 32).compute
    labels = @random.integers(0..9, [pictures.shape[0], 1]).compute
    descending([[32, 3, 3, 3], [64, 32, 3, 3], [4096, 10]]) do |first, second, last|
      hidden = [first, second].reduce(pictures) { |x, weights| x.conv2d(weights, padding: 1).maximum(0).max_pool2d(2) }
      -hidden.reshape(-1, 4096).dot(last).log_softmax.take_along(labels, axis: 1).mean
    end
  end

  def transformer
    x = normal(16 / @scale, 128, 256).compute
    descending([[256, 768], [256, 256], [256, 1024], [1024, 256]]) do |into_heads, from_heads, up, down|
      y = x + attended(standardised(x).dot(into_heads)).dot(from_heads)
      ((y + standardised(y).dot(up).maximum(0).dot(down))**2).mean
    end
  end

  def own_map
    re, im = Array.new(2) { ((3 * @random.uniform((1 << 24) / @scale)) - 2).compute }
    [-> { @gpu.map(ESCAPES, re:, im:, type: :int) }, ->(counts) { counts.eq(200).mean.between?(0.15, 0.2) }]
  end

  def own_reduce
    x = @random.integers(0..999, (1 << 26) / @scale).compute
    [-> { @gpu.reduce("a ^ b", x, identity: 0) }, ->(bits) { bits.odd? == x.sum.odd? }]
  end

  def own_scan
    x = (@gpu.arange((1 << 26) / @scale) % 97).eq(3).then { _1 * @gpu.arange(_1.size) }.compute
    [-> { @gpu.scan("b ? b : a", x, identity: 0) }, ->(filled) { filled[-1] == x.max }]
  end

  private

  def tracked_slopes(inputs, targets, state)
    @gpu.value_and_grad(state.first(4)) { (layers(inputs, _1).last.log_softmax * targets).sum * (-1.0 / 256) }.last
  end

  def classifying(batch)
    model = ResNet.new(ResNet.random_weights(@gpu))
    pictures = normal(batch, 3, 224, 224).compute
    [-> { @gpu.scope { model.scores(pictures) } }, ->(z) { near?(z[-1], model.scores(pictures[-1..])[0]) }]
  end

  # One step down the slope of the loss that the block gives, which must lower that.
  def descending(shapes, &loss)
    start = shapes.map { (normal(*_1) * 0.03).compute }
    step = -> { start.zip(@gpu.value_and_grad(start, &loss).last).map { |weights, slope| weights - (0.01 * slope) } }
    [-> { @gpu.scope(&step) }, ->(weights) { loss[weights] < loss[start] }]
  end

  def standardised(values)
    centred = values - values.mean(axis: -1, keepdims: true)
    centred / ((centred * centred).mean(axis: -1, keepdims: true) + 1e-5).sqrt
  end

  def attended(joined)
    queries, keys, values = joined.split(3, axis: -1).map { _1.reshape(-1, 128, 4, 64).swapaxes(1, 2) }
    (queries.dot(keys.swapaxes(2, 3)) / 8).softmax.dot(values).swapaxes(1, 2).reshape(-1, 128, 256)
  end
end
