# frozen_string_literal: true

require "chunky_png"
require "fileutils"

# RGBA bytes, row by row, to and from PNG files.
Picture = Struct.new(:width, :height, :pixels) do
  def self.of(canvas) = new(canvas.width, canvas.height, canvas.to_rgba_stream)

  def self.read(path)
    of(ChunkyPNG::Canvas.from_blob(File.binread(path)))
  rescue SystemCallError => e
    abort "bin/demo: cannot read #{path}: #{e.class.new.message}"
  rescue ChunkyPNG::SignatureMismatch
    abort "bin/demo: #{path} is not a PNG file"
  rescue StandardError => e # The decoder meets some damage with whatever Ruby raises.
    abort "bin/demo: #{path} is a damaged PNG file: #{e.message.lines.first.chomp}"
  end

  # Discs on a chequerboard: hard edges, on which a blur shows.
  def self.draw
    canvas = ChunkyPNG::Canvas.new(640, 400, :white)
    [*0...16].product([*0...10]).select { |square| square.sum.odd? }.each do |column, row|
      canvas.rect(40 * column, 40 * row, (40 * column) + 39, (40 * row) + 39, :midnightblue, :midnightblue)
    end
    %i[crimson gold seagreen].each.with_index(1) { |colour, place| canvas.circle(160 * place, 200, 70, colour, colour) }
    of(canvas)
  end

  def write(path)
    FileUtils.mkdir_p(File.dirname(path))
    ChunkyPNG::Canvas.from_rgba_stream(width, height, pixels).save(path, :fast_rgba)
  rescue SystemCallError => e
    abort "bin/demo: cannot write #{path}: #{e.class.new.message}"
  end
end
