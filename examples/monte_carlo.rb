# frozen_string_literal: true

# Estimates pi from the share of random points that fall in a circle: ruby monte_carlo.rb [POINTS]
require "opencl_rust"

points = Integer(ARGV.fetch(0, 10_000_000))

gpu = OpenCL.compute
random = gpu.random(seed: 42)
inside = gpu.count("x * x + y * y < 1", x: random.uniform(points), y: random.uniform(points))

puts "pi is about #{4.0 * inside / points}"
