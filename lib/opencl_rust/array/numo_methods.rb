# frozen_string_literal: true

module OpenCL
  module Arrays
    # The methods of DeviceArray that come from Numo's arrays.
    module NumoMethods
      include Basics
      extend self # rubocop:disable Style/ModuleFunction -- the methods call those of Basics

      # Numo's `min_index` and `max_index`: the flat index into `x` of each extreme along `axis`. `name` is `:argmin` or
      # `:argmax`.
      def flat_index(x, name, axis)
        axes = Native.axes(x, axis).sort
        return x.public_send(name) if axes.size == x.ndim

        rows, flat_indices = [x, Native.arange(x, x.size).reshape(x.shape)].map do |array|
          array.transpose(([*0...x.ndim] - axes) + axes).reshape(*shape_without(x, axes), reduced_count(x, axis))
        end
        extremes = rows.public_send(name, axis: -1, keepdims: true)
        Native.take_along_unchecked(flat_indices, extremes, -1).squeeze(axis: -1)
      end

      # Numo's `at`: the elements at the coordinates that the lists give, one list for each axis. Numo returns a view.
      # This returns a copy, which is frozen so that a write raises and is not silently lost.
      def at(x, lists)
        raise ArgumentError, "at takes a list for each axis of #{x.shape}, not #{lists.size}" if lists.size != x.ndim

        flat_indices = lists.zip(x.shape).reduce(0) do |partial, (list, length)|
          cast(Native.arange(x, length)[list.is_a?(Integer) ? [list] : list], :long) + (partial * length)
        end
        Native.take_unchecked(x, flat_indices, nil).freeze
      end

      # Numo's `diag`: a matrix for each row of `x`, with that row on the diagonal at `offset`.
      def diag(x, offset)
        side = x.shape[-1] + integer(offset, "the offset").abs
        row = x.pad([*[[0, 0]] * (x.ndim - 1), [[offset, 0].max, [-offset, 0].max]]).expand_dims(-2)
        row.broadcast_to(*x.shape[...-1], side, side).tril(offset).triu(offset)
      end
    end
  end
end
