# frozen_string_literal: true

# Blurs a picture, with images and a sampler: ruby blur.rb INPUT.png [OUTPUT.png]
require "chunky_png"
require "opencl_rust"

picture = ChunkyPNG::Image.from_file(ARGV.fetch(0) { abort "usage: ruby blur.rb INPUT.png [OUTPUT.png]" })
shape = [picture.width, picture.height]

gpu = OpenCL.compute
sharp = gpu.image(picture.to_rgba_stream, shape:, format: :rgba8)
soft = gpu.image(shape:, format: :rgba8)
gpu.load("#{__dir__}/blur.cl").blur(sharp, soft, gpu.sampler(address: :clamp_to_edge), 3.0, global: shape)

ChunkyPNG::Image.from_rgba_stream(*shape, gpu.read(soft)).save(ARGV.fetch(1, "blurred.png"))
