# frozen_string_literal: true

module OpenCL
  module Arrays
    # The work of a SparseMatrix. The sums over runs of entries are native.
    module Sparse
      include Basics
      extend self

      # A longer run is added up in pieces, so that no work-item has much more to do than another.
      LONGEST_RUN = 256

      def checked_shape(shape)
        return shape.dup.freeze if (shape in [Integer, Integer]) && shape.all?(0...(2**31))

        raise ArgumentError, "shape: is [rows, columns], each from 0 to below 2**31, not #{shape.inspect}"
      end

      # Where the entries of each row start, and their columns and values, with the repeats added up.
      def compress(compute, lists, (height, width))
        rows, columns, values = entries(compute, lists)
        places = (indices(rows, height, "row") * width) + indices(columns, width, "column")
        order = places.sort_index
        places = Native.pick(places, order, 0)
        firsts = Tables.firsts(places).where
        values = summed(Native.pick(values, order, 0), compute.concatenate([firsts, [places.size]]))
        places = Native.pick(places, firsts, 0)
        [as(places.search_sorted(compute.arange(height + 1, :long) * width), :long),
         as(places % [width, 1].max, :int), values].map(&:compute)
      end

      # The starts of runs that are none too long, then those of the runs of their sums, and so on up to the given ones.
      def short_runs(starts)
        pieces = (starts.diff + (LONGEST_RUN - 1)) / LONGEST_RUN
        return [starts.compute] unless (pieces > 1).any?

        firsts = pieces.cumsum.pad([[1, 0]])
        index = Native.arange(starts, firsts[-1] + 1)
        run = firsts.search_sorted(index, side: :right) - 1
        [(Native.pick(starts - (firsts * LONGEST_RUN), run, 0) + (as(index, :long) * LONGEST_RUN)).compute,
         *short_runs(firsts)]
      end

      def dot(shape, (runs, *later), columns, values, other)
        other, work, result = Native.partner(values, :dot, other)
        if other.ndim > 2 || other.shape[0] != shape[1]
          raise ArgumentError, "the shapes #{shape} and #{other.shape} do not match for dot: a sparse matrix takes a " \
                               "vector or a matrix with a row for each of its columns"
        end

        work = PARTS.key?(work) && work != :half ? work : sum_type(result)
        sums = Native.sum_runs(as(other, work), runs, columns, as(values, work))
        as(sum_runs(sums, later), result)
      end

      private

      def sum_type(type) = type == :half ? :float : type
      def sum_runs(values, levels) = levels.reduce(values) { |sums, runs| Native.sum_runs(sums, runs, nil, nil) }

      # The sums of the runs, in the type that any sum has.
      def summed(values, starts)
        type = values[0...0].cumsum.type
        return as(values, type) if starts.size > values.size

        as(sum_runs(as(values, sum_type(type)), short_runs(as(starts, :long))), type)
      end

      def entries(compute, lists)
        lists = lists.map { _1.is_a?(Range) ? compute.array(_1) : Native.own(compute, _1) }
        return lists if lists.map(&:shape).uniq in [[_]]

        raise ArgumentError, "sparse takes three lists of one length, not the shapes #{lists.map(&:shape)}"
      end

      def indices(list, length, name)
        return as(list, :long) if list.empty?
        raise TypeError, "the #{name}s must be integers, not :#{list.type}" if floats?(list) || list.mask?

        outside = %i[min max].map { list.public_send(_1) }.grep_v(0...length).first
        outside ? raise(IndexError, "#{name} #{outside} is out of range for #{length} #{name}s") : as(list, :long)
      end
    end
  end
end
