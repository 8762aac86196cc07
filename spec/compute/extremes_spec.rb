# frozen_string_literal: true

require_relative "support/setup"

RSpec.describe "answers that fit their type, where a step on the way does not", :compute do
  def be_about(number, share = 1e-5) = satisfy("be about #{number}") { (_1 - number).abs <= share * number.abs }

  it "give norms and deviations" do
    [1e25, 1e-25].each do |scale|
      x = gpu.array([3 * scale, 4 * scale])
      expect([x.norm / 5, x.stddev * Math.sqrt(2)]).to all(be_about(scale))
    end
  end

  it_in_each_shape "give sums and means, of the whole and along each axis", thorough: true do
    { float: 3e38, double: 1.7e308 }.each do |type, large|
      next if type == :double && device.double_fp_config.to_i.zero?

      x = gpu.full([300, 300], large, type)
      expect([x.mean, x.mean(axis: 0)[7], x.mean(axis: 1)[7], x.mean(nan: true)]).to all(be_about(large))
      x[151.., true] = -large
      x[0, true] = 0
      expect(x.sum(axis: 0)[7]).to be_about(large, 1e-3)
    end
  end

  it_in_each_shape "give products and running products", thorough: true do
    x = gpu.array([1e-30, 1e30] * 3000)
    expect([x.prod, x.cumprod[-1], x.reshape(2, 3000).transpose.prod(axis: 0)[0..0].size]).to all(be_about(1, 1e-3))
    expect(x.reshape(3000, 1, 2).tile(1, 2, 1).prod(axis: [0, 2]).to_a).to all(be_about(1, 1e-3))
    expect([(x * 1i).prod, (x * 1i).cumprod[-1]]).to all(be_about(1, 1e-3))
    from_zero = gpu.arange(0.0, 5000.0)
    expect([from_zero.prod, from_zero.cumprod.count]).to eq([0, 0])
  end

  it_in_each_shape "give running sums that never fall", thorough: true do
    weights = gpu.random(seed: 1).normal(simulated? ? 6000 : 600_000).then { (_1 * 6).exp }
    [weights, weights.reshape(-1, 3), weights.reshape(3, -1)].each do |x|
      x.shape.each_index { |axis| expect((x.cumsum(axis:).diff(axis:) < 0).count).to eq(0) }
    end
  end

  it "give spaced numbers with both ends", :thorough, needs: :doubles do
    expect(gpu.linspace(-1e308, 1e308, 3, :double).to_a).to eq([-1e308, 0, 1e308])
    expect(gpu.arange(-1.5e308, 1.7e308, 1e308, :double).to_a).to eq([-1.5e308, -5e307, 5e307, 1.5e308])
    ends = [(2**63) - 1, -2**63]
    expect(gpu.linspace(*ends, 8, :long).to_a).to eq(Array.new(8) { ends[0] + ((ends[1] - ends[0]) * _1 / 7) })
  end

  it "leave out the stop of arange", needs: :doubles do
    [0, 1, -3.3].product([*1..30], [0.1, 0.3]) do |first, count, step|
      stop = (first + (count * step)).round(1)
      expect(gpu.arange(first, stop, step, :double).to_a).to all(be < stop).and have_attributes(size: be >= count)
      expect(gpu.arange(first, stop, step).size).to eq(count) unless stop.zero?
    end
  end

  it "round to any number of digits", :thorough, needs: :doubles do
    x = gpu.array([1.234e-306, 1.2345e308, 0.1 + (2**-50)], :double)
    expect([x.round(308)[0], x.round(309)[0], x.round(-307)[1]])
      .to match([1.23e-306, 1.234e-306, 1.2e308].map { be_about(_1, 1e-15) })
    expect([x.round(17).to_a.drop(1), x.round(-400).count, x.round(10**9).to_a]).to eq([x.to_a.drop(1), 0, x.to_a])
  end

  {
    sqrt: [3e38 + 3e38i, 1.9029767e19 + 7.8823874e18i], log: [3e38 + 3e38i, 88.943420 + 0.78539816i],
    exp: [88.8 + 1i, 1.9860382e38 + 3.0930713e38i], atanh: [1e4 + 1i, 1e-4 + 1.5707963i],
    cosh: [89.5 + 1i, 1.9996970e38 + 3.1143436e38i], acosh: [3e38 + 3e38i, 89.636567 + 0.78539816i],
    sign: [3e38 + 3e38i, 0.70710678 + 0.70710678i]
  }.each do |function, (given, wanted)|
    it "give each part of the complex #{function}", :thorough do
      expect(gpu.array([given]).public_send(function)[0].rect).to match(wanted.rect.map { be_about(_1) })
    end
  end

  it_in_each_shape "give products over a long shared axis", thorough: true do
    needs_speed
    [2, 9].each do |side|
      expect(gpu.full([side, 1_000_000], 0.1).dot(gpu.ones(1_000_000, side))[0, 0]).to be_about(100_000, 1e-4)
    end
  end

  it_refuses(
    "a Float that no :float holds" => [-> { gpu.array([1e300]) }, RangeError, "1e300", ":float"],
    "one as an operand" => [-> { gpu.ones(1) * 1e300 }, RangeError, ":float"],
    "one that no :half holds" => [-> { gpu.full(1, 70_000, :half) }, RangeError, ":half"],
    "ends of linspace beyond its type" => [-> { gpu.linspace(0, 300.5, 3, :uchar) }, RangeError, ":uchar"],
    "counts that overflow" => [-> { gpu.ones(4).repeat([2**62] * 4) }, ArgumentError, "2**63"]
  )
end
