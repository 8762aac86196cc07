# frozen_string_literal: true

# Draws the histogram of made-up response times, and lists the ten slowest: ruby histogram.rb [REQUESTS]
require "opencl_rust"

gpu = OpenCL.compute
times = gpu.map("40 * exp(z / 2)", z: gpu.random(seed: 42).normal(Integer(ARGV.fetch(0, 10_000_000))))

counts = times.histogram(16, 0...160).to_a
counts.each_with_index do |count, bin|
  puts "#{(bin * 10).to_s.rjust(3)} ms #{"#" * (60 * count / counts.max)} #{count}"
end
puts "slowest: #{times.max(10).to_a.map(&:round).join(" ")}"
