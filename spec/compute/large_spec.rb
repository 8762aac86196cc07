# frozen_string_literal: true

require_relative "support/setup"

RSpec.describe "large arrays", :compute, :thorough do
  before { needs_speed }

  describe "of millions of elements" do
    count = 3_000_017
    define_method(:values) { ElementType[:int].unpack(noise(4 * count, ComputeSpecs::SEED)) }

    it_in_each_shape "are reduced, scanned, selected from, sorted and counted" do
      x = gpu.array(xs = values)
      sorted = xs.sort
      expect([x.sum, x.argmax]).to eq([xs.sum, xs.index(xs.max)])
      expect(x.cumsum).to hold(Reference.running_sums(xs), :long)
      expect(x.select(x > 5)).to hold(xs.select { _1 > 5 }, :int)
      expect(x.sort).to hold(sorted, :int)
      expect(x.max(1000)).to hold(sorted.last(1000).reverse, :int)
      expect(x.histogram(4, (-2**31)...(2**31))).to hold(xs.map { _1 >> 30 }.tally.sort.map(&:last), :long)
    end
  end

  describe "past 2**31 elements", hang_limit: 900 do
    let(:count) { (2**31) + 4099 }
    let(:x) { @x = gpu.full(count, 1, :uchar).tap { _1[-2] = 7 } }

    after { @x&.release }

    before do |example|
      skip "the device has no room" if device.max_mem_alloc_size < count || device.global_mem_size < 5 * count
      skip "slow on a CPU; set FULL_MATRIX" if example.metadata[:slow] && cpu? && !ComputeSpecs::FULL
    end

    it "are filled, indexed and summed" do
      expect([x.size, x.sum, x[-3..].to_a, x.take([count - 2]).to_a]).to eq([count, count + 6, [1, 7, 1], [7]])
    end

    it "are searched and counted", :slow do
      expect([x.count, x.argmax, x.select(x > 1).to_a, x.max(2).to_a]).to eq([count, count - 2, [7], [7, 1]])
      expect(x.histogram(2, 0...8)).to hold([count - 1, 1], :long)
    end

    it "are scanned and sorted", :slow do
      skip "the device has no room for the sums" if device.max_mem_alloc_size < 8 * count
      expect([x.cumsum[-1], x.sort[-2..].to_a]).to eq([count + 6, [1, 7]])
    end
  end
end
