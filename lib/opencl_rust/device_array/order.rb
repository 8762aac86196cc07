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

    private

    # `min`, `max`, `argmin` or `argmax` of `count` elements.
    def _several(name, count, axis, keepdims, &)
      raise ArgumentError, "#{name}(#{count}) keeps every axis, so it takes no keepdims:" if keepdims
      return _best(count, name == :max, &) unless axis || name.start_with?("arg")
      return reshape(size).public_send(name, count, axis: 0, &) unless axis

      _several_along(name, count, _axis(axis), &)
    end

    def _several_along(name, count, axis, &)
      best = 0...[_natural(count, "the number of elements"), shape[axis]].min
      case name
      when :min then sort(axis:, &)._along(axis, best).dup
      when :max then sort(axis:, &).reverse(axis:)._along(axis, best).dup
      when :argmin then sort_index(axis:, &)._along(axis, best).dup
      else _places_of_largest(axis, best, &)
      end
    end

    # The axis is sorted backwards, so that the first of equal elements comes out first.
    def _places_of_largest(axis, best, &)
      from_the_end = reverse(axis:).sort_index(axis:, &).reverse(axis:)._along(axis, best)
      (shape[axis] - 1 - from_the_end).compute
    end
  end
end
