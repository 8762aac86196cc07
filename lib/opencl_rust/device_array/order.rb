# frozen_string_literal: true

module OpenCL
  # Sorting, searching, and reading by places. A block is passed on, for the native method to refuse.
  class DeviceArray
    def sort(axis: nil, &block) = _sort(axis, &block)
    def sort_index(axis: nil, &block) = _sort_index(axis, &block)
    def take(indices, axis: nil) = _take(indices, axis)
    def take_along(indices, axis:) = _take_along(indices, axis)
    def bincount(weights: nil, size: nil) = _bincount(weights, size)

    def where(*choices)
      return _where if choices.empty?

      raise ArgumentError, "mask.where gives the places that are set. To choose elements, use gpu.where(mask, a, b)"
    end

    def uniq(&)
      sorted = reshape(size).sort(&)
      return sorted if size < 2

      earlier = sorted[...-1]
      is_new = sorted[1..].ne(earlier) & ~earlier.isnan
      sorted.select(_upload([true], nil).send(:_followed_by, is_new, 0))
    end

    def search_sorted(values, side: :left)
      raise ArgumentError, "side: is :left or :right, not #{side.inspect}" unless %i[left right].include?(side)

      places = _search(values, side == :right)
      values.is_a?(Numeric) ? places[0] : places
    end

    protected

    # The places of its `count` largest or smallest along an axis, or the elements there. NaN is the worst of both.
    def _best_along(name, count, axis, &)
      best = 0...[count, shape[axis]].min
      keys = name.end_with?("max") ? _opposite : self
      return keys.sort_index(axis:, &)._along(axis, best).dup if name.start_with?("arg")

      found = keys.sort(axis:, &)._along(axis, best)
      name == :max ? found._opposite.compute : found.dup
    end

    # Elements that sort the other way round, and whose opposite is the array again.
    def _opposite = _floats? ? -self : ~self

    private

    # `min`, `max`, `argmin` or `argmax` of `count` elements.
    def _several(name, count, axis, keepdims, &)
      _refuse_count_like_an_axis(name, count) unless axis
      _natural(count, "the number of elements")
      raise ArgumentError, "#{name}(#{count}) keeps every axis, so it takes no keepdims:" if keepdims
      return _best_along(name, count, _axis(axis), &) if axis

      (name.start_with?("arg") ? reshape(size) : _contenders(count, name == :max))._best_along(name, count, 0, &)
    end

    def _refuse_count_like_an_axis(name, count)
      return unless count.is_a?(Integer) && count.between?(-ndim, ndim - 1)

      raise ArgumentError, "#{name}(#{count}) could mean an axis or a count. Along an axis it is " \
                           "x.#{name}(axis: #{count}), and so many of all elements are " \
                           "x.flatten.#{name}(#{count.abs}, axis: 0)"
    end
  end
end
