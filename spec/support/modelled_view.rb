# frozen_string_literal: true

# A DeviceArray of `:uint`, and the numbers that it must hold.
ModelledArray = Struct.new(:array, :numbers)

# Some elements of a ModelledArray.
class ModelledView
  attr_reader :model, :start, :size

  def initialize(model, start, size)
    @model = model
    @start = start
    @size = size
  end

  def range = start...(start + size)
  def array = model.array[range]
  def numbers = model.numbers[range]

  # Changes the model as a kernel changes the array, and gives the new number.
  def add(index, amount) = model.numbers[start + index] = (model.numbers[start + index] + amount) % (2**32)
  def add_to_all(amount) = size.times { add(_1, amount) }
end
