# frozen_string_literal: true

require_relative "support/setup"

RSpec.describe "an array's manners", :compute do
  let(:rows) { [[4, 9, 2], [3, 5, 7], [8, 1, 6]] }
  let(:x) { gpu.array(rows) }

  it "go along the first axis, as those of Ruby's Array do" do
    [[:first], [:last], [:first, 2], [:last, 2], [:last, 0], [:first, 9]].each do |call|
      expect([x.public_send(*call).to_a, Array(x[0].public_send(*call).then { _1.respond_to?(:to_a) ? _1.to_a : _1 })])
        .to eq([rows.public_send(*call), Array(rows[0].public_send(*call))])
    end
    expect([x.each.map(&:to_a), x[1].each.to_a, x.each.size]).to eq([rows, rows[1], 3])
    expect(x.each_slice(2).map(&:to_a)).to eq(rows.each_slice(2).to_a)
  end

  it "yield views, and give the array back" do
    expect([x.each { _1[0] = 0 }, x.each_slice(2) { _1[0, 1] = 0 }]).to all(be(x))
    expect(x.to_a).to eq([[0, 0, 2], [0, 5, 7], [0, 0, 6]])
  end

  it "know an empty array" do
    expect(gpu.zeros(0)).to be_empty.and have_attributes(first: nil, last: nil, deconstruct: [])
    expect(x).not_to be_empty
  end

  it "match a pattern, and are never taken apart unasked" do
    x[0] => [4, *, last]
    one, other = x
    expect([last, one, other]).to match([2, be(x), nil])
  end

  it "give one element as a number" do
    expect([x[1..1, 2..2].to_f, (x[0, 0..0] / 2.5).to_i]).to eql([7.0, 1])
  end

  it "make an array of rows" do
    expect(gpu.array([x[0], [1, 2, 3]]).to_a).to eq([rows[0], [1, 2, 3]])
    expect(gpu.array([[x[0]], [x[2]]], :float)).to have_attributes(type: :float, to_a: [[rows[0]], [rows[2]]])
  end

  describe "from Numo" do
    it "compare and clip" do
      expect(%i[gt ge lt le].map { x[1].public_send(_1, 5).to_a }).to eq([[0, 0, 1], [0, 1, 1], [1, 0, 0], [1, 1, 0]])
      expect([x[0].clip(3, 5).to_a, x[0].clip(nil, 5).to_a]).to eq([[4, 5, 3], [4, 5, 2]])
    end

    it "give flat indices" do
      expect([x.max_index, x.max_index(axis: 0).to_a,
              x.transpose.min_index(axis: 1).to_a]).to eq([1, [6, 1, 5], [1, 5, 6]])
      expect(x[true, :new, true].min_index(axis: [2, 0]).to_a).to eq([7])
    end

    it "pair the lists of at" do
      expect(x.at([0, -1, 1], gpu.array([1, 0, -1])).to_a).to eq([9, 8, 7])
    end

    it "lay a vector on a diagonal" do
      expect([x[0, 0..1].diag(1).to_a,
              x[0, 0..1].diag(-1).to_a]).to eq([[[0, 4, 0], [0, 0, 9], [0, 0, 0]], [[0, 0, 0], [4, 0, 0], [0, 9, 0]]])
    end

    it "fill and stack" do
      x[true, 1].fill(0)
      expect(x[[0]].dup.fill(1).to_a).to eq([[1, 1, 1]])
      expect([gpu.hstack([x[0], x[1]]).to_a,
              gpu.vstack([x[0], x[1..1]]).to_a]).to eq([[4, 0, 2, 3, 0, 7], [[4, 0, 2], [3, 0, 7]]])
      expect(gpu.hstack([x, x]).shape).to eq([3, 6])
    end
  end

  it_refuses(
    "to_f of several elements" => [-> { x.to_f }, ArgumentError, "one element", "[3, 3]"],
    "slices of nothing" => [-> { x.each_slice(0) }, ArgumentError, "0"],
    "rows of two lengths" => [-> { gpu.array([x[0], x[0, 1..]]) }, ArgumentError, "[3] and [2]"],
    "one list for two axes" => [-> { x.at([0]) }, ArgumentError, "each axis"],
    "a column that would reach into the next row" => [-> { x.at([0], [3]) }, IndexError, "3"],
    "a write that would be lost in a copy" => [-> { x.at([0], [0]).fill(1) }, FrozenError]
  )
end
