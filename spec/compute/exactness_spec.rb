# frozen_string_literal: true

require_relative "support/exact"

RSpec.describe "answers, beside Integer and Rational", :compute, :exact do
  def running(values, operator)
    values.each_with_object([]) do |value, all|
      all << [*all.last, value].reduce(operator)
    end
  end

  def variance(row) = row.sum { (_1 - (row.sum.to_r / row.size))**2 } / (row.size - 1)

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

  it "takes a Complex, and Ruby's true divisions, on the left" do
    x = gpu.array([1, 2, 4])
    expect([Complex(0, 4) / x, x * 2i, 1.0 / x, 1.0.fdiv(x), 2r.quo(x)].map(&:to_a))
      .to eq([[4i, 2i, 1i], [2i, 4i, 8i], [1, 0.5, 0.25], [1, 0.5, 0.25], [2, 1, 0.5]])
    expect { 1.fdiv(x) }.to raise_naming(TypeError, "fdiv", "1.0 / x")
    expect { 7.div(x) }.to raise_naming(TypeError, "div", "truncate")
  end

  it "finds the place of an Integer that no element is" do
    sorted = gpu.array([-(2**63), 0, (2**63) - 1], :long)
    beyond = [-(2**63) - 1, 2**63].product(%i[left right])
    expect(beyond.map { |number, side| sorted.search_sorted(number, side:) }).to eq([0, 0, 3, 3])
    floats = gpu.array([2.0**60])
    expect([floats.search_sorted((2**60) - 1, side: :right), floats.search_sorted((2**60) + 1)]).to eq([0, 1])
  end

  it "adds denormals at indices, on a device that has them" do
    skip "the device flushes denormals" unless device.single_fp_config.include?(OpenCL::FP_DENORM)
    tiny = 2.0**-140
    expect(gpu.array([tiny, tiny, 2.0**-126]).scatter_add([0, 0, 1, 2], [tiny, tiny, 0, -tiny]).to_a)
      .to eq([3 * tiny, tiny, (2.0**-126) - tiny])
  end

  describe "along an axis" do
    for_single_types "keeps small terms beside the peak", :float, :long, :double, :uchar, :ulong do |type|
      peak = { long: (2**62) + 1, ulong: (2**64) - 1, uchar: 200 }.fetch(type, 0)
      x = gpu.array([[peak, peak - 12, peak - 30], [peak - 1, peak, peak]], type)
      terms = [[0, -12, -30], [-1, 0, 0]].map { |row| row.map { Math.exp(_1).to_r } }
      expect_exact(x.softmax, terms.flat_map { |row| row.map { _1 / row.sum } }, roundings: 8)
      rest = terms.first.sum - 1
      logs = [(1..4).sum { -((-rest)**_1) / _1 }, Math.log(terms.last.sum).to_r]
      expect_exact(x.logsumexp(axis: 1), logs.map { _1 + peak }, roundings: 8)
    end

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
