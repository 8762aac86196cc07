# frozen_string_literal: true

module OpenCL
  # The methods that rearrange an array.
  class DeviceArray
    def ndim = shape.size
    def broadcast_to(*shape) = _broadcast_to(shape)
    def diagonal(offset = 0) = _diagonal(offset)
    def tril(offset = 0) = _triangle(offset, true)
    def triu(offset = 0) = _triangle(offset, false)
    def pad(widths, mode: :zero) = _pad(widths, mode)

    def squeeze(axis: nil)
      dropped, long = _axes(axis).partition { shape[_1] == 1 }
      raise ArgumentError, "axis #{long.first} of the shape #{shape} is not of length 1" if axis && long.any?

      lengths = _lengths_without(dropped)
      reshape(lengths.empty? ? 1 : lengths)
    end

    def expand_dims(axis)
      unless _integer(axis, "the axis").between?(-ndim - 1, ndim)
        raise ArgumentError, "axis #{axis} is out of range for a new axis of the shape #{shape}"
      end

      reshape(shape.insert(axis, 1))
    end

    def reverse(axis: nil)
      reversed = _axes(axis)
      self[*shape.map.with_index { |length, each| reversed.include?(each) && length > 1 ? (-1..0).step(-1) : true }]
    end

    def roll(by, axis: nil)
      return reshape(size).roll(by, axis: 0).reshape(shape) unless axis

      axes = [axis].flatten
      distances = by.is_a?(Array) ? by : [by] * axes.size
      if axes.empty? || distances.size != axes.size
        raise ArgumentError, "roll takes one distance, or one for each of the axes #{axes}, not #{by}"
      end

      axes.zip(distances).reduce(self) { |array, (each, distance)| array._roll_along(_axis(each), distance) }
    end

    def tile(*counts)
      counts = counts.flatten.each { _natural(_1, "a count") }
      rank = [ndim, counts.size].max
      pairs = [counts, shape].map { |list| ([1] * (rank - list.size)) + list }.transpose
      reshape(pairs.map { |_, length| [1, length] }).broadcast_to(pairs).reshape(pairs.map { _1.reduce(:*) })
    end

    def repeat(count, axis: nil)
      return reshape(size).repeat(count, axis: 0) unless axis

      axis = _axis(axis)
      return take(_repeated_places(_upload(count, nil), shape[axis]), axis:) unless count.is_a?(Numeric)

      lengths = shape
      lengths[axis] *= _natural(count, "the count")
      expand_dims(axis + 1).broadcast_to(shape.insert(axis + 1, count)).reshape(lengths)
    end

    def split(parts, axis: 0)
      axis = _axis(axis)
      length = shape[axis]
      cuts = parts.is_a?(Array) ? parts.map { _cut_at(_1, length) } : _even_cuts(parts, length)
      [0, *cuts, length].each_cons(2).map { |first, stop| _along(axis, first...[first, stop].max) }
    end

    protected

    # The view that has `index` along one axis.
    def _along(axis, index) = self[*Array.new(axis, true), index]

    def _roll_along(axis, distance)
      length = shape[axis]
      cut = -_integer(distance, "the distance") % [length, 1].max
      _along(axis, cut...length).send(:_followed_by, _along(axis, 0...cut), axis)
    end

    private

    def _lengths_without(axes) = shape.reject.with_index { |_, axis| axes.include?(axis) }

    # Each place of an axis, as often as its count says.
    def _repeated_places(counts, length)
      raise TypeError, "the counts must be integers, not :#{counts.type}" if PARTS.key?(counts.type) && length.positive?

      if counts.shape != [length]
        raise ArgumentError,
              "an axis of size #{length} takes as many counts, not #{counts.shape}"
      end

      _natural(counts.min || 0, "a count")
      raise ArgumentError, "the counts add up to more than 2**63" if counts.mean * length >= 2**63

      one_to_total = _upload([1], :long).broadcast_to(counts.sum.to_i).cumsum
      counts.astype(:long).cumsum.search_sorted(one_to_total)
    end

    def _cut_at(place, length)
      is_inside = _integer(place, "a place").abs <= length
      raise IndexError, "index #{place} is out of range for an axis of size #{length}" unless is_inside

      place.negative? ? place + length : place
    end

    def _even_cuts(parts, length)
      unless _integer(parts, "the number of parts").between?(1, [length, 1].max) && (length % parts).zero?
        raise ArgumentError,
              "an axis of size #{length} has no #{parts} equal parts; give the places to cut at, in an Array"
      end

      (1...parts).map { _1 * length / parts }
    end
  end
end
