# frozen_string_literal: true

module OpenCL
  module CLI
    class Doctor
      # The checks of `doctor --arrays`, with a method for each family of array kernels. Each check is a row: the call
      # as text, a lambda that returns the device's result, and the result as plain Ruby computes it. The lengths are
      # chosen to span several work-groups and tiles.
      class Families
        NAMES = %w[arithmetic division functions halves doubles complex views gathers reductions statistics scans
                   sorting histograms random products convolution transforms solvers decompositions sparse
                   scopes].freeze

        NUMBERS = Array.new(20_011) { |index| ((index * 7919) % 1009) - 500 }.freeze
        ROWS = NUMBERS.first(67 * 131).each_slice(131).to_a.freeze

        def initialize(gpu)
          @gpu = gpu
        end

        def arithmetic
          [["x * x - 3 * x", -> { (floats * floats) - (3 * floats) }, NUMBERS.map { (_1 * _1) - (3 * _1) }],
           ["x * 2**40 of longs", -> { array(NUMBERS, :long) * (2**40) }, NUMBERS.map { _1 << 40 }],
           ["where(x > 0, x, 0)", -> { @gpu.where(integers.sign.eq(1), integers, 0) }, NUMBERS.map { [_1, 0].max }]]
        end

        def division
          [["41 * x / x", -> { floats.abs.clamp(1..).then { 41 * _1 / _1 } }, [41] * NUMBERS.size],
           ["(x**2).sqrt", -> { (floats**2).sqrt }, NUMBERS.map(&:abs)],
           ["x % 7 of integers", -> { integers % 7 }, NUMBERS.map { _1.remainder(7) }]]
        end

        def functions
          [["(x / 100).exp", -> { (floats / 100).exp }, NUMBERS.map { Math.exp(_1 / 100.0) }],
           ["x.sin", -> { floats.sin }, NUMBERS.map { Math.sin(_1) }]]
        end

        def halves = [["x / 4", -> { array(NUMBERS, :half) / 4 }, NUMBERS.map { _1 / 4r }]]

        def doubles
          return [] unless @gpu.device.extensions.include?("cl_khr_fp64")

          [["x + 2**50", -> { array(NUMBERS, :double) + (2**50) }, NUMBERS.map { _1 + (2**50) }]]
        end

        def complex = [["(x + 1i)**2", -> { (floats + 1i)**2 }, NUMBERS.map { (_1 + 1i)**2 }]]

        def views
          [["m.transpose", -> { matrix.transpose + 0 }, ROWS.transpose],
           ["m[true, 1] = 9", -> { matrix.tap { _1[true, 1] = 9 } }, ROWS.map { [_1[0], 9, *_1[2..]] }]]
        end

        def gathers
          [["x[places]", -> { floats[integers.abs] }, NUMBERS.map { NUMBERS[_1.abs] }],
           ["scatter_add", -> { @gpu.zeros(501 + 8).scatter_add(integers.abs, 1) }, counts(0..508, NUMBERS.map(&:abs))]]
        end

        def reductions
          [["x.sum", -> { floats.sum }, NUMBERS.sum],
           ["m.max(axis: 0)", -> { matrix.max(axis: 0) }, ROWS.transpose.map(&:max)],
           ["m.argmin(axis: 1)", -> { matrix.argmin(axis: 1) }, ROWS.map { _1.index(_1.min) }]]
        end

        def statistics
          [["stddev of ten Unix times", -> { (@gpu.arange(10) + 1_700_000_000).stddev }, Math.sqrt(55 / 6r)],
           ["norm of small numbers", -> { array([3e-20, 4e-20]).norm * 1e20 }, 5.0]]
        end

        def scans
          [["x.cumsum", -> { integers.cumsum }, running(NUMBERS)],
           ["m.cumsum(axis: 0)", -> { matrix.cumsum(axis: 0) }, ROWS.transpose.map { running(_1) }.transpose],
           ["x.select(x > 0)", -> { floats.select(floats.clamp(0..).ne(0)) }, NUMBERS.select(&:positive?)]]
        end

        def sorting
          [["x.sort", -> { floats.sort }, NUMBERS.sort],
           ["m.sort(axis: 1)", -> { matrix.sort(axis: 1) }, ROWS.map(&:sort)],
           ["x.max(30)", -> { floats.max(30) }, NUMBERS.max(30)]]
        end

        def histograms = [["x.histogram", -> { floats.histogram(1009, -500...509) }, counts(-500..508, NUMBERS)]]

        # The first block of Philox4x32-10 for a key of 0, as its authors publish it.
        def random
          words = [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]
          [["uniform", -> { @gpu.random(seed: 0).uniform(4) }, words.map { (_1 >> 8) / (2r**24) }]]
        end

        def products
          square = ROWS.map { |row| ROWS.map { |other| dot(row, other) } }
          [["m.dot(m.transpose)", -> { matrix.dot(matrix.transpose) }, square.map { _1.map(&:to_f) }],
           ["m.dot(m[0]) of integers", -> { array(ROWS, :int).then { _1.dot(_1[0]) } }, square.first]]
        end

        def convolution
          sums = NUMBERS.each_cons(3).map { dot(_1, [-2, 0, 1]) }
          [["x.convolve", -> { floats.convolve([1, 0, -2], mode: :valid) }, sums]]
        end

        def transforms
          [120, 67].map do |length|
            twiddles = Array.new(length) { Complex.polar(1, -2 * Math::PI * _1 / length) }
            spectrum = Array.new(length) { |step| (0...length).sum { NUMBERS[_1] * twiddles[_1 * step % length] } }
            ["fft of #{length}", -> { floats[0...length].fft }, spectrum]
          end
        end

        def solvers
          rows = Array.new(67) { |row| Array.new(67) { |column| row == column ? 99 : ((row * column) % 3) - 1 } }
          solution = NUMBERS.first(67).map(&:to_f)
          rhs = rows.map { dot(_1, solution) }
          [["solve", -> { array(rows).solve(rhs) }, solution],
           ["lstsq", -> { array(rows).lstsq(rhs) }, solution],
           ["cholesky", -> { array(rows).cholesky.then { _1.dot(_1.transpose) } }, rows.map { _1.map(&:to_f) }]]
        end

        def decompositions
          laplacian = -> { (2 * @gpu.eye(67)) - @gpu.ones(66).diag(-1) }
          [["eigh", -> { laplacian.call.eigh.first + 1 }, (1..67).map { 3 - (2 * Math.cos(_1 * Math::PI / 68)) }],
           ["svd", -> { matrix.svd.then { |u, s, vt| (u * s).dot(vt) } }, ROWS.map { _1.map(&:to_f) }]]
        end

        def sparse
          product = -> { @gpu.sparse(integers.abs / 100, integers.abs, floats, shape: [6, 509]).dot(@gpu.ones(509)) }
          [["a sparse product", product, NUMBERS.group_by { _1.abs / 100 }.sort.map { |_, row| row.sum }]]
        end

        def scopes
          thrice = ->(x) { 3.times { @gpu.scope { x[1..] = x[..-2] + 1 } } }
          shifted = NUMBERS.each_index.map { |index| NUMBERS[[index - 3, 0].max] + [index, 3].min }
          [["three steps in scopes", -> { floats.tap(&thrice) }, shifted]]
        end

        private

        def array(values, type = :float) = @gpu.array(values, type)
        def floats = array(NUMBERS)
        def integers = array(NUMBERS, :int)
        def matrix = array(ROWS)
        def dot(one, other) = one.zip(other).sum { _1.reduce(:*) }
        def counts(places, values) = values.tally.then { |tally| places.map { tally.fetch(_1, 0) } }
        def running(values) = values.each_with_object([]) { |value, sums| sums << (value + (sums.last || 0)) }
      end
    end
  end
end
