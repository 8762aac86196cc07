# frozen_string_literal: true

# Draws the Mandelbrot set: ruby mandelbrot.rb [OUTPUT.png [WIDTH]]
require "chunky_png"
require "opencl_rust"

width = Integer(ARGV.fetch(1, 1200))
height = width * 3 / 4

gpu = OpenCL.compute
across, up = [width, height].map { (gpu.arange(_1) - ((_1 - 1) / 2.0)) * (3.2 / width) }
# How soon each point escapes, or -1 if it belongs to the set. The fraction removes the bands between whole counts.
escapes = gpu.map(<<~C, real: across - 0.7, imaginary: -up[true, :new], limit: 500, type: :float)
  float x = 0, y = 0;
  for (int steps = 0; steps < limit; steps++) {
    if (x * x + y * y >= 256) return fmax(steps + 3 - log2(log2(x * x + y * y)), 0.0);
    float next = x * x - y * y + real;
    y = 2 * x * y + imaginary, x = next;
  }
  return -1;
C
shades = escapes[:rest, :new]
pixels = gpu.where(shades < 0, 0, 127.5 - (127.5 * ((0.9 * shades.sqrt) + [-1.2, -0.7, -0.1]).cos)).round.astype(:uchar)

ChunkyPNG::Image.from_rgb_stream(width, height, pixels.to_binary).save(ARGV.fetch(0, "mandelbrot.png"))
