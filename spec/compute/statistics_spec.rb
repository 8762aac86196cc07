# frozen_string_literal: true

require_relative "support/setup"

RSpec.describe "statistics", :compute do
  def numbers(values) = values.reject { Reference.nan?(_1) }

  def differences(values) = values.each_cons(2).map { |earlier, later| later - earlier }

  # Odd factors never wrap to 0.
  def odd_products(values)
    product = 1
    values.map { |value| product = product * (value | 1) % (2**64) }
  end

  # Ruby 3.3 and 3.4 make up for a sum's rounding only if it is given no start.
  def variance(values, ddof = 1)
    mean = values.sum.fdiv(values.size)
    values.sum { (_1 - mean)**2 }.fdiv([values.size - ddof, 0].max)
  end

  def percentile(values, percent)
    return Float::NAN if values.empty? || values.any? { Reference.nan?(_1) }

    rank, share = (percent.to_r / 100 * (values.size - 1)).divmod(1)
    low, high = values.sort.values_at(rank, share.zero? ? rank : rank + 1)
    return low == high ? low : low + high unless low.finite? && high.finite?

    ((low.to_r * (1 - share)) + (high.to_r * share)).to_f
  end

  property "give variances, deviations and norms along each axis", :float, :int, :double do |type|
    each_axis(type, :few) do |xs, x, axis|
      each = ->(&statistic) { hold_each(xs, x.shape, axis, floats_for(type), ulps: 32, &statistic) }
      expect(x.var(axis:)).to(each.call { variance(_1) })
      expect(x.stddev(axis:, ddof: 0)).to(each.call { Math.sqrt(variance(_1, 0)) })
      expect(x.norm(axis:)).to(each.call { |lane| Math.sqrt(lane.sum { _1**2 }) })
    end
  end

  it "keep the variance of numbers that lie far from zero", :thorough do
    xs = Array.new(1000) { 1_000_000 + random.rand(8) }
    expect(gpu.array(xs, :float).var).to be_within(1e-2).of(variance(xs))
  end

  property "multiply along each axis", :int, :ulong, :char, over: ComputeSpecs::INTEGERS do |type|
    each_axis(type) do |xs, x, axis|
      expect((x | 1).prod(axis:)).to hold_each(xs, x.shape, axis, type.total) { odd_products(_1).last || 1 }
    end
  end

  it "multiply all elements", :thorough do
    expect([gpu.array([1.5, -2, 4]).prod, gpu.arange(1, 21).prod,
            gpu.zeros(0).prod]).to eq([-12, (1..20).reduce(:*), 1])
  end

  property "give the first places of extremes along each axis", :float, :uchar, :long do |type|
    each_axis(type) do |xs, x, axis|
      next if x.shape[axis].zero?

      expect(x.argmax(axis:)).to hold_each(xs, x.shape, axis, :int) { Reference.index_of(:max, _1) }
      expect(x.argmin(axis:)).to hold_each(xs, x.shape, axis, :int) { Reference.index_of(:min, _1) }
    end
  end

  property "tell whether any or all are set", :uchar, :float do |type|
    each_axis(type, :few) do |xs, x, axis|
      expect(x.any?(axis:)).to hold_each(xs, x.shape, axis, :bool) { _1.all?(&:zero?) ? 0 : 1 }
      expect(x.all?(axis:)).to hold_each(xs, x.shape, axis, :bool) { _1.any?(&:zero?) ? 0 : 1 }
      expect([x.any?, x.all?]).to eq([!xs.all?(&:zero?), xs.none?(&:zero?)])
    end
  end

  property "give medians and percentiles along each axis", :float, :short do |type|
    each_axis(type, :few) do |xs, x, axis|
      expect(x.median(axis:)).to hold_each(xs, x.shape, axis, floats_for(type)) { percentile(_1, 50) }
      expect(x.percentile(75, axis:)).to hold_each(xs, x.shape, axis, floats_for(type)) { percentile(_1, 75) }
    end
  end

  property "give a percentile of all elements", :float, :long, :uchar do |type|
    each_sample(type) do |xs, x|
      found = [*[0, 37.5, 100].map { x.percentile(_1, nan: true) }, x.median]
      wanted = [*[0, 37.5, 100].map { percentile(numbers(xs), _1) }, percentile(xs, 50)]
      near = ->(number) { number.finite? ? be_within(1e-14 * number.abs).of(number) : be_number(number) }
      expect(found).to match(wanted.map(&near))
    end
  end

  it "give percentiles that never fall", :thorough, needs: :doubles do
    x = gpu.array([0.1, 0.1.next_float, 0.1.next_float.next_float], :double)
    expect([x.percentile([*0..100]).to_a, (0..100).map { x.percentile(_1) }]).to all(satisfy { _1 == _1.sort })
  end

  it "give a list of percentiles as a first axis", :thorough do
    x = gpu.array([[1.0, 2.0, 3.0], [10.0, 30.0, 20.0]])
    expect(x.percentile([0, 25], axis: 1).to_a).to eq([[1, 10], [1.5, 15]])
    expect(x.percentile([100, 50]).to_a).to eq([30, 6.5])
    expect(x.median(axis: [0, 1], keepdims: true).to_a).to eq([[6.5]])
  end

  describe "with NaN", :thorough do
    let(:x) { gpu.array([[1.0, Float::NAN, 3.0], [Float::NAN] * 3, [2.0, 4.0, 6.0]]) }

    nan = Float::NAN
    { sum: [4, 0, 12], prod: [3, 1, 48], mean: [2, nan, 4], var: [2, nan, 4], stddev: [2**0.5, nan, 2],
      norm: [10**0.5, 0, 56**0.5], median: [2, nan, 4], max: [3, nan, 6], min: [1, nan, 2] }.each do |name, skipped|
      it "give NaN for #{name}, or skip it" do
        expect(x.public_send(name, axis: 1, nan: true)).to hold(skipped, :float, ulps: 4)
        expect(x.public_send(name, axis: 1, nan: false)).to hold([nan, nan, skipped.last], :float, ulps: 4)
      end
    end
  end

  property "keep running sums and products along each axis", :int, :uchar, over: ComputeSpecs::INTEGERS do |type|
    each_axis(type) do |xs, x, axis|
      expect(x.cumsum(axis:)).to hold_lanes(xs, x.shape, axis, type.total) { Reference.running_sums(_1) }
      expect((x | 1).cumprod(axis:)).to hold_lanes(xs, x.shape, axis, type.total) { odd_products(_1) }
    end
  end

  property "keep running sums of floats along each axis", :float, over: ComputeSpecs::FLOATS do |type|
    each_axis(type, :few) do |xs, x, axis|
      expect(x.cumsum(axis:)).to hold_lanes(xs, x.shape, axis, type) { Reference.running_sums(_1) }
    end
  end

  property "give differences along each axis", :float, :uchar do |type|
    each_axis(type) do |xs, x, axis|
      length = [x.shape[axis] - 1, 0].max
      expect(x.diff(axis:)).to hold_lanes(xs, x.shape, axis, type, length:) { differences(_1) }
    end
  end

  it_refuses(
    "a percent above 100" => [-> { gpu.zeros(2).percentile(101) }, ArgumentError, "0 to 100"],
    "a percent that is text" => [-> { gpu.zeros(2).percentile("50") }, TypeError, "number"],
    "a ddof that is no number" => [-> { gpu.zeros(2).var(ddof: nil) }, TypeError, "ddof"],
    "a negative number of differences" => [-> { gpu.zeros(2).diff(-1) }, ArgumentError, "negative"]
  )
end
