# frozen_string_literal: true

module OpenCL
  module Arrays
    # Arrays whose first two axes are the rows and the columns of a picture.
    module Pictures
      include Basics
      extend self

      # Positions are counted exactly, in integers that hold the product of two lengths.
      LONGEST = 1 << 30

      def resize(x, size)
        unless (size in [Integer, Integer]) && (size + picture(x, :resize).shape.first(2)).all?(1..LONGEST)
          raise ArgumentError, "resize takes [height, width], each from 1 to 2**30, not #{size.inspect}"
        end

        # The axis that grows least comes first, so that nothing is larger than the picture or the result.
        axes = [0, 1].sort_by { [size[_1].fdiv(x.shape[_1]), _1] }
        resized = axes.reduce(as_floats(x)) { |pixels, axis| resampled(pixels, axis, size[axis]) }
        VipsImages.like_picture(like(resized, x), x)
      end

      def sample(x, rows, columns)
        height, width, *bands = picture(x, :sample).shape
        pixels = x.reshape(height * width, *bands)
        top, bottom, down = neighbours(x, rows, height)
        left, right, across = neighbours(x, columns, width)
        lines = [top, bottom].map do |row|
          between(*[left, right].map { as_floats(Native.pick(pixels, (row * width) + _1, 0)) }, across)
        end
        VipsImages.like_picture(like(as(between(*lines, down), as_floats(x).type), x), x)
      end

      def picture(x, method)
        return x if x.ndim > 1 && x.shape.first(2).all?(&:positive?)

        raise ArgumentError, "#{method} takes a picture of at least one row and one column, not the shape #{x.shape}"
      end

      private

      # Each new pixel is the mean over a window about its centre, as wide as a new or an old pixel, whichever is wider.
      # An old pixel is `2 * length` units wide here.
      def resampled(x, axis, length)
        old = x.shape[axis]
        return x.dup if old == length

        indices, weights = windows(x, old, length)
        weights = as(weights, PARTS.fetch(x.type)).reshape(weights.shape + ([1] * (x.ndim - axis - 1)))
        terms = Native.pick(x, indices.clamp(0, old - 1), axis) * (weights / (2 * [old, length].max))
        choose(weights > 0, terms, 0).sum(axis: axis + 1)
      end

      # For each new pixel, the old ones that its window may touch, and the units that it has of each.
      def windows(x, old, length)
        reach = [old, length].max
        starts = (((as(Native.arange(x, length), :long) * 2) + 1) * old).expand_dims(1) - reach
        indices = ((starts + (2 * length)) / (2 * length)) - 1 + Native.arange(x, reach.fdiv(length).ceil + 1)
        edges = indices * (2 * length)
        [indices, ((edges + (2 * length)).minimum(starts + (2 * reach)) - edges.maximum(starts)).maximum(0)]
      end

      # The pixels before and after each of the `places` on an axis of this `length`, and the share of the second.
      def neighbours(x, places, length)
        places = Native.partner(x, :sample, places.is_a?(Numeric) ? [places] : places).first
        places = as_floats(real(places, :sample))
        places = widened(places) if PARTS.fetch(as_floats(x).type) == :double
        places = places.clamp(0, length - 1)
        before = as(places, :long).minimum(length - 1)
        [before, (before + 1).minimum(length - 1), (places - places.floor).reshape(places.shape + ([1] * (x.ndim - 2)))]
      end
    end
  end
end
