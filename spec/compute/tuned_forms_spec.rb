# frozen_string_literal: true

require_relative "support/algebra"

# Some sizes and shapes get a kernel of their own. Each example takes a size on either side of such a choice.
RSpec.describe "the forms of an operation for special sizes", :algebra, :compute, :thorough do
  # Whole numbers below 97 that repeat seldom, and the same in Ruby.
  def pattern(shape, type) = (gpu.arange(shape.reduce(:*), :long) * 31 % 997 % 97).astype(type).reshape(*shape)
  def element(index) = index * 31 % 997 % 97

  # The first and last few indices below `count`, and some between.
  def places(count) = [*0...9, *Array.new(40) { random.rand(count) }, *(count - 9)...count].grep(0...count)

  def be_at_places(count, &)
    indices = places(count)
    expected = indices.map(&)
    satisfy("be right at #{indices}") { _1.size == count && _1.flatten[indices].to_a == expected }
  end

  it_in_each_shape "reduces very many axes of two to five elements" do
    needs_speed
    (2..5).each do |length|
      x = pattern([530_001, length], :float).compute
      row = ->(index) { Array.new(length) { element((index * length) + _1) } }
      expect(x.sum(axis: 1)).to be_at_places(530_001) { row[_1].sum }
      expect(x.argmax(axis: 1)).to be_at_places(530_001) { row[_1].index(row[_1].max) } if length == 3
    end
  end

  it_in_each_shape "maps the rows of a large matrix, whatever is left of them after whole tiles" do
    needs_speed
    [64, 772, 1028].each do |columns|
      rows = (4_200_000 / columns) + 1
      sums = pattern([rows, columns], :half).compute + pattern([columns], :half).compute
      expect(sums).to be_at_places(rows * columns) { element(_1) + element(_1 % columns) }
    end
  end

  it_in_each_shape "takes the softmax of few long rows" do
    needs_speed
    [8193, 50_257].each do |length|
      total = (length...(2 * length)).sum { Math.exp(element(_1) / 32.0) }
      shares = (pattern([3, length], :float) / 32).softmax[1].to_a
      errors = places(length).map { (shares[_1] * total / Math.exp(element(length + _1) / 32.0)) - 1 }
      expect(errors.map(&:abs).max).to be < 2e-6
    end
  end

  for_types "multiplies very many rows by a few columns", :float, :half, :complex do |type|
    needs_speed
    [1, 3, 4, 5].each do |depth|
      left = (pattern([90_001, depth], :int) % 7).astype(type)
      right = digits([depth, 3], type)
      columns = right.to_a.transpose
      expect(left.dot(right)).to(be_at_places(270_003) do |index|
        columns[index % 3].each_with_index.sum { |factor, k| factor * (element((index / 3 * depth) + k) % 7) }
      end)
    end
  end

  it "searches for very many values, in tables of any length" do
    needs_speed
    wanted = [Float::NAN, *Array.new(70_000) { element(_1) - 1.0 }]
    [1, 2, 256, 257, 5000].each do |length|
      table = Array.new(length) { element(_1) }.sort
      { left: :>=, right: :> }.each do |side, order|
        known = Hash.new { |all, value| all[value] = table.index { _1.send(order, value) } || length }
        expect(gpu.array(table, :float).search_sorted(gpu.array(wanted), side:).to_a).to eq(wanted.map(&known))
      end
    end
  end

  it_in_each_shape "finds the best few of long rows, the first of equals first" do
    needs_speed
    [[3, 300, 5], [2, 70_001, 64], [1, 140_000, 7]].each do |rows, length, count|
      x = pattern([rows, length], :float)
      expect(x.argmax(count, axis: 1).to_a).to eq(x.to_a.map { |row| (0...length).min_by(count) { [-row[_1], _1] } })
    end
  end

  it_in_each_shape "sorts short rows stably" do
    [9, 16, 17, 100, 128].each do |length|
      x = pattern([5, length], :int) % 13
      expect(x.sort_index(axis: 1).to_a).to eq(x.to_a.map { |row| (0...length).sort_by { [row[_1], _1] } })
    end
  end

  it_in_each_shape "joins many pieces, whatever their alignment" do
    %i[uchar float].product([[16, 16, 32], [8, 16, 8], [3, 4, 8]], [0, 1]) do |type, widths, skipped|
      pieces = (widths * 12).map { pattern([(3 * _1) + skipped], type).compute[skipped..].reshape(3, _1) }
      expect(gpu.concatenate(pieces, axis: 1).to_a).to eq(pieces.map(&:to_a).transpose.map(&:flatten))
    end
  end

  it "answers any? and all? of a large mask by its start or by its end" do
    needs_speed
    [0, -1].each do |index|
      mask = gpu.zeros(1 << 26, :bool).compute
      expect([mask.any?, (~mask).compute.all?]).to eq([false, true])
      mask[index] = true
      expect([mask.compute.any?, mask.all?, (~mask).compute.all?]).to eq([true, false, false])
    end
  end

  it "checks indices again once they have changed, or for a shorter axis" do
    table = gpu.arange(10)
    indices = gpu.array([1, 9])
    2.times { expect(table[indices].to_a).to eq([1, 9]) }
    expect { table[...9][indices] }.to raise_error(IndexError)
    indices[0] = 10
    expect { table[indices] }.to raise_error(IndexError)
  end

  it "takes few new buffers on a CPU, for the large results of a short loop" do
    skip "a GPU's new memory is cheap" unless cpu? && !simulated?
    child = in_child(<<~RUBY)
      x = OpenCL.compute.ones(1 << 21).compute
      20.times { (x + 1).compute }
      p OpenCL.compute.memory[:peak] / (4 * x.size)
    RUBY
    expect(Integer(child.out)).to be <= 7
  end
end
