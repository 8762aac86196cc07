# frozen_string_literal: true

require_relative "support/setup"

RSpec.describe "random numbers", :compute do
  # From `kat_vectors` in Random123, by D. E. Shaw Research: counter, key and result.
  published = [
    [[0] * 4, [0] * 2, [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]],
    [[0xffffffff] * 4, [0xffffffff] * 2, [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd]],
    [[0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344], [0xa4093822, 0x299f31d0],
     [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1]]
  ]

  it "are checked by a Philox that gives the published vectors" do
    expect(published.map { |counter, key, _| Philox.block(counter, key) }).to eq(published.map(&:last))
  end

  it_in_each_shape "begin with the published vector for seed 0" do
    expect(gpu.random(seed: 0).uniform(4)).to hold(published[0].last.map { (_1 >> 8).fdiv(1 << 24) }, :float)
  end

  it_in_each_shape "go on from the next unused block at each call" do
    stream = gpu.random(seed: 42)
    sizes.reduce(0) do |from_block, size|
      expect(stream.uniform(size)).to hold(Philox.uniform(42, size, from_block:), :float)
      from_block + ((size + 3) / 4)
    end
  end

  it "use all 64 bits of the seed" do
    [2**32, 0x299f31d0a4093822, (2**64) - 1].each do |seed|
      expect(gpu.random(seed:).uniform([3, 3])).to hold(Philox.uniform(seed, 9), :float, shape: [3, 3])
    end
  end

  it "differ from stream to stream without a seed" do
    expect(gpu.random.uniform(8).to_a).not_to eq(gpu.random.uniform(8).to_a)
  end

  it "repeat from the stream's seed, or from a copy of it" do
    stream = gpu.random
    expect(stream.uniform(8).to_a).to eq(gpu.random(seed: stream.seed).uniform(8).to_a)
    expect(stream.dup.uniform(8).to_a).to eq(stream.uniform(8).to_a)
    expect(stream.inspect).to include(stream.seed.to_s)
  end

  it "give each thread its own part of one stream" do
    skip_on(/Oclgrind/, "aborts when two threads run commands at once")
    stream = gpu.random(seed: 5)
    drawn = Array.new(4) { Thread.new { Array.new(25) { stream.uniform(4).to_a } } }.flat_map(&:value)
    expect(drawn).to match_array(Philox.uniform(5, 400).each_slice(4).to_a)
  end

  describe "normal" do
    it_in_each_shape "follows the bell curve, with no tie between neighbours" do
      xs = gpu.random(seed: 1).normal(sizes.last).to_a
      expect(xs).to all(be_finite).and have_attributes(size: sizes.last)
      error = 1 / Math.sqrt(xs.size)
      gaps = xs.sort.each_with_index.map { |x, rank| ((Math.erfc(-x / Math.sqrt(2)) / 2) - rank.fdiv(xs.size)).abs }
      expect(gaps.max).to be < 2 * error
      expect(xs.sum { _1 * _1 } / xs.size).to be_within(6 * error).of(1)
      expect(xs.each_cons(2).sum { |a, b| a * b } / xs.size).to be_within(4 * error).of(0)
    end

    it_in_each_shape "is finite where the uniform number is 0", thorough: true do
      needs_speed
      count = 1 << 26
      expect(gpu.random(seed: 1).uniform(count).min).to eq(0)
      expect(gpu.random(seed: 1).normal(count).sum).to be_finite
    end

    it "repeats for a seed, and goes on in the stream" do
      first, second = Array.new(2) { gpu.random(seed: 3).then { |stream| Array.new(2) { stream.normal([2, 3]).to_a } } }
      expect(first).to eq(second)
      expect(first.flatten.uniq.size).to eq(12)
    end
  end

  describe "integers" do
    [1..6, -3...0, 0...(3 << 30), 0...(3 << 62), 5..5].each do |range|
      it "falls evenly on #{range}", thorough: range != (1..6) do
        xs = gpu.random(seed: 1).integers(range, 3000).to_a
        thirds = xs.map { (_1 - range.begin) * 3 / range.size }.tally
        expect(xs.minmax).to all be_between(range.min, range.max)
        expect(thirds.values).to range.size == 1 ? eq([3000]) : match([be_within(110).of(1000)] * 3)
      end
    end
  end

  it "give each order as a permutation", :thorough do
    stream = gpu.random(seed: 1)
    expect(Array.new(60) { stream.permutation(3).to_a }.uniq).to match_array([0, 1, 2].permutation)
  end

  it "give a permutation with each place once" do
    places = gpu.random(seed: 1).permutation(100).to_a
    expect(places).to match_array(0...100).and(satisfy { _1 != _1.sort })
  end

  it "give doubles with all their digits", :thorough, needs: :doubles do
    uniform, normal = %i[uniform normal].map { gpu.random(seed: 1).public_send(_1, 4000, :double) }
    expect([uniform.mean, normal.mean + 0.5, normal.stddev / 2]).to all be_within(0.05).of(0.5)
    expect([uniform, normal].map { _1.ne(_1.astype(:float)).count }).to all be > 3990
  end

  it_refuses(
    "an empty range" => [-> { gpu.random(seed: 1).integers(3...3, 1) }, ArgumentError, "empty"],
    "a seed past 64 bits" => [-> { gpu.random(seed: 2**64) }, RangeError],
    "a seed that is no Integer" => [-> { gpu.random(seed: "1") }, TypeError],
    "an unknown keyword" => [-> { gpu.random(sed: 1) }, ArgumentError, "sed"],
    "a negative size" => [-> { gpu.random(seed: 1).uniform(-1) }, ArgumentError]
  )
end
