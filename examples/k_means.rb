# frozen_string_literal: true

# Finds the centres of three made-up clouds of points: ruby k_means.rb [POINTS]
require "opencl_rust"

gpu = OpenCL.compute
count = Integer(ARGV.fetch(0, 3_000_000))
points = gpu.array([[-5, 5], [0, 0], [6, 3]]).tile(count / 3, 1) + gpu.random(seed: 1).normal([count / 3 * 3, 2])

centres = points[0...3]
20.times do
  nearest = ((points[true, :new] - centres)**2).sum(axis: -1).argmin(axis: 1)
  sums = gpu.zeros_like(centres).scatter_add(nearest, points)
  centres = sums / nearest.bincount(size: 3)[true, :new]
end
p(centres.to_a.map { |centre| centre.map { _1.round(2) } })
