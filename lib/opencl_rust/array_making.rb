# frozen_string_literal: true

require_relative "npy"

module OpenCL
  # The methods of a Compute that make an array from others, or from a file.
  class Compute
    def zeros_like(array, element = nil) = _own(array).then { zeros(_1.shape, element || _1.type) }
    def ones_like(array, element = nil) = _own(array).then { ones(_1.shape, element || _1.type) }
    def where(mask, chosen, other) = _own(mask).send(:_choose, chosen, other)
    def load_array(source, type: nil) = Npy.read(source) { |reader| _read_npy(reader, type) }

    def concatenate(arrays, axis: 0)
      first, *others = _own_each(arrays, :concatenate)
      first.send(:_followed_by, others, axis)
    end

    def stack(arrays, axis: 0)
      arrays = _own_each(arrays, :stack)
      shapes = arrays.map(&:shape).uniq
      raise ArgumentError, "the shapes #{shapes[0]} and #{shapes[1]} do not match: stack takes one" unless shapes.one?

      concatenate(arrays.map { _1.expand_dims(axis) }, axis:)
    end

    private

    def _own_each(arrays, method)
      raise TypeError, "#{method} takes an Array of arrays, as in gpu.#{method}([x, y])" unless arrays.is_a?(Array)
      raise ArgumentError, "#{method} needs at least one array" if arrays.empty?

      _own_together(arrays)
    end
  end
end
