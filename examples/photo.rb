# frozen_string_literal: true

# Resizes a photograph, sharpens it and rotates it: ruby photo.rb INPUT [OUTPUT] [WIDTH] [DEGREES]
require "opencl_rust"
require "vips"

input = ARGV.fetch(0) { abort "usage: ruby photo.rb INPUT [OUTPUT] [WIDTH] [DEGREES]" }
gpu = OpenCL.compute
photo = gpu.array(Vips::Image.new_from_file(input).autorot.colourspace(:srgb))

width = Integer(ARGV.fetch(2, 800))
height = [photo.shape[0] * width / photo.shape[1], 1].max
small = photo.resize([height, width])

# What a blur would take away is added once more.
bell = gpu.array([1, 4, 6, 4, 1]) / 16.0
soft = small.pad([[2, 2], [2, 2], [0, 0]], mode: :edge).convolve(bell.outer(bell), axis: [0, 1], mode: :valid)
sharp = small + (small - soft)

# Each pixel comes from its place turned back about the centre. The picture turns clockwise.
cosine, sine = Complex.polar(1.0, Float(ARGV.fetch(3, 10)) * Math::PI / 180).rect
middle = [(height - 1) / 2.0, (width - 1) / 2.0]
down = gpu.arange(height, :float)[true, :new] - middle[0]
across = gpu.arange(width, :float) - middle[1]
turned = sharp.sample(middle[0] + (cosine * down) - (sine * across), middle[1] + (sine * down) + (cosine * across))

turned.round.astype(:uchar).to_vips.write_to_file(ARGV.fetch(1, "turned.png"))
