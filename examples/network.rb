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

weights = { first: random.normal([2, 64]), bias: random.normal(64) / 2, second: random.normal([64, 3]) / 8 }
scores = ->(own, inputs) { (inputs.dot(own[:first]) + own[:bias]).maximum(0).dot(own[:second]) }
cross_entropy = ->(own) { -scores[own, points].log_softmax.take_along(labels[true, :new], axis: 1).mean }

# Adam keeps a running mean of each slope and of its square.
means, squares = Array.new(2) { weights.transform_values { gpu.zeros_like(_1) } }
1.upto(steps) do |step|
  gpu.scope do
    _loss, slopes = gpu.value_and_grad(weights, &cross_entropy)
    slopes.each do |name, slope|
      means[name] = (0.9 * means[name]) + (0.1 * slope)
      squares[name] = (0.999 * squares[name]) + (0.001 * slope * slope)
      weights[name] -= 0.01 / (1 - (0.9**step)) * means[name] / ((squares[name] / (1 - (0.999**step))).sqrt + 1e-8)
    end
    [weights, means, squares]
  end
end

points, labels = spirals.call
right = scores[weights, points].argmax(axis: 1).eq(labels).count
puts "#{(100.0 * right / count).round(1)}% of new points are put on the right spiral"
