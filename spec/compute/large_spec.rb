# frozen_string_literal: true

require_relative "support/setup"

RSpec.describe "large arrays", :compute do
  before { needs_speed }

  describe "of millions of elements" do
    count = 3_000_017
    define_method(:values) { ElementType[:int].unpack(noise(4 * count, ComputeSpecs::SEED)) }

    it_in_each_shape "are reduced, scanned, selected from, sorted and counted" do
      x = gpu.array(xs = values)
      sorted = xs.sort
      expect([x.sum, x.argmax]).to eq([xs.sum, xs.index(xs.max)])
      expect(x.cumsum).to hold(Reference.running_sums(xs), :int)
      expect(x.select(x > 5)).to hold(xs.select { _1 > 5 }, :int)
      expect(x.sort).to hold(sorted, :int)
      expect(x.max(1000)).to hold(sorted.last(1000).reverse, :int)
      expect(x.histogram(4, (-2**31)...(2**31))).to hold(xs.map { _1 >> 30 }.tally.sort.map(&:last), :int)
    end
  end

  describe "past 2**31 elements", hang_limit: 900 do
    let(:count) { (2**31) + 4099 }

    before do
      skip "the device has no room" if device.max_mem_alloc_size < count || device.global_mem_size < 5 * count
    end

    it "are indexed, mapped and reduced" do
      x = gpu.full(count, 1, :uchar)
      x[-2] = 7
      expect([x.size, x.sum, x.count, x.argmax, x[-3..].to_a]).to eq([count, count + 6, count, count - 2, [1, 7, 1]])
      mask = x > 1
      expect([x.select(mask).to_a, x.take([count - 2]).to_a, x.max(2).to_a]).to eq([[7], [7], [7, 1]])
      mask.release
      expect(x.histogram(2, 0...8)).to hold([count - 1, 1], :long)
    ensure
      x&.release
    end

    it "are scanned and sorted" do
      skip "slow on a CPU; set FULL_MATRIX" if cpu? && !ComputeSpecs::FULL
      x = gpu.full(count, 1, :uchar)
      x[5] = 9
      expect(x.cumsum.then { |sums| sums[-1].tap { sums.release } }).to eq((count + 8) % 256)
      expect(x.sort.then { |sorted| sorted[-2..].to_a.tap { sorted.release } }).to eq([1, 9])
    ensure
      x&.release
    end
  end
end
