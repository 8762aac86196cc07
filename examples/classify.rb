# frozen_string_literal: true

# Gives the five likeliest of ImageNet's classes for a picture: ruby classify.rb model.safetensors PICTURE.png
# The weights are those of timm/resnet18.a1_in1k.
require "chunky_png"
require "opencl_rust"
require_relative "support/res_net"

abort "Give the model's .safetensors file, and a PNG." unless ARGV.size == 2

gpu = OpenCL.compute
model = ResNet.new(gpu.load_arrays(ARGV[0]))
png = ChunkyPNG::Image.from_file(ARGV[1])
pixels = gpu.array(png.to_rgb_stream, :uchar).reshape(png.height, png.width, 3)

# The model has learnt from the middle 224 pixels of pictures whose shorter side has 235.
sides = [png.height, png.width].then { |both| both.map { _1 * 235 / both.min } }
middle = pixels.resize(sides)[*sides.map { ((_1 - 224) / 2)...((_1 + 224) / 2) }]
normalised = ((middle / 255.0) - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]

shares = model.scores(normalised.transpose(2, 0, 1)[:new])[0].softmax
shares.argmax(5).to_a.each { puts "class #{_1}: #{(100 * shares[_1]).round(2)}%" }
