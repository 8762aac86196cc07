# frozen_string_literal: true

# Plays Conway's Game of Life from five cells, the R-pentomino: ruby life.rb [OUTPUT.png [SIDE [GENERATIONS]]]
require "chunky_png"
require "opencl_rust"

side = Integer(ARGV.fetch(1, 600))
generations = Integer(ARGV.fetch(2, 1103))

gpu = OpenCL.compute
board = gpu.zeros([side, side], :uchar)
middle = ((side / 2) - 1)..((side / 2) + 1)
board[middle, middle] = [[0, 1, 1], [1, 1, 0], [0, 1, 0]]

# The board without its border, and the same moved by one cell in each direction. All nine are views.
cells = board[1..-2, 1..-2]
shifts = [0..-3, 1..-2, 2..-1]
squares = shifts.product(shifts).map { |rows, columns| board[rows, columns] }
traces = gpu.zeros(cells.shape, :uchar)

generations.times do
  neighbours = squares.sum - cells
  cells[true] = neighbours.eq(3) | (neighbours.eq(2) & cells)
  traces |= cells
end
puts "#{board.count} cells live after #{generations} generations"

# Living cells are white, and those that have ever lived are dark blue.
pixels = (traces[:rest, :new] * gpu.array([20, 40, 110], :uchar)) | (cells[:rest, :new] * 255)
ChunkyPNG::Image.from_rgb_stream(*cells.shape, pixels.to_binary).save(ARGV.fetch(0, "life.png"))
