# frozen_string_literal: true

# Lets heat spread over a plate, from its hot top edge and a hot spot: ruby heat.rb [OUTPUT.png [SIDE [STEPS]]]
require "chunky_png"
require "opencl_rust"

side = Integer(ARGV.fetch(1, 400))
steps = Integer(ARGV.fetch(2, 10_000))

gpu = OpenCL.compute
plate = gpu.zeros([side, side])
plate[0] = 1.0
spot = (side * 5 / 10)...(side * 7 / 10)

steps.times do
  plate[spot, spot] = 1.0
  plate[1..-2, 1..-2] = (plate[..-3, 1..-2] + plate[2.., 1..-2] + plate[1..-2, ..-3] + plate[1..-2, 2..]) / 4
end
puts "mean temperature: #{plate.mean.round(5)}"

# Red, green and blue light up one after the other, as in glowing iron.
pixels = (((3 * plate[:rest, :new]) - [0, 1, 2]).clamp(0, 1) * 255).astype(:uchar)
ChunkyPNG::Image.from_rgb_stream(side, side, pixels.to_binary).save(ARGV.fetch(0, "heat.png"))
