# frozen_string_literal: true

# What blur.cl computes, in plain Ruby.
module HostBlur
  class << self
    # Takes and gives RGBA bytes.
    def call(pixels, width, radius)
      *colours, alpha = Array.new(4) { |channel| plane(pixels, channel) }
      weights = box_sums(alpha, width, radius)
      blurred = colours.map do |colour|
        sums = box_sums(colour.map.with_index { |value, index| value * alpha[index] }, width, radius)
        sums.map.with_index { |sum, index| sum / [weights[index], 1].max }
      end
      taps = ((2 * radius) + 1)**2
      [*blurred, weights.map { |weight| weight / taps }].transpose.flatten.pack("C*")
    end

    private

    def plane(pixels, channel) = Array.new(pixels.bytesize / 4) { |index| pixels.getbyte((4 * index) + channel) }

    def box_sums(plane, width, radius)
      across = plane.each_slice(width).map { |row| window_sums(row, radius) }
      across.transpose.map { |column| window_sums(column, radius) }.transpose.flatten
    end

    # The first and last values repeat beyond the ends.
    def window_sums(line, radius)
      total = 0
      running = [0, *[line.first] * radius, *line, *[line.last] * radius].map { |value| total += value }
      Array.new(line.size) { |index| running[index + (2 * radius) + 1] - running[index] }
    end
  end
end
