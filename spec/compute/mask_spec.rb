# frozen_string_literal: true

require_relative "support/setup"

RSpec.describe "masks", :compute do
  let(:x) { gpu.array([7, 8, 9]) }
  let(:mask) { x > 7 }

  def typed(array) = [array.type, array.to_a]

  it "have the type :bool, however they are made" do
    made = [mask, gpu.zeros_like(mask) | mask, gpu.array("\0\1\2", :bool), gpu.array([0, 1, 1], :bool),
            gpu.array([0.0, 0.5, 256.0]).astype(:bool), gpu.concatenate([mask[0..0], gpu.full(2, true)])]
    expect(made.map { [_1.type, _1.mask?, _1.to_binary, x[_1].to_a] }).to all(eq([:bool, true, "\0\1\1", [8, 9]]))
  end

  it "count as :int in arithmetic, unless the other array has a type" do
    expect([(2 * mask) - 1, mask + mask, -mask, mask * gpu.array([3], :char)].map { typed(_1) })
      .to eq([[:int, [-1, 1, 1]], [:int, [0, 2, 2]], [:int, [0, -1, -1]], [:char, [0, 3, 3]]])
  end

  it "are counted in :long", :thorough do
    many = gpu.ones(300, :bool)
    counts = [many.cumsum[-1..], many.sum(keepdims: true), many.expand_dims(0).dot(many), many.bincount[1..],
              many.histogram(1, 0..1)]
    expect(counts.map { typed(_1) }).to all(eq([:long, [300]]))
  end

  it "hold only 0 and 1, whatever writes them", :thorough do
    kernels = gpu.compile("kernel void set(global uchar *m) { m[0] = 6; }")
    writes = [->(m) { m[0..0] = gpu.array([256]) }, ->(m) { m.scatter_add([0, 0, 1], [1, 1, 1]) },
              ->(m) { gpu.map("x * 0.5", x:, into: m) }, ->(m) { kernels.set(m, global: 1) },
              ->(m) { gpu.queue.enqueue_write_buffer(m, "\4\1\1") }]
    writes.each do |write|
      written = (x > 7).tap(&write)
      expect([written.to_binary, written.sum, (written & gpu.ones(3, :bool)).count, written.sort_index.to_a,
              written[[0]].to_binary]).to eq(["\1\1\1", 3, 3, [0, 1, 2], "\1"])
    end
  end

  it "differ from what is no array" do
    expect([nil, "x", :rest].map { x != _1 }).to all(be(true))
  end

  it_refuses(
    "== with a number" => [-> { x[x == 8] = 0 }, TypeError, "x.eq(8)", "x.ne(8)"],
    "!= with a number on its left" => [-> { 0.5 != x }, TypeError, "x.ne(0.5)"], # rubocop:disable Style/YodaCondition, Lint/FloatComparison
    "! as an index" => [-> { x[!mask] = 0 }, IndexError, "~mask"],
    "! beside another index" => [-> { x.expand_dims(1)[!mask, 0] = 0 }, IndexError, "~mask", ":rest"],
    "== beside another index" => [-> { x.expand_dims(1)[x == x + 1, 0] }, IndexError, "x.eq(y)"],
    "!= of two arrays" => [-> { x[x != x + 1] = 0 }, TypeError, "x.ne(y)", "!(x == y)"],
    "!= with a Ruby Array" => [-> { x != [1, 2, 3] }, TypeError, "x.ne(y)"],
    "false and true as the only indices" => [-> { x.expand_dims(0)[true, false] }, IndexError, "false"],
    "a number that is not 0 or 1" => [-> { mask[0] = 2 }, RangeError, ":bool"],
    "a mask as places" => [-> { x.take(mask) }, TypeError, "x[mask]"],
    "the places of several axes" => [-> { mask.expand_dims(0).where }, ArgumentError, "x[mask]", "mask.flatten.where"]
  )
end
