# frozen_string_literal: true

# Blurs a picture, finds its edges and crops it: ruby edges.rb INPUT.png [OUTPUT.png]
require "chunky_png"
require "opencl_rust"

picture = ChunkyPNG::Image.from_file(ARGV.fetch(0) { abort "usage: ruby edges.rb INPUT.png [OUTPUT.png]" })
abort "The picture must be at least 11 pixels each way." if [picture.width, picture.height].min < 11

gpu = OpenCL.compute
colours = gpu.array(picture.to_rgb_stream, :uchar).reshape(picture.height, picture.width, 3)
grey = colours.dot([0.299, 0.587, 0.114])

bell = ((gpu.arange(-4, 5, 1, :float)**2) / -4.5).exp
soft = grey.convolve(bell.outer(bell) / (bell.sum**2))

sobel = gpu.array([1.0, 2.0, 1.0]).outer([1, 0, -1])
edges = soft.convolve(sobel).hypot(soft.convolve(sobel.transpose))

# The zeros beyond the picture make edges of their own, as far in as both filters reach.
cropped = edges[5..-6, 5..-6].astype(:uchar)
pixels = cropped[false, :new].tile(3)
ChunkyPNG::Image.from_rgb_stream(*cropped.shape.reverse, pixels.to_binary).save(ARGV.fetch(1, "edges.png"))
