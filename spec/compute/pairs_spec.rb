# frozen_string_literal: true

require_relative "support/exact"

# FULL_MATRIX=1 takes every pair of types.
RSpec.describe "answers of two arrays, beside Integer and Rational", :compute, :exact do
  def samples_of(*types) = types.map { sample(_1) }
  def integers?(*types) = types.none? { floats?(_1) }

  # A sample whose products and sums stay inside any type of floats that they can have.
  def moderate(type, count, partner)
    gives_halves = [type, partner].include?(:half) && ([type, partner] - %i[half bool char uchar]).empty?
    top = gives_halves ? 100 : 2**60
    nearest(type, sample(type, 400).last.select { _1.abs < top && (_1.zero? || _1.abs > 2**-10) }.first(count))
  end

  def expect_sums_of_products(result, pairs)
    terms = pairs.map { |each| each.map { _1.reduce(:*) } }
    expect_exact(result, terms.map(&:sum), roundings: 4, sizes: terms.map { _1.sum(&:abs) }, wraps: true)
  end

  # The names of the methods in these RBS files whose parameters begin like `pattern`.
  def declared(files, pattern)
    Dir["#{__dir__}/../../sig/opencl_rust/#{files}.rbs"].flat_map { File.read(_1).scan(/def (\S+): \(#{pattern}/) }
  end

  it "are held for every method that takes two" do
    of_arrays = declared("{device_array*,device_array/*,sparse_matrix}", /.*\b(?:operand|index)\b/)
    of_compute = declared("compute", /Array\[operand\]|.*\boperand\b.*\boperand\b|.*\*\*\(?operand/)
    names = (of_arrays + of_compute).flatten.map(&:to_sym) - %i[initialize save_arrays]
    expect(names.size).to be > 50
    expect(names - ExactSpecs::PAIRED_METHODS).to be_empty
  end

  describe "element by element" do
    for_pairs "adds, subtracts and multiplies", %i[+ - *] do |one, other|
      [samples_of(one, other), close_samples(one, other)].product(%i[+ - *]) do |((x, xs), (y, ys)), operator|
        result = x.public_send(operator, y)
        expect_exact(result, xs.zip(ys).map { _1.reduce(operator) }, roundings: 2, wraps: true)
        expect([*xs, *ys]).to all(satisfy { holds?(result.type, _1) }) unless result.type == :long
      end
    end

    for_pairs "divides, or raises for 0", %i[/ %] do |one, other|
      (x, xs), (y, ys) = samples_of(one, other)
      # The least integer over -1 is the one quotient that wraps.
      kept = ys.each_index.reject { [0, -1].include?(ys[_1]) }
      quotients = kept.map { xs[_1].to_r / ys[_1] }
      rests = kept.zip(quotients).map { |index, quotient| xs[index] - (quotient.truncate * ys[index]) }
      unless integers?(one, other)
        expect_exact(x[kept] / y[kept], quotients, roundings: 3)
        next expect_remainders(rests, ys.values_at(*kept)) { x[kept] % y[kept] }
      end

      expect_exact_or_refused(quotients.map(&:truncate), xs + ys) { x[kept] / y[kept] }
      expect_exact_or_refused(rests, xs + ys) { x[kept] % y[kept] }
      expect { (gpu.ones(2, one) / gpu.array([1, 0], other)).to_a }.to raise_error(ZeroDivisionError)
    end

    it "takes the remainder of a wide integer that lies just beside a multiple of a float" do
      divisors = [2.0**62, 2.0**31, 3.0, 0.375, 1234.5625, 2.0**-30, 3 * (2.0**70), 16_777_215 / 1024.0]
      cases = divisors.product([-1, 1], [-1, 0, 1]).map do |divisor, sign, offset|
        [sign * ((((2**62) / divisor.to_r).floor * divisor.to_r).round + offset), divisor]
      end
      integers, floats = cases.transpose
      rests = cases.map { |integer, divisor| integer.to_r.remainder(divisor.to_r) }
      expect_exact(gpu.array(integers, :long) % gpu.array(floats, :float), rests)
    end

    # A divisor that no float of the device holds may be refused.
    def expect_remainders(exact, divisors)
      expect_exact(yield, exact, roundings: 2)
    rescue RangeError
      expect(divisors.grep(Integer).map(&:abs).max).to be > 2**(supports?(:doubles) ? 53 : 24)
    end

    for_pairs "raises to powers", %i[**] do |one, other|
      x, xs = nearest(one, sample(one).last.reject(&:zero?))
      y, ys = nearest(other, xs.map { random.rand(-2..3) })
      exact = xs.zip(ys).map { |base, exponent| base.to_r**exponent.to_i }
      next expect_exact(x**y, exact, roundings: 16) unless integers?(one, other)

      expect_exact_or_refused(exact.map(&:truncate), xs, wraps: true) { x**y }
    end

    for_pairs "works on the bits of integers", %i[& | ^ << >>] do |one, other|
      (x, xs), (y, ys) = samples_of(one, other)
      unless integers?(one, other)
        %i[& | ^ << >>].each { |name| expect { x.public_send(name, y) }.to raise_error(TypeError) }
        next
      end

      %i[& | ^].each { |name| expect_exact(x.public_send(name, y), xs.zip(ys).map { _1.reduce(name) }, wraps: true) }
      by, counts = nearest(other, xs.map { random.rand(0..70) })
      %i[<< >>].each do |name|
        expect_exact_or_refused(xs.zip(counts).map { _1.reduce(name) }, xs, wraps: true) { x.public_send(name, by) }
      end
    end

    for_pairs "finds lengths and angles", %i[hypot atan2] do |one, other|
      (x, xs), (y, ys) = samples_of(one, other)
      expect_exact(x.hypot(y), xs.zip(ys).map { |a, b| root((a**2) + (b**2)) }, roundings: 4)
      expect_exact(x.atan2(y), xs.zip(ys).map { |a, b| Math.atan2(a.to_f, b.to_f).to_r }, roundings: 6)
    end

    for_pairs "compares", %i[< <= > >= eq ne allclose?] do |one, other|
      (x, xs), (y, ys) = close_samples(one, other)
      { "<": :<, "<=": :<=, ">": :>, ">=": :>=, eq: :==, ne: :!= }.each do |method, operator|
        expect_exact(x.expand_dims(1).public_send(method, y), xs.product(ys).map { bit(_1.reduce(operator)) })
      end
      some = xs.each_index.max_by(12) { [xs[_1].abs, ys[_1].abs].min }
      expect(some.map { [x[_1.._1] == y[_1.._1], x[_1.._1].allclose?(y[_1.._1], rtol: 0, atol: 0.75)] })
        .to eq(some.map { [xs[_1] == ys[_1], (xs[_1] - ys[_1]).abs <= 0.75] })
    end

    for_pairs "chooses, bounds and joins",
              %i[where maximum minimum clamp concatenate stack hstack vstack] do |one, other|
      (x, xs), (y, ys) = samples_of(one, other)
      mask, bits = sample(:bool)
      {
        -> { gpu.where(mask, x, y) } => bits.zip(xs, ys).map { |set, *both| both[1 - set] },
        -> { x.maximum(y) } => xs.zip(ys).map(&:max),
        -> { x.minimum(y) } => xs.zip(ys).map(&:min),
        -> { x.clamp(nil, y) } => xs.zip(ys).map(&:min),
        **%i[concatenate stack hstack vstack].to_h { |name| [-> { gpu.public_send(name, [x, y]) }, xs + ys] }
      }.each { |call, exact| expect_exact_or_refused(exact, xs + ys, &call) }
    end

    for_pairs "converts and stores what the other type holds", %i[[]= fill] do |one, other|
      x, xs = nearest(one, sample(one, 400).last.select { holds?(other, _1) && (other != :bool || _1 == _1.to_i) } << 1)
      listed = gpu.zeros(xs.size, other).tap { _1[[*0...xs.size]] = x }
      stored = [x.astype(other), gpu.zeros(xs.size, other).fill(x), listed]
      stored.each { expect_exact(_1, floats?(other) ? xs : xs.map(&:truncate), roundings: 1/2r) }
    end

    for_pairs "hands an expression each side's own values", %i[map sum count] do |one, other|
      (x, xs), (y, ys) = samples_of(one, other)
      signs = xs.zip(ys).map { |a, b| bit(a > 0) - bit(b > 0) }
      expect_exact(gpu.map("(x > 0) - (y > 0)", x:, y:), signs)
      expect([gpu.sum("(x > 0) - (y > 0)", x:, y:), gpu.count("(x > 0) - (y > 0)", x:, y:)])
        .to eq([signs.sum, signs.count(&:nonzero?)])
    end
  end

  describe "by looking up" do
    for_pairs "finds places and members", %i[search_sorted isin] do |one, other|
      (_, xs), (y, ys) = close_samples(one, other)
      sorted, xs = nearest(one, xs.sort)
      expect_exact(sorted.search_sorted(y), ys.map { |value| xs.count { _1 < value } })
      expect_exact(sorted.search_sorted(y, side: :right), ys.map { |value| xs.count { _1 <= value } })
      expect_exact(y.isin(sorted), ys.map { bit(xs.include?(_1)) })
      next unless floats?(other)

      odd = gpu.array([Float::NAN, Float::INFINITY, -Float::INFINITY], other)
      expect(%i[left right].map { sorted.search_sorted(odd, side: _1).to_a }).to all(eq([xs.size, xs.size, 0]))
    end

    for_pairs "interpolates", %i[interp] do |one, other|
      (_, known), (x, xs) = close_samples(one, other)
      [known.uniq.sort, known.minmax].each do |points|
        heights = points.each_index.map { _1.even? ? 1 : 1000 }
        exact = xs.map do |value|
          after = points.index { _1 > value } or next heights.last
          next heights.first if after.zero?

          share = (value - points[after - 1]).to_r / (points[after] - points[after - 1])
          heights[after - 1] + (share * (heights[after] - heights[after - 1]))
        end
        expect_exact(x.interp(nearest(one, points).first, heights), exact, roundings: 8)
      end
    end

    for_pairs "keeps the least or the largest at indices, or raises if that does not fit",
              %i[scatter_min scatter_max] do |one, other|
      (x, xs), (_, ys) = close_samples(one, other)
      { scatter_min: :min, scatter_max: :max }.each do |method, name|
        fitting, others = ys.partition { |y| floats?(one) || holds?(one, [y.truncate, xs.first].public_send(name)) }
        y, fitting = nearest(other, fitting.cycle.first(xs.size))
        winners = xs.zip(fitting).map(&name).map { floats?(one) ? _1 : _1.truncate }
        winners = xs.zip(fitting.map { bit(_1 > 0) }).map(&name) if one == :bool
        expect_exact(x.dup.public_send(method, gpu.arange(xs.size), y), winners, roundings: 1/2r)
        others.first(1).each do |beyond|
          expect { x.dup.public_send(method, [0], nearest(other, [beyond]).first) }.to raise_error(RangeError)
        end
      end
    end

    for_pairs "adds at indices", %i[scatter_add] do |one, other|
      skip "the sums need doubles" if !integers?(one, other) && !supports?(:doubles) && [one, other].any?(/int|long/)
      (_, xs), (_, ys) = close_samples(one, other)
      pairs = xs.zip(nearest(other, ys.map(&:-@)).last).select do |a, b|
        holds?(one, a + b) && (one != :bool || b == b.to_i)
      end
      (x, xs), (y, ys) = [one, other].zip((pairs << [0, 0]).transpose).map { nearest(*_1) }
      sums = xs.zip(ys).map(&:sum)
      # A double holds 53 digits of a long.
      sizes = sums.zip(ys).map { |sum, value| sum.abs + (value.is_a?(Integer) && value.abs > 2**53 ? value.abs : 0) }
      expect_exact(x.scatter_add(gpu.arange(xs.size), y), floats?(one) ? sums : sums.map(&:truncate), sizes:)
    end

    for_pairs "takes integers of any type for indices and counts",
              %i[[] take take_along at repeat select bincount] do |one, other|
      x, xs = sample(one)
      mask, chosen = sample(other)
      expect_exact(x.select(mask), xs.reject.with_index { |_, index| chosen[index].zero? })
      list, indices = nearest(other, Array.new(xs.size) { random.rand(0..3) })
      next expect { x.take(list) }.to raise_error(TypeError) if floats?(other) || other == :bool

      [x[list], x.take(list), x.take_along(list, axis: 0), x.at(list)].each { expect_exact(_1, xs.values_at(*indices)) }
      expect_exact(x.repeat(list), xs.zip(indices).flat_map { |value, count| [value] * count })
      expect { x[gpu.array([[ExactSpecs::RANGES[other].max, 96].max], other)] }.to raise_error(IndexError)
      weights, values = moderate(one, 24, one)
      groups = Array.new(4) { |label| values.select.with_index { |_, place| indices[place] == label }.product([1]) }
      expect_sums_of_products(list[0...values.size].bincount(weights:, size: 4), groups)
    end

    for_pairs "samples a picture at any places", %i[sample] do |one, other|
      picture, pixels = sample(one, 4)
      places, columns = nearest(other, sample(other, 20).last + [1/2r, 9/4r])
      ends = columns.map { _1.clamp(0, 3) }.map { [pixels[_1.floor], pixels[_1.ceil], _1 % 1] }
      exact = ends.map { |left, right, share| left + (share * (right - left)) }
      sizes = ends.map { |left, right, _| left.abs + right.abs }
      expect_exact(picture.reshape(1, 4).sample(0, places), exact, roundings: 3, sizes:)
    end

    for_pairs "draws with the parameters' own values", %i[binomial] do |one, other|
      trials, counts = nearest(one, sample(one, 8).last.map { _1.clamp(0, 2**32) })
      chances, bits = nearest(other, counts.map { random.rand(2) })
      next expect { gpu.random.binomial(trials, chances, 8) }.to raise_error(TypeError) if floats?(one)

      expect_exact(gpu.random(seed: 1).binomial(trials, chances, 8), counts.zip(bits).map { _1.reduce(:*) })
    end
  end

  describe "in algebra" do
    for_pairs "sums products", %i[dot convolve outer sparse] do |one, other|
      x, xs = moderate(one, 24, other)
      y, ys = moderate(other, 4, one)
      rows = xs.each_slice(4).map { _1.zip(ys) }
      expect_sums_of_products(x.reshape(6, 4).dot(y), rows)
      expect_sums_of_products(gpu.sparse([*0...24].map { _1 / 4 }, [*0...4] * 6, x, shape: [6, 4]).dot(y), rows)
      expect_sums_of_products(x.convolve(y, mode: :valid), xs.each_cons(4).map { _1.reverse.zip(ys) })
      expect_sums_of_products(x.outer(y), xs.product(ys).map { [_1] })
    end

    for_pairs "correlates pictures", %i[conv2d], quick: false do |one, other|
      x, xs = moderate(one, 24, other)
      y, ys = moderate(other, 4, one)
      correlate = -> { x.reshape(1, 1, 1, 24).conv2d(y.reshape(1, 1, 1, 4)) }
      expect_sums_of_products(correlate.call, xs.each_cons(4).map { _1.zip(ys) })
    end

    for_pairs "solves equations", %i[solve lstsq], quick: false do |one, other|
      diagonal, factors = nearest(one, moderate(one, 24, other).last.select { _1.abs >= 1 }.cycle.first(3))
      sides, values = moderate(other, 3, one)
      exact = values.zip(factors).map { _1.reduce(:quo) }
      %i[solve lstsq].each { expect_exact(diagonal.diag.public_send(_1, sides), exact, roundings: 8) }
    end
  end

  describe "with complex numbers" do
    def numbers_of(type, partner)
      part = ExactSpecs::COMPLEX_PARTS[type] or return moderate(type, 8, partner)
      values = Array.new(2) { moderate(part, 8, partner).last }.transpose.map { Complex(*_1) }
      [gpu.array(values.map { Complex(*_1.rect.map(&:to_f)) }, type), values]
    end

    def expect_near(result, exact, sizes)
      %i[real imag].each { |part| expect_exact(result.public_send(part), exact.map(&part), roundings: 8, sizes:) }
    end

    def size_of(number) = number.rect.sum(&:abs)

    # An integer that no float of the device holds may be refused.
    def expect_joined(x, y, exact)
      expect_near(gpu.concatenate([x, y]), exact, exact.map { size_of(_1) })
    rescue RangeError
      expect(exact.grep(Integer).map(&:abs).max).to be > 2**(supports?(:doubles) ? 53 : 24)
    end

    for_complex_pairs "computes, compares and joins" do |one, other|
      x, xs = numbers_of(one, other)
      y, ys = numbers_of(other, one)
      %i[+ - *].each do |name|
        exact = xs.zip(ys).map { _1.reduce(name) }
        expect_near(x.public_send(name, y), exact, exact.map { size_of(_1) })
      end
      kept = ys.each_index.reject { ys[_1].zero? }
      quotients = kept.map { xs[_1].quo(ys[_1]) }
      expect_near(x[kept] / y[kept], quotients, quotients.map { size_of(_1) })
      expect_exact(x.expand_dims(1).eq(y), xs.product(ys).map { bit(_1.reduce(:==)) })
      expect_joined(x, y, xs + ys)
      products = xs.zip(ys).map { _1.reduce(:*) }
      expect_near(x.expand_dims(0).dot(y), [products.sum], [products.sum { size_of(_1) }])
    end
  end
end
