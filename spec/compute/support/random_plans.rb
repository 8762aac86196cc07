# frozen_string_literal: true

# The steps of a RandomProgram that the scheduler plans together: scopes, recordings, reductions and products.
module RandomPlans
  def scope
    source = operand
    keep(Twin.of(@gpu.scope { (source.array + 1) * 2 }, source.values.map { (_1 + 1) * 2 }))
  end

  # A result, and a write to its input, in one scope.
  def scope_with_a_write
    target = operand
    array = target.array
    doubled = Twin.of(@gpu.scope { (array * 2).tap { array[true] = array + 1 } }, target.values.map { _1 * 2 })
    target.add(1)
    keep(doubled)
  end

  def replay_twice
    target = operand
    array = target.array
    step = @gpu.queue.record { array[true] = array - array.max(axis: 1, keepdims: true) + array[0] }
    2.times do
      step.enqueue
      rows = target.rows
      target.values = rows.flat_map { |row| row.zip(rows.first).map { |own, top| own - row.max + top } }
    end
  end

  def sum_rows
    source = operand
    keep(Twin.of(source.array.sum(axis: 1, keepdims: true).astype(:int), source.rows.map(&:sum)))
  end

  def centre_rows
    source = operand
    centred = source.array - source.array.min(axis: 1, keepdims: true)
    keep(Twin.of(centred, source.rows.flat_map { |row| row.map { _1 - row.min } }))
  end

  def multiply
    left = operand
    right = operand([left.shape.last / 2] * 2)
    left = left.view((0..(left.shape.first - 1)).step(1), (0..(right.shape.first - 1)).step(1))
    sums = left.rows.product(right.rows.transpose).map { |row, column| dot(row, column) + 1 }
    keep(Twin.of((left.array.dot(right.array) + 1).astype(:int), sums))
  end

  private

  def dot(row, column) = row.zip(column).sum { _1.reduce(:*) }
end
