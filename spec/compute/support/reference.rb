# frozen_string_literal: true

# What each operation must give, in plain Ruby. Results are wrapped or rounded afterwards, by ElementType#cast.
module Reference
  module_function

  def nan?(value) = value.is_a?(Float) && value.nan?

  def quotient(a, b) = a.is_a?(Float) ? a / b : Rational(a, b).truncate

  def remainder(a, b)
    return Float::NAN if a.is_a?(Float) && b.zero?

    (a.abs % b.abs) * (a.negative? ? -1 : 1)
  end

  def power(a, b)
    return b.negative? ? quotient(1, a).pow(-b, 2**64) : a.pow(b, 2**64) if a.is_a?(Integer)

    result = a**b
    return result if result.real?

    a.infinite? ? a.abs**b : Float::NAN
  end

  def real(function, x) = x.negative? ? Float::NAN : Math.public_send(function, x)
  def whole(rounding, x) = x.finite? ? x.public_send(rounding) : x

  def saturate(value, type)
    return 0 if value.nan?

    value.clamp(-1e30, 1e30).truncate.clamp(type.min, type.max)
  end

  # The indexes that sort `values`: stable, with NaN last.
  def order(values)
    nans, numbers = values.each_index.partition { |index| nan?(values[index]) }
    numbers.group_by { |index| values[index] + 0 }.sort_by(&:first).flat_map(&:last) + nans
  end

  # The same for largest first. Equal values still keep their order, and NaN is still last.
  def falling_order(values) = order(values.map(&:-@))

  def sort(values) = order(values).map { |index| values[index] }

  # `:min` or `:max`, skipping NaN.
  def extreme(which, values) = values.reject { |value| nan?(value) }.public_send(which) || values.first
  def index_of(which, values) = values.index(extreme(which, values)) || (0 unless values.empty?)

  def running_sums(values)
    total = 0
    values.map { |value| total += value }
  end

  def histogram(values, bins, range)
    low = range.begin.to_r
    scale = bins / (range.end.to_r - low)
    values.tally.each_with_object([0] * bins) do |(value, count), counts|
      counts[[((value.to_r - low) * scale).floor, bins - 1].min] += count if !nan?(value) && range.cover?(value)
    end
  end

  def nest(values, shape) = shape.drop(1).reverse.reduce(values) { |rows, length| rows.each_slice(length).to_a }
  def indexes(shape) = shape.empty? ? [[]] : [*0...shape.first].product(*shape.drop(1).map { [*0..._1] })

  # The flat values of an array of `shape`, stretched to `target`.
  def broadcast(values, shape, target)
    nested = nest(values, shape)
    indexes(target).map { |index| nested.dig(*index.last(shape.size).zip(shape).map { |at, length| at % length }) }
  end

  # The flat values of the array whose runs along `axis` are `lanes`. Its other axes are those of `shape`.
  def from_lanes(lanes, shape, axis)
    inner = shape.drop(axis + 1).reduce(1, :*)
    inner.zero? ? [] : lanes.each_slice(inner).flat_map { |block| block.transpose.flatten }
  end

  # The runs of values along `axis`, in the order of the reduced array.
  def lanes(values, shape, axis)
    return Array.new(shape.dup.tap { _1[axis] = 1 }.reduce(:*)) { [] } if values.empty?

    inner = shape.drop(axis + 1).reduce(1, :*)
    values.each_slice(shape[axis] * inner).flat_map { |block| block.each_slice(inner).to_a.transpose }
  end
end
