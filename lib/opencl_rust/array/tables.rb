# frozen_string_literal: true

module OpenCL
  module Arrays
    # Groups, and looking values up.
    module Tables
      include Basics
      extend self

      # The types that hold those which no device has atomics for.
      WIDER = { bool: :int, char: :int, uchar: :int, short: :int, ushort: :int, half: :float }.freeze

      def uniq(x, axis, inverse)
        return uniq_slices(x, Native.axis(x, axis), inverse) if axis
        return x.reshape(x.size).sort.then { _1.select(firsts(_1)) } unless inverse

        values, labels = uniq_slices(x.reshape(x.size), 0, true)
        [values, labels.reshape(x.shape)]
      end

      def isin(x, values)
        values = values.to_a if values.is_a?(Enumerable) && !(values in Range | Hash)
        values = values.is_a?(Range) ? Native.upload(x, values, nil) : Native.partner(x, :isin, values).first
        sorted = real(values, :isin).reshape(values.size).sort
        (Native.search(sorted, x, true) > Native.search(sorted, x, false)) & ~x.isnan
      end

      def interp(x, xs, ys)
        xs, ys = known_points(real(x, :interp), xs, ys)
        after = Native.search(xs, x, true)
        x0, x1, y0, y1 = [xs, as_floats(ys)].product([after - 1, after]).map do |list, index|
          Native.pick(list, index.clamp(0, xs.size - 1), nil)
        end
        share = choose(x0.eq(x1) & ~x.isnan, 0, share_of([x0, x], [x0, x1]))
        as(between(y0, y1, share, share_of([x, x1], [x0, x1])), Native.partner(as_floats(x), :interp, y0)[1])
      end

      # `name` is `:scatter_min` or `:scatter_max`.
      def scatter(x, name, indices, values)
        values = Native.offers(x, values, name == :scatter_max)
        return x if Native.scatter_extreme(x, indices, values, name == :scatter_max)

        x[] = if WIDER.key?(x.type)
                scatter(x.astype(WIDER[x.type]), name, indices, values)
              else
                by_words(x, name, indices, values)
              end
        x
      end

      # The mask of the `sorted` elements that differ from the one before, along the first axis. NaN counts once.
      def firsts(sorted)
        return sorted.isnan if sorted.empty?

        earlier = sorted[...-1]
        ~(sorted[1..].eq(earlier) | earlier.isnan).pad([[1, 0], *[[0, 0]] * (sorted.ndim - 1)])
      end

      private

      def uniq_slices(x, axis, inverse)
        keys = single_keys(x, axis)
        order, is_first = groups(keys)
        values = Native.pick(x, order.select(is_first), axis)
        inverse ? [values, labels(order, is_first)] : values
      end

      # A number for each slice, in the slices' order. Each round joins the labels of every two columns.
      def single_keys(x, axis)
        count = x.shape[axis]
        return Native.arange(x, count) * 0 if x.size.zero?

        keys = x.transpose(axis, *([*0...x.ndim] - [axis])).reshape(count, -1)
        while keys.shape[1] > 1
          pairs = labels(*groups(keys)).pad([[0, 0], [0, keys.shape[1] % 2]])
          keys = (pairs[true, (0..) % 2] * count) + pairs[true, (1..) % 2]
        end
        keys.reshape(count)
      end

      # The order that sorts each column, and where in that each new key begins.
      def groups(keys) = keys.sort_index(axis: 0).then { [_1, firsts(Native.pick_along(keys, _1, 0))] }
      def labels(order, is_first) = Native.pick_along(is_first.cumsum(axis: 0) - 1, order.sort_index(axis: 0), 0)

      def known_points(x, *lists)
        xs, ys = lists.map { Native.partner(x, :interp, _1).first }
        unless xs.ndim == 1 && xs.shape == ys.shape && xs.size.positive?
          raise ArgumentError,
                "interp takes two lists of one length that are not empty, not #{xs.shape} and #{ys.shape}"
        end

        is_rising = real(xs, :interp).isfinite & (Native.concatenate(xs[1..], xs[-1..], 0) >= xs)
        [insist(:rising, xs, is_rising), ys]
      end

      # The length of the `part` over that of the `whole`, each a start and an end. The ends are subtracted before they
      # are rounded. Only the widest floats can span more than their type holds, and halves of them cannot.
      def share_of(part, whole)
        lengths = [part, whole].map { |from, to| Native.difference(to, from) }
        return lengths.reduce(:/) unless whole.first.type == lengths.last.type

        halves = [part, whole].map { |from, to| (widened(to) / 2) - (widened(from) / 2) }
        choose(lengths.last.isinf, halves.reduce(:/), lengths.reduce(:/))
      end

      # Integers of 64 bits as two words: the upper one decides, and among its winners the lower one.
      def by_words(x, name, indices, values)
        upper = scatter((x >> 32).astype(x.type == :long ? :int : :uint), name, indices, values >> 32)
        loser = name == :scatter_max ? 0 : (1 << 32) - 1
        lower = as(choose(upper.eq(x >> 32), x & 0xffff_ffff, loser), :uint)
        scatter(lower, name, indices, choose(upper[indices].eq(values >> 32), values & 0xffff_ffff, loser))
        (as(upper, x.type) << 32) | as(lower, x.type)
      end
    end
  end
end
