# frozen_string_literal: true

# Draws the Mandelbrot set: ruby mandelbrot.rb [OUTPUT.png [WIDTH]]
require "chunky_png"
require "opencl_rust"

width = Integer(ARGV.fetch(1, 1200))
height = width * 3 / 4

gpu = OpenCL.compute
pixels = gpu.zeros([height, width, 4], :uchar)
gpu.load("#{__dir__}/mandelbrot.cl").mandelbrot(pixels, [-0.7, 0.0], 3.2 / width, 500, global: [width, height])

ChunkyPNG::Image.from_rgba_stream(width, height, pixels.to_binary).save(ARGV.fetch(0, "mandelbrot.png"))
