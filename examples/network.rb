# frozen_string_literal: true

# Trains a network of two layers to tell three made-up spirals apart: ruby network.rb [POINTS [STEPS]]
require "opencl_rust"

count = Integer(ARGV.fetch(0, 30_000))
steps = Integer(ARGV.fetch(1, 1000))

gpu = OpenCL.compute
random = gpu.random(seed: 1)
spirals = lambda do
  labels = random.integers(0...3, count)
  radii = (random.uniform(count) * 0.9) + 0.1
  angles = (labels * (2 * Math::PI / 3)) + (4 * radii) + (0.15 * random.normal(count))
  [gpu.stack([radii * angles.cos, radii * angles.sin], axis: 1), labels]
end
points, labels = spirals.call
wanted = labels[true, :new].eq(gpu.arange(3))

first = random.normal([2, 64])
bias = random.normal(64) / 2
second = random.normal([64, 3]) / 8
hidden_layer = ->(inputs) { (inputs.dot(first) + bias).maximum(0) }

steps.times do
  hidden = hidden_layer.call(points)
  scores = hidden.dot(second)
  odds = (scores - scores.max(axis: 1, keepdims: true)).exp
  # The slopes of the mean cross-entropy, back through each layer.
  slopes = ((odds / odds.sum(axis: 1, keepdims: true)) - wanted) / count
  hidden_slopes = slopes.dot(second.transpose) * (hidden > 0)
  second -= hidden.transpose.dot(slopes) / 2
  first -= points.transpose.dot(hidden_slopes) / 2
  bias -= hidden_slopes.sum(axis: 0) / 2
end

points, labels = spirals.call
right = hidden_layer.call(points).dot(second).argmax(axis: 1).eq(labels).count
puts "#{(100.0 * right / count).round(1)}% of new points are put on the right spiral"
