# frozen_string_literal: true

# ResNet-18, after He and others, 2016, with the names that timm and torchvision give its weights.
class ResNet
  # Each block's name, the doublings of its first layer's width, and its stride.
  BLOCKS = (1..4).flat_map { [["layer#{_1}.0", _1 - 1, _1 == 1 ? 1 : 2], ["layer#{_1}.1", _1 - 1, 1]] }.freeze

  class << self
    # Weights that have learnt nothing. The real model has a `width` of 64.
    def random_weights(gpu, width: 64, classes: 1000)
      random = gpu.random(seed: 1)
      weights = { "fc.weight" => random.normal([classes, 8 * width]) / 16, "fc.bias" => random.normal(classes) }
      layers(width).each do |convolution, norm, shape|
        weights["#{convolution}.weight"] = random.normal(shape) / Math.sqrt(shape.drop(1).reduce(:*))
        %w[weight running_var].each { weights["#{norm}.#{_1}"] = random.uniform(shape[0]) + 0.5 }
        %w[bias running_mean].each { weights["#{norm}.#{_1}"] = random.normal(shape[0]) / 10 }
      end
      weights.transform_values(&:compute)
    end

    private

    # The name of each convolution, that of its batch norm, and its shape.
    def layers(width)
      in_blocks = BLOCKS.flat_map do |name, doublings, stride|
        outputs = width << doublings
        [["#{name}.conv1", "#{name}.bn1", [outputs, outputs / stride, 3, 3]],
         ["#{name}.conv2", "#{name}.bn2", [outputs, outputs, 3, 3]],
         *([["#{name}.downsample.0", "#{name}.downsample.1", [outputs, outputs / 2, 1, 1]]] if stride == 2)]
      end
      [["conv1", "bn1", [width, 3, 7, 7]], *in_blocks]
    end
  end

  def initialize(weights)
    @weights = weights
    @norms = weights.keys.filter_map { _1[/.*(?=\.running_var\z)/] }.to_h { [_1, scale_and_shift(_1)] }
  end

  # Normalised pictures of `[batch, 3, height, width]` give the scores of `[batch, classes]`.
  def scores(pictures)
    x = layer(pictures, "conv1", "bn1", 2).maximum(0).max_pool2d(3, stride: 2, padding: 1)
    x = BLOCKS.reduce(x) { |input, (name, _, stride)| block(input, name, stride) }
    x.mean(axis: [2, 3]).dot(@weights["fc.weight"].transpose) + @weights["fc.bias"]
  end

  private

  # A batch norm that no longer learns is one factor and one term for each channel.
  def scale_and_shift(name)
    weight, bias, mean, variance = %w[weight bias running_mean running_var].map { @weights.fetch("#{name}.#{_1}") }
    scale = weight / (variance + 1e-5).sqrt
    [scale, bias - (mean * scale)].map { _1[true, :new, :new].compute }
  end

  def block(input, name, stride)
    shortcut = stride == 1 ? input : layer(input, "#{name}.downsample.0", "#{name}.downsample.1", stride)
    hidden = layer(input, "#{name}.conv1", "#{name}.bn1", stride).maximum(0)
    (layer(hidden, "#{name}.conv2", "#{name}.bn2", 1) + shortcut).maximum(0)
  end

  def layer(input, convolution, norm, stride)
    weights = @weights.fetch("#{convolution}.weight")
    scale, shift = @norms.fetch(norm)
    (input.conv2d(weights, stride:, padding: weights.shape.last / 2) * scale) + shift
  end
end
