# frozen_string_literal: true

# `conv2d` and pooling in plain Ruby, on nested Arrays.
module PlainLayers
  module_function

  def pair(option) = option.is_a?(Array) ? option : [option, option]

  # For each window of a plane, its elements row by row, with nil for the padding.
  def windows(plane, size, stride:, padding: 0, dilation: 1)
    options = [size, stride, padding, dilation].map { pair(_1) }
    rows, columns = [plane.size, plane[0].size].zip(*options).map { taps(*_1) }
    rows.map { |ys| columns.map { |xs| ys.product(xs).map { |y, x| y && x && plane[y][x] } } }
  end

  # The indices that each window along one axis takes.
  def taps(length, size, stride, padding, dilation)
    (-padding..(length + padding - 1 - (dilation * (size - 1)))).step(stride).map do |first|
      Array.new(size) { first + (_1 * dilation) }.map { _1 if _1.between?(0, length - 1) }
    end
  end

  def pool(pictures, size, stride: size, padding: 0, &block)
    pictures.map { |planes| planes.map { |plane| windows(plane, size, stride:, padding:).map { _1.map(&block) } } }
  end

  def conv2d(pictures, weights, groups: 1, **steps)
    size = [weights[0][0].size, weights[0][0][0].size]
    pictures.map do |planes|
      grouped = planes.map { windows(_1, size, stride: 1, **steps) }.each_slice(planes.size / groups).to_a
      weights.each_with_index.map { |filter, output| filtered(grouped[output * groups / weights.size], filter.flatten) }
    end
  end

  # `channels` has the windows of each.
  def filtered(channels, weights)
    channels.transpose.map do |rows|
      rows.transpose.map { |window| window.flatten.zip(weights).sum { |value, weight| (value || 0) * weight } }
    end
  end
end
