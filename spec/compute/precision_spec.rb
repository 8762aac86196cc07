# frozen_string_literal: true

require_relative "support/setup"

RSpec.describe "digits and bits", :compute do
  describe "of a Ruby Array beside doubles", needs: :doubles do
    let(:x) { gpu.array([0.1, 0.2], :double) }

    it "are kept by operators, dot, clamp and expressions" do
      expect([(x - [0.1, 0.2]).to_a, x.eq([0.1, 0.2]).to_a, x.dot([0.0, 1e40])]).to eq([[0, 0], [1, 1], 0.2 * 1e40])
      expect(x.clamp([0.15, 0.15], nil).to_a).to eq([0.15, 0.2])
      expect(gpu.map("y - x", y: [0.1, 0.2], x:).to_a).to eq([0, 0])
    end

    it "are kept by concatenate, stack and where" do
      joined = [gpu.concatenate([[0.3], x])[0], gpu.stack([x, [0.3, 1]])[1, 0], gpu.where([false], x, [0.3])[0]]
      expect(joined).to all(eq(0.3))
    end

    it "are those of floats beside floats" do
      expect((x.astype(:float) + [0.1, 0.2]).type).to eq(:float)
    end
  end

  describe "of large integers beside a Float" do
    it "are rounded once, at the end, by + and -" do
      stamps = gpu.array([1_700_000_001, 1_700_000_002, 1_700_000_006])
      expect(stamps - stamps.mean).to hold([-2, -1, 3], :float)
      expect(1_700_000_000.5 - stamps).to hold([-0.5, -1.5, -5.5], :float)
      expect(gpu.array([(2**62) + 1, -2**63]) + -(2.0**62)).to hold([1, -3 * (2**62)], :float)
    end

    it "are kept where they are listed, chosen or bounded", needs: :doubles do
      ids = gpu.array([3_000_000_007])
      kept = [gpu.array([3_000_000_007, Float::NAN]), gpu.where(ids > 0, ids, Float::NAN),
              ids.clamp(0, Float::INFINITY), gpu.where([true], 3_000_000_007, 0.5),
              gpu.concatenate([[3_000_000_007], [0.5]])]
      expect(kept.map { [_1.type, _1[0]] }).to all(eq([:double, 3_000_000_007]))
    end

    it "are so by the other operators, on a device with doubles", needs: :doubles do
      expect(gpu.array([1_700_000_001]) % 10.0).to hold([1], :float)
    end
  end

  describe "of a sum" do
    it "are those of the expression's own type", needs: :doubles do
      x = gpu.array([16_777_217])
      expect([gpu.sum("(double)x", x:), gpu.sum("(double)x * a + 0.1", x:, a: 0.1)])
        .to match([16_777_217.0, be_within(1e-8).of(1_677_721.8)])
      expect(gpu.sum("(long)x + 1", x: gpu.array([16_777_216.0]))).to eq(16_777_217)
    end

    it "are 64, with or without a sign" do
      x = gpu.array([100_000])
      expect([gpu.sum("(long)x * x", x:), gpu.sum("x + k", x:, k: 2**40), gpu.sum("(ulong)x << 47", x:)])
        .to eq([10**10, (2**40) + 100_000, 100_000 << 47])
    end
  end

  describe "of an expression" do
    let(:x) { gpu.array([100_000]) }

    it "are kept by the type that map gives" do
      expect(gpu.map("(long)x * x", x:)).to hold([10**10], :long)
      expect(gpu.map("x + k", x:, k: 2**40)).to hold([100_000 + (2**40)], :long)
      expect(gpu.map("x + x", x: gpu.array([200], :uchar))).to hold([400], :int)
      expect(gpu.map("x * 40000u", x:)).to hold([4 * (10**9)], :uint)
    end

    it "are cut where the type is given, or the expression ends narrow" do
      expect(gpu.map("(long)x * x", x:, type: :int)).to hold([10**10], :int)
      expect(gpu.map("(int)((long)x * x / 1000)", x:)).to hold([10**7], :int)
    end
  end

  describe "of a mean of integers" do
    it_in_each_shape "are exact, however large the sum" do
      odd = 16_777_217
      expect([[odd, odd + 2], [(2**63) - 1] * 5, [-2**63, -2**63, 0, 0], [2**62, 3, -2**62]].map { gpu.array(_1).mean })
        .to eq([odd + 1, 2.0**63, -2.0**62, 1])
      expect(gpu.full(300, (2**64) - 1).mean).to eq(2.0**64)
    end

    it "cancel exactly along an axis" do
      expect(gpu.array([[2**62, 3, -2**62], [-2**63] * 3]).mean(axis: 1).to_a).to eq([1, -2.0**63])
    end
  end

  describe "of a histogram's edges" do
    property "put a value that is written as an edge above it", over: ComputeSpecs::FLOATS, everywhere: false do |type|
      { 0..10 => 10, -3..7 => 10, 90..110 => 100, 1..1000 => 1000 }.each do |numerators, denominator|
        range = numerators.first.fdiv(denominator)...numerators.last.fdiv(denominator)
        edges = gpu.array(numerators.map { _1.fdiv(denominator) }, type.name)
        expect(edges.histogram(numerators.size - 1, range).to_a).to eq([1] * (numerators.size - 1))
      end
    end

    it "place integers that a float cannot hold, between Float ends" do
      start = 2**40
      expect(gpu.array([*start..(start + 4)]).histogram(4, start.to_f...(start + 4.0)).to_a).to eq([1] * 4)
    end

    it "may lie outside the type" do
      bytes = gpu.array([0, 255], :uchar)
      expect([-512.0..512.0, 300.0..400.0, -2.0...0.0, -9.5..-1.5].map { bytes.histogram(4, _1).to_a })
        .to eq([[0, 0, 2, 0], *[[0] * 4] * 3])
      expect(gpu.array([-Float::INFINITY, -3e38, 3e38, Float::INFINITY]).histogram(2, -1e39..1e39).to_a).to eq([1, 1])
    end

    it "serve each step of a loop of scopes" do
      x = gpu.array([0.25])
      counts = Array.new(2) { gpu.scope { x.histogram(2, 0.0..1.0).tap { x[0] = 0.75 } } }
      expect(counts.map(&:to_a)).to eq([[1, 0], [0, 1]])
    end
  end

  it_refuses(
    "a work-item's id in an expression" =>
      [-> { gpu.map("x * get_global_id (0)", x: gpu.zeros(4)) }, ArgumentError, "get_global_id", "gpu.arange"]
  )
end
