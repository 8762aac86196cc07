# frozen_string_literal: true

require_relative "support/setup"

RSpec.describe "arrays of :half", :compute do
  # IEEE 754's binary16, from its bits.
  def decode(bits)
    exponent, fraction = (bits & 0x7fff).divmod(1024)
    size = exponent.zero? ? Math.ldexp(fraction, -24) : Math.ldexp(1024 + fraction, exponent - 25)
    size = fraction.zero? ? Float::INFINITY : Float::NAN if exponent == 31
    bits[15].zero? ? size : -size
  end

  let(:patterns) { (0...65_536).step(simulated? ? 257 : 1).to_a }
  let(:every) { gpu.array(patterns.pack("S*"), :half) }
  let(:finite) { patterns.map { decode(_1) }.select(&:finite?) }

  it "read every pattern of bits, on the host and on the device" do
    values = patterns.map { decode(_1) }
    expect(every.to_a.map(&:to_s)).to eq(values.map(&:to_s))
    expect(every.astype(:float)).to hold(values, :float)
  end

  it "round to the nearest, and a tie to the even one", :thorough do
    lower = patterns.select { _1 < 0x7bff }
    middles = lower.map { (decode(_1) + decode(_1 + 1)) / 2 }
    even = lower.map { _1 + (_1 % 2) }
    rounded = [gpu.array(middles, :half), gpu.array(middles).astype(:half)]
    expect(rounded.map { _1.to_binary.unpack("S*") }).to all eq(even)
    expect(gpu.array([1e5, -1e5]).astype(:half).to_a).to eq([Float::INFINITY, -Float::INFINITY])
  end

  it "are rounded from doubles in one step", needs: :doubles do
    x = gpu.array(values = [1 + (2.0**-11) + (2.0**-40), 1 + (3 * (2.0**-11)) - (2.0**-40)], :double)
    rounded = [gpu.array(values, :half), x.astype(:half), gpu.map("x", x:, type: :half)]
    expect(rounded.map(&:to_a)).to all(eq([1 + (2.0**-10)] * 2))
  end

  it "are found by the Float that they were written as, also at the edge of a bin" do
    x = gpu.array([0.1, 0.2, 0.3, 0.7], :half)
    expect([x.eq(0.3).to_a, x.histogram(10, 0.0..1.0).to_a]).to eq([[0, 0, 1, 0], [0, 1, 1, 1, 0, 0, 0, 1, 0, 0]])
  end

  it_in_each_shape "are sorted and compared as their values are", thorough: true do
    needs_speed
    expect(every.sort.astype(:float)).to hold(Reference.sort(patterns.map { decode(_1) }), :float)
    expect([every.max, every.isfinite.count]).to eq([Float::INFINITY, finite.size])
    expect((every > 1).count).to eq(patterns.count { decode(_1) > 1 })
  end

  it_in_each_shape "add up as floats", thorough: true do
    ones = gpu.ones(5000, :half)
    expect([ones.sum, ones.mean, ones.cumsum[-1],
            ones.reshape(-1, 2).sum(axis: 0).to_a]).to eq([5000, 1, 5000, [2500, 2500]])
  end

  { arithmetic: ->(x) { x * x }, functions: ->(x) { x.abs.sqrt }, rolls: ->(x) { x.roll(1, axis: 0) },
    pads: ->(x) { x.pad(1, mode: :edge) }, lists: ->(x) { x[[2, 0]] }, masks: ->(x) { x[x > 0] },
    variances: ->(x) { x.var(axis: 1) }, medians: ->(x) { x.median(axis: 0) }, scans: ->(x) { x.cumsum(axis: 0) },
    sorts: ->(x) { x.max(2, axis: 1) }, scatters: ->(x) { x.dup.scatter_add([1, 1], 0.5) } }.each do |kind, work|
    it "give what floats give, rounded, for #{kind}", :thorough do
      floats = gpu.array(Array.new(35) { random.rand(-64..64) / 8.0 }).reshape(5, 7)
      result = work.call(floats.astype(:half))
      expect([result.type, result.to_a]).to eq([:half, work.call(floats).astype(:half).to_a])
    end
  end

  it "stay :half beside a number, and give way to wider floats" do
    x = gpu.array([1.0], :half)
    expect([x * 0.5, x + gpu.zeros(1), x + gpu.array([1], :uchar)].map(&:type)).to eq(%i[half float half])
  end
end
