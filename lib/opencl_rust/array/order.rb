# frozen_string_literal: true

module OpenCL
  module Arrays
    # Searching, and the few best.
    module Order
      include Basics
      extend self

      # The best few of a long axis are looked for in blocks of so many elements.
      BLOCK = 128

      def search_sorted(x, values, side)
        raise ArgumentError, "side: is :left or :right, not #{side.inspect}" unless %i[left right].include?(side)

        Native.search(x, values, side == :right).then { values.is_a?(Numeric) ? _1[0] : _1 }
      end

      # `min`, `max`, `argmin` or `argmax` of `count` elements.
      def several(x, name, count, axis, keepdims)
        refuse_count_like_an_axis(x, name, count) unless axis
        natural(count, "the number of elements")
        raise ArgumentError, "#{name}(#{count}) keeps every axis, so it takes no keepdims:" if keepdims
        return best_along(x, name, count, Native.axis(x, axis)) if axis

        best_along(name.start_with?("arg") ? x.reshape(x.size) : Native.contenders(x, count, name == :max), name,
                   count, 0)
      end

      private

      # The indices of the `count` largest or smallest along an axis, or the elements there. NaN is the worst of both.
      def best_along(x, name, count, axis)
        return best_of_blocks(x, name, count, axis) if count.between?(1, x.shape[axis] / BLOCK / 4) && !x.empty?

        best = 0...[count, x.shape[axis]].min
        keys = name.end_with?("max") ? opposite(x) : x
        return along(keys.sort_index(axis:), axis, best).dup if name.start_with?("arg")

        found = along(keys.sort(axis:), axis, best)
        name == :max ? opposite(found).compute : found.dup
      end

      # The best lie in the `count` blocks whose own best are best, or after the last whole block.
      def best_of_blocks(x, name, count, axis)
        end_name = name.to_s.delete_prefix("arg")
        blocks = best_along(block_extremes(x, end_name.to_sym, axis), :"arg#{end_name}", count, axis).sort(axis:)
        indices = indices_in(blocks, axis, x.shape[axis])
        found = best_along(Native.pick_along(x, indices, axis), name, count, axis)
        name.start_with?("arg") ? Native.pick_along(indices, found, axis) : found
      end

      def block_extremes(x, name, axis)
        lengths = x.shape.tap { _1[axis, 1] = [x.shape[axis] / BLOCK, BLOCK] }
        Native.reduce(along(x, axis, 0...(lengths[axis] * BLOCK)).reshape(lengths), name, axis + 1, false)
      end

      # Those of the elements of the `blocks` along an axis of this `length`, and of the elements after the last.
      def indices_in(blocks, axis, length)
        listed = blocks.shape[axis] * BLOCK
        steps = lying_along(Native.arange(blocks, listed + (length % BLOCK)), axis, blocks.ndim)
        starts = as(Native.pick_along(blocks, steps / BLOCK, axis), length < 2**31 ? :int : :long) * BLOCK
        choose(steps < listed, starts, length / BLOCK * BLOCK) + (steps % BLOCK)
      end

      # Elements that sort the other way round, and whose opposite is the array again.
      def opposite(x) = floats?(x) ? -x : ~x

      def refuse_count_like_an_axis(x, name, count)
        return unless count.is_a?(Integer) && count.between?(-x.ndim, x.ndim - 1)

        raise ArgumentError, "#{name}(#{count}) could mean an axis or a count. Along an axis it is " \
                             "x.#{name}(axis: #{count}), and so many of all elements are " \
                             "x.flatten.#{name}(#{count.abs}, axis: 0)"
      end
    end
  end
end
