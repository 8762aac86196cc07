# frozen_string_literal: true

require_relative "support/exact"

RSpec.describe "answers, beside Integer and Rational", :compute, :exact do
  def bit(truth) = truth ? 1 : 0

  def running(values, operator)
    values.each_with_object([]) do |value, all|
      all << [*all.last, value].reduce(operator)
    end
  end

  def variance(row) = row.sum { (_1 - (row.sum.to_r / row.size))**2 } / (row.size - 1)

  # To a rounding of a double, at any size.
  def root(square)
    scale = 2r**((square.numerator.bit_length - square.denominator.bit_length) / 2)
    Math.sqrt((square / (scale**2)).truncate(30)).to_r * scale
  end

  describe "of two arrays" do
    for_pairs "adds, subtracts and multiplies" do |one, other|
      (x, xs), (y, ys) = [one, other].map { sample(_1) }
      %i[+ - *].each do |operator|
        result = x.public_send(operator, y)
        expect_exact(result, xs.zip(ys).map { _1.reduce(operator) }, roundings: 2, wraps: true)
        holds = ExactSpecs::RANGES[result.type]
        expect([*xs, *ys]).to all(be_between(holds.min, holds.max)) unless result.type == :long
      end
    end

    for_pairs "divides, or raises for 0" do |one, other|
      (x, xs), (y, ys) = [one, other].map { sample(_1) }
      # The least integer over -1 is the one quotient that wraps.
      kept = ys.each_index.reject { [0, -1].include?(ys[_1]) }
      quotients = kept.map { xs[_1].to_r / ys[_1] }
      next expect_exact(x[kept] / y[kept], quotients, roundings: 3) if floats?(one) || floats?(other)

      expect_exact_or_refused(quotients.map(&:truncate), xs + ys) { x[kept] / y[kept] }
      expect_exact_or_refused(kept.map { xs[_1].remainder(ys[_1]) }, xs + ys) { x[kept] % y[kept] }
      expect { (gpu.ones(2, one) / gpu.array([1, 0], other)).to_a }.to raise_error(ZeroDivisionError)
    end

    for_pairs "compares" do |one, other|
      (x, xs), (y, ys) = [one, other].map { sample(_1) }
      { "<": :<, eq: :== }.each do |method, operator|
        expect_exact(x.expand_dims(1).public_send(method, y), xs.product(ys).map { bit(_1.reduce(operator)) })
      end
    end

    for_pairs "chooses, bounds and joins" do |one, other|
      (x, xs), (y, ys) = [one, other].map { sample(_1) }
      mask, bits = sample(:bool)
      {
        -> { gpu.where(mask, x, y) } => bits.zip(xs, ys).map { |set, *both| both[1 - set] },
        -> { x.maximum(y) } => xs.zip(ys).map(&:max),
        -> { x.clamp(nil, y) } => xs.zip(ys).map(&:min),
        -> { gpu.concatenate([x, y]) } => xs + ys
      }.each { |call, exact| expect_exact_or_refused(exact, xs + ys, &call) }
    end

    for_pairs "sums products" do |one, other|
      (x, xs), (y, ys) = [one, other].map { sample(_1, 400) }
      # No product overflows.
      x, y = [[x, xs], [y, ys]].map { |array, all| array[all.each_index.select { all[_1].abs < 2**60 }.first(24)] }
      xs, ys = [x, y].map { _1.to_a.map(&:to_r) }
      {
        x.reshape(6, 4).dot(y[0...4]) => xs.each_slice(4).map { _1.zip(ys) },
        x.convolve(y[0...4], mode: :valid) => xs.each_cons(4).map { _1.reverse.zip(ys) }
      }.each do |result, pairs|
        terms = pairs.map { |each| each.map { _1.reduce(:*) } }
        expect_exact(result, terms.map(&:sum), roundings: 4, sizes: terms.map { _1.sum(&:abs) }, wraps: true)
      end
    end

    for_pairs "converts what the other type holds" do |one, other|
      x, xs = sample(one, 400)
      range = ExactSpecs::RANGES[other]
      kept = xs.each_index.select { xs[_1].between?(range.min, range.max) && (other != :bool || xs[_1] == xs[_1].to_i) }
      exact = xs.values_at(*kept).map { floats?(other) ? _1 : _1.truncate }
      expect_exact(x[kept].astype(other), exact, roundings: 1/2r)
    end
  end

  describe "of an array and a number" do
    numbers = [3, -0.75, 2049, 65_536.0, 16_777_217, 1_700_000_000.5, 2.0**-140].freeze

    for_single_types "subtracts and multiplies, or refuses an Integer beyond the type", :int, :half, :float,
                     :bool do |type|
      x, xs = sample(type)
      numbers.product(%i[- *]) do |number, operator|
        # Beside narrower floats, a Float has 32 bits.
        given = (%i[half float].include?(type) && number > 1e9 ? [number].pack("f").unpack1("f") : number).to_r
        exact = xs.map { _1.public_send(operator, given) }
        expect_exact(x.public_send(operator, number), exact, roundings: 2, wraps: true)
      rescue RangeError
        # Without doubles, nothing holds a factor below the least normal float.
        next expect(supports?(:doubles)).to be(false) if number.abs < ExactSpecs::RANGES[:float].tiny

        expect(number).to be_an(Integer).and be > ExactSpecs::RANGES[type].max
      end
    end

    for_single_types "compares with any Integer, and with Floats beyond the type", :float, :half, :long do |type|
      x, xs = sample(type, 400)
      [2049, 16_777_217, (2**53) + 1, -(2**63) - 1, 2**100, 1e300, -1e300, 1e-300].each do |number|
        { "<": :<, "<=": :<=, ">": :>, ">=": :>=, eq: :==, ne: :!= }.each do |method, operator|
          expect_exact(x.public_send(method, number), xs.map { bit(_1.public_send(operator, number.to_r)) })
        end
      end
    end
  end

  describe "along an axis" do
    for_single_types "sums and multiplies, with running totals", :uchar, :bool, :int, :float, :double do |type|
      x, xs = sample(type)
      rows = xs.each_slice(6).to_a
      x = x.reshape(-1, 6)
      products = rows.map { running(_1, :*) }
      expect_exact(x.sum(axis: 1), rows.map(&:sum), roundings: 4, sizes: rows.map { _1.sum(&:abs) }, wraps: true)
      expect_exact(x.prod(axis: 1), products.map(&:last), roundings: 6, wraps: true)
      expect_exact(x.cumprod(axis: 1), products.flatten, roundings: 6, wraps: true)
      next if floats?(type)

      expect_exact(x.cumsum(axis: 1), rows.flat_map { running(_1, :+) }, wraps: true)
      expect([x.cumsum, x.cumprod, x.sum(axis: 1)].map(&:bytesize)).to eq([96 * 8, 96 * 8, 16 * 8])
    end

    for_single_types "summarises", :int, :ulong, :half, :float, :double do |type|
      x, xs = sample(type)
      rows = xs.each_slice(3).to_a
      x = x.reshape(-1, 3)
      largest = rows.map { _1.map(&:abs).max }
      means = rows.map { _1.sum / 3r }
      expect_exact(x.mean(axis: 1), means, roundings: 2, sizes: largest)
      expect_exact(x.transpose.mean(axis: 0, nan: true), means, roundings: 2, sizes: largest)
      expect_exact(x.median(axis: 1), rows.map { _1.sort[1] })
      expect_exact(x.norm(axis: 1), rows.map { |row| root(row.sum { _1**2 }) }, roundings: 3)
      deviations = rows.map { root(variance(_1)) }
      expect_exact(x.stddev(axis: 1), deviations, roundings: 4, sizes: floats?(type) ? largest : deviations)
      expect(x.mean(axis: 1).type).to eq(:double) if %i[int uint long ulong].include?(type) && supports?(:doubles)
    end
  end

  for_single_types "rounds integers to tens, or refuses what the type cannot hold", :char, :ulong, :long do |type|
    x, xs = sample(type)
    next expect_exact(x.round(-400), [0] * xs.size) if floats?(type)

    [1, 2, 3, 18, 19, 20, 400].each do |digits|
      fitting, others = xs.each_index.partition { ExactSpecs::RANGES[type].cover?(xs[_1].round(-digits)) }
      expect_exact(x[fitting].round(-digits), xs.values_at(*fitting).map { _1.round(-digits) })
      expect { x[others.last(1)].round(-digits) }.to raise_error(RangeError) if others.any?
    end
  end
end
