# frozen_string_literal: true

require_relative "support/algebra"

RSpec.describe OpenCL::SparseMatrix, :algebra, :compute do
  let(:small) { gpu.sparse([0, 2, 0, 2], [1, 0, 1, 3], [1.0, 2.0, 4.0, -1.0], shape: [3, 4]) }

  # The sparse matrix whose entries lie in these `rows`, and the same as nested Arrays.
  def twins(rows, shape, type)
    columns = rows.map { random.rand(shape[1]) }
    values = digits([rows.size], type)
    dense = Array.new(shape[0]) { [0] * shape[1] }
    rows.zip(columns, values.to_a) { |row, column, value| dense[row][column] += value }
    [gpu.sparse(rows, columns, values, shape:), dense]
  end

  for_types("multiplies as its dense twin does", :float, :int, :double_complex) do |type|
    skewed = Array.new(sizes.last) { random.rand < 0.99 ? 3 : random.rand(9) }
    { [1, 1] => [0], [40, 7] => [39, 5, 5], [9, 90_000] => skewed, [2, 2] => [1] * 700 }.each do |shape, rows|
      next if within_reach([shape]) { _1.last * 100 }.empty?

      sparse, dense = twins(rows, shape, type)
      expect([sparse.to_dense.to_a, sparse.transpose.to_dense.to_a]).to eq([dense, dense.transpose])
      other = digits([shape[1], 9], type)
      product = product_of(dense, other.to_a)
      expect([other, other[true, 1..2], other[true, 0]].map { sparse.dot(_1).to_a })
        .to eq([product, product.map { _1[1..2] }, product.map(&:first)])
    end
  end

  it "adds repeats up, and tells of itself" do
    expect(small).to have_attributes(count: 3, shape: [3, 4], type: :float, inspect: include("[3, 4], 3 entries"))
    expect(small.dot([1, 10, 100, 1000]).to_a).to eq([50, 0, -998])
    expect(small.transpose.to_dense.to_a).to eq([[0, 0, 2], [5, 0, 0], [0, 0, 0], [0, 0, -1]])
  end

  it "does not wrap a sum of small integers, and keeps halves", :thorough do
    halves = gpu.array([0.5, 2], :half)
    expect(gpu.sparse([0, 0], [1, 1], halves, shape: [1, 2]).dot(halves)).to have_attributes(type: :half, to_a: [5])
    expect(gpu.sparse([0, 0], [0, 0], gpu.array([200, 100], :uchar), shape: [1, 1]).to_dense.to_a).to eq([[300]])
  end

  it "may have no entries, rows or columns", :thorough do
    [[2, 3], [0, 3], [2, 0]].each do |shape|
      empty = gpu.sparse([], [], [], shape:)
      expect([empty.dot(gpu.ones(shape[1])).to_a,
              empty.transpose.to_dense.shape]).to eq([[0] * shape[0], shape.reverse])
    end
  end

  it "keeps its own values, outlives its scope, and serves a loop of scopes" do
    values = gpu.array([1.0, 1.0, 1.0])
    step = gpu.scope { gpu.sparse([0, 0, 1], [0, 1, 0], values, shape: [2, 2]) }
    values.fill(9)
    pair = gpu.array([1.0, 0.0])
    10.times { gpu.scope { pair[] = step.dot(pair) } }
    expect(pair.to_a).to eq([89, 55])
  end

  it_refuses(
    "a row outside" => [-> { gpu.sparse([3], [0], [1.0], shape: [3, 4]) }, IndexError, "row 3", "3 rows"],
    "a negative column" => [-> { gpu.sparse([0], [-1], [1.0], shape: [3, 4]) }, IndexError, "column -1"],
    "rows that are floats" => [-> { gpu.sparse([0.5], [0], [1.0], shape: [3, 4]) }, TypeError, "rows", ":float"],
    "lists of two lengths" => [-> { gpu.sparse([0], [0, 1], [1.0], shape: [3, 4]) }, ArgumentError, "[[1], [2], [1]]"],
    "a shape of one axis" => [-> { gpu.sparse([], [], [], shape: [3]) }, ArgumentError, "shape:", "[3]"],
    "a vector of another length" => [-> { small.dot([1, 2, 3]) }, ArgumentError, "[3, 4] and [3]"]
  )
end
