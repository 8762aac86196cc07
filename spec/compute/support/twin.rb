# frozen_string_literal: true

# A DeviceArray of `:int` with two axes, beside what it must hold.
#
# The model is a grid of cells. A view has the same cell objects as its array, so writes show in both.
class Twin
  Cell = Struct.new(:value)
  INT = ElementType[:int]

  attr_reader :array

  def self.of(array, values) = new(array, INT.cast(values).map { Cell.new(_1) }.each_slice(array.shape.last).to_a)

  def initialize(array, rows)
    @array = array
    @rows = rows
  end

  def shape = [@rows.size, @rows.first.size]
  def size = cells.size
  def cells = @rows.flatten
  def values = cells.map(&:value)
  def rows = values.each_slice(shape.last).to_a
  def stretched(target) = Reference.broadcast(values, shape, target)

  # Changes the model alone.
  def values=(values)
    cells.zip(INT.cast(values)) { |cell, value| cell.value = value }
  end

  def add(amount) = self.values = values.map { _1 + amount }

  # Both are Ranges with a step, whose ends are not negative.
  def view(rows, columns)
    Twin.new(array[rows, columns], @rows.values_at(*rows).map { |row| row.values_at(*columns) })
  end

  def transpose = Twin.new(array.transpose, @rows.transpose)

  def plus_zero = Twin.of(array + 0, values)

  # The cells of these rows, which are listed in any order.
  def cells_of_rows(rows) = @rows.values_at(*rows).flatten

  def right? = array.to_a.flatten == values

  def verify
    actual = array.to_a.flatten
    raise "an array of the shape #{shape} holds #{actual}, not #{values}" unless actual == values
  end
end
