# frozen_string_literal: true

# Our side of the array benchmark, and Numo's.
require_relative "serving"

# The inputs of one size. Each row gives the work to time, and a check of its last result.
class ArrayRows
  LABELS = 1024

  def initialize(library, count)
    @library = library
    @a = library.uniform(1024)
    @x = library.uniform(count)
    @y = library.uniform(count)
    side = 1 << (count.bit_length / 2)
    @square = library.uniform(count).reshape(count / side, side)
    @narrow = library.uniform(count).reshape(count / 16, 16)
    @keys = library.keys(count)
    @digits = @keys & 15
    @labels = library.integers(LABELS, count)
    @places = library.integers(count, count)
  end

  def small = [-> { @a + @a }, ->(z) { near?(z[-1], 2 * @a[-1]) }]
  def add = [-> { @x + @y }, ->(z) { near?(z[-1], @x[-1] + @y[-1]) }]
  def polynomial = [-> { (2 * @x) + (@y * @y) - 1 }, ->(z) { near?(z[-1] + 2, (2 * @x[-1]) + (@y[-1]**2) + 1) }]
  def distance = [-> { ((@x - @y) * (@x - @y)).sum }, ->(sum) { plausible?(sum, @x.size / 6.0) }]
  def total = [-> { @x.sum }, ->(sum) { plausible?(sum, @x.size / 2.0) }]
  def long_rows = [-> { @square.sum(axis: 1) }, ->(sums) { near?(sums[-1], @square[-1, true].to_a.sum) }]
  def short_rows = [-> { @narrow.sum(axis: 1) }, ->(sums) { near?(sums[-1], @narrow[-1, true].to_a.sum) }]
  def columns = [-> { @narrow.sum(axis: 0) }, ->(sums) { plausible?(sums[-1], @narrow.shape[0] / 2.0) }]
  def transposed = [-> { @library.transposed(@square) }, ->(z) { z[-1, 1] == @square[1, -1] }]
  def running_sums = [-> { @digits.cumsum }, ->(sums) { sums[-1] == @digits.sum }]
  def argmax = [-> { @x.argmax }, ->(place) { @x[place] == @x.max }]
  def variance = [-> { @x.var }, ->(variance) { plausible?(variance, 1 / 12.0) }]
  def median = [-> { @x.median }, ->(median) { plausible?(median, 0.5) }]
  def selected = [-> { @x[@x > 0.5] }, ->(z) { z.min > 0.5 && plausible?(z.size, @x.size / 2.0) }]
  def taken = [-> { @x[@places] }, ->(z) { z[-1] == @x[@places[-1]] }]
  def normal = [-> { @library.normal(@x.size) }, ->(z) { plausible?(z.stddev, 1) }]
  def bincount = [-> { @labels.bincount }, ->(counts) { counts.sum == @labels.size }]
  def uniq = [-> { @places.uniq }, ->(z) { rising?(z) && plausible?(z.size, @x.size * (1 - Math.exp(-1))) }]
  def sorted = [-> { @keys.sort }, ->(keys) { rising?(keys) && keys[-1] == @keys.max }]
  def sort_index = [-> { @x.sort_index }, ->(places) { rising?(@x[places[-999..]]) }]
  def sorted_rows = [-> { @square.sort(axis: 1) }, ->(z) { z[-1, true].to_a == @square[-1, true].to_a.sort }]
  def top_ten = [-> { @square.max(10, axis: 1) }, ->(z) { z[-1, true].to_a == @square[-1, true].to_a.max(10) }]
  def list_up = listed.to_a.then { |floats| [-> { @library.array(floats) }, ->(z) { z[-1] == floats.last }] }
  def list_down = listed.then { |array| [-> { array.to_a }, ->(floats) { floats.last == array[-1] }] }

  def scatter_add
    [-> { @library.zeros(LABELS).scatter_add(@labels, @x) }, ->(sums) { near?(sums.sum, @x.sum) }]
  end

  def stencil
    m = @square
    [-> { m[0..-3, 1..-2] + m[2.., 1..-2] + m[1..-2, 0..-3] + m[1..-2, 2..] - (4 * m[1..-2, 1..-2]) },
     ->(z) { near?(z[0, 0] + 5, m[0, 1] + m[2, 1] + m[1, 0] + m[1, 2] - (4 * m[1, 1]) + 5) }]
  end

  def softmax
    work = lambda do
      powers = @library.exp(@square - @square.max(axis: 1, keepdims: true))
      powers / powers.sum(axis: 1, keepdims: true)
    end
    [work, ->(z) { near?(z[-1, true].to_a.sum, 1) }]
  end

  private

  def listed = @x[0...(@x.size / 64)]
  def rising?(array) = array[0...999].to_a.then { _1 == _1.sort }
  def near?(got, wanted) = (got - wanted).abs <= 1e-4 * wanted.abs
  def plausible?(sum, likely) = @library.sums_roughly? || (sum - likely).abs <= 0.01 * likely
end

# What differs between the two libraries.
class DeviceArrays
  def initialize
    @gpu = Serving.compute
    @random = @gpu.random(seed: 1)
  end

  def uniform(count) = @random.uniform(count)
  def normal(count) = @random.normal(count)
  def keys(count) = @random.integers(0...(2**32), count, :uint)
  def integers(limit, count) = @random.integers(0...limit, count)
  def zeros(count) = @gpu.zeros(count)
  def array(floats) = @gpu.array(floats)
  def lacks?(_row) = false
  def exp(array) = array.exp
  def transposed(array) = array.transpose.dup
  def sums_roughly? = false
  def finish = @gpu.finish
end

# The same for Numo.
class NumoArrays
  def initialize = require("numo/narray")
  def uniform(count) = Numo::SFloat.new(count).rand
  def keys(count) = Numo::UInt32.from_binary(Random.new(1).bytes(4 * count))
  def normal(count) = Numo::SFloat.new(count).rand_norm
  def integers(limit, count) = Numo::Int32.new(count).rand(limit)
  def array(floats) = Numo::SFloat.cast(floats)
  def lacks?(row) = %w[scatter_add uniq top_ten].include?(row)
  def exp(array) = Numo::NMath.exp(array)
  def transposed(array) = array.transpose.dup
  def finish = nil

  # It adds floats one by one, so a long sum stops growing.
  def sums_roughly? = true
end

library = ENV["BENCH_LIBRARY"] == "Numo" ? NumoArrays.new : DeviceArrays.new
LIVE_OBJECTS = Array.new(Integer(ENV.fetch("BENCH_LIVE_OBJECTS", 0))) { "object #{_1}" }.freeze
inputs = Hash.new { |all, count| all[count] = ArrayRows.new(library, count) }
Serving.serve(library) { |row, bytes| inputs[bytes / 4].public_send(row) unless library.lacks?(row) }
