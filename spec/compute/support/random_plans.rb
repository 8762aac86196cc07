# frozen_string_literal: true

# The steps of a RandomProgram that the scheduler plans together: scopes, joins, reductions and products.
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

  def step_twice
    target = operand
    array = target.array
    2.times do
      @gpu.scope { array[true] = array - array.max(axis: 1, keepdims: true) + array[0] }
      rows = target.rows
      target.values = rows.flat_map { |row| row.zip(rows.first).map { |own, top| own - row.max + top } }
    end
  end

  def copy = operand.then { keep(Twin.of(_1.array.dup, _1.values)) }

  def roll_in_a_scope
    source = operand
    by = @random.rand(source.shape.last)
    rolled = @gpu.scope { (source.array + 1).roll(by, axis: 1) * 2 }
    keep(Twin.of(rolled, source.rows.flat_map { |row| row.rotate(-by).map { (_1 + 1) * 2 } }))
  end

  # Structs are written whole, and read through a view of one field that was taken before.
  def write_structs
    source = operand
    pair = @gpu.struct(:Pair, first: :int, second: :int)
    pairs, fresh = Array.new(2) { @gpu.zeros(*source.shape, pair) }
    fresh[:second] = source.array
    field = pairs[:second]
    result = @gpu.scope do
      pairs[true] = fresh
      field + 1
    end
    keep(Twin.of(result, source.values.map { _1 + 1 }))
  end

  # The write before the exception is made, and the arrays of the scope are released.
  def end_a_scope_by_an_exception
    target = operand
    @gpu.scope do
      target.array[true] = target.array + 2
      raise IOError
    end
  rescue IOError
    target.add(2)
  end

  # What does not depend on the bad index is made, and stays readable.
  def meet_a_bad_index
    target = operand
    spoilt = operand.array + 0
    rows = @gpu.array([0, spoilt.shape.first])
    must_raise do
      @gpu.scope do
        target.array[true] = target.array + 1
        spoilt[0..1] = spoilt[rows]
      end
    end
    must_raise { (spoilt * 2).to_a }
    target.add(1)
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

  def must_raise
    yield
  rescue IndexError
    nil
  else
    raise "a bad index was not raised"
  end

  def dot(row, column) = row.zip(column).sum { _1.reduce(:*) }
end
