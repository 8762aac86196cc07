# frozen_string_literal: true

# Lets a cloud of stars fall together, and shows where the time went: ruby nbody.rb [STARS [STEPS]]
require "opencl_rust"

stars = Integer(ARGV.fetch(0, 4096))
steps = Integer(ARGV.fetch(1, 100))
interval = 0.01
tile = 64

gpu = OpenCL.compute
kernels = gpu.load("#{__dir__}/nbody.cl", defines: { TILE: tile })
position = gpu.random(seed: 42).normal([stars, 3])
velocity = gpu.zeros([stars, 3])
radius = -> { Math.sqrt(gpu.sum("x * x", x: position) / stars).round(3) }

puts "radius before: #{radius.call}"
report = gpu.profile do
  steps.times do
    kernels.accelerate(position, velocity, stars, interval, global: stars.fdiv(tile).ceil * tile, local: tile)
    gpu.map("x + v * dt", x: position, v: velocity, dt: interval, into: position)
  end
  puts "radius after: #{radius.call}"
  puts "drift: #{velocity.mean(axis: 0).to_a.map { _1.round(4) }}"
end

puts "", report
report.save("nbody.json")
