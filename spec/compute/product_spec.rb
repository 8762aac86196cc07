# frozen_string_literal: true

require_relative "support/algebra"

RSpec.describe "matrix products", :algebra, :compute do
  # Rows, depth and columns: ones, primes, and each side of the edges of strips, tiles, slabs and shares.
  let(:awkward) do
    [[1, 1, 1], [1, 7, 9], [9, 7, 1], [2, 3, 2], [7, 1, 13], [8, 8, 8], [13, 17, 11], [15, 16, 17], [31, 33, 32],
     [32, 32, 32], [63, 9, 65], [64, 20, 64], [127, 5, 129], [131, 3, 15], [16, 12, 260], [133, 2, 513], [12, 257, 33],
     [3, 4099, 2], [9, 1031, 9], [1025, 37, 1], [1, 37, 1025], [36, 600, 1], [260, 12, 2]]
  end

  def total_type(type)
    return type if AlgebraSpecs::EPSILONS.key?(type)

    type.start_with?("u") ? :ulong : :long
  end

  def expect_product(left, right)
    expected = product_of(left.to_a, right.to_a)
    product = left.dot(right)
    expect([product.type, left.shape, product.to_a]).to eq([total_type(left.type), left.shape, expected])
  end

  for_types "are exact for small whole numbers, in awkward sizes", :float, :double, :half, :complex, :double_complex,
            :int, :uchar, quick: true do |type|
    within_reach(awkward) { _1.reduce(:*) }.each do |rows, depth, columns|
      expect_product(digits([rows, depth], type), digits([depth, columns], type))
    end
  end

  for_types "take every type", *(ComputeSpecs::FULL ? ComputeSpecs::INTEGERS : %i[char ulong]) do |type|
    [[19, 5, 21], [19, 5, 1]].each do |rows, depth, columns|
      expect_product(digits([rows, depth], type), digits([depth, columns], type))
    end
  end

  for_types "take transposed, sliced and reversed operands", :float, :half do |type|
    [[36, 24, 40], [37, 21, 35], [40, 72, 1], [1, 35, 41]].each do |rows, depth, columns|
      lefts, rights = [[rows, depth], [depth, columns]].map do |down, across|
        wide = digits([2 * down, across + 9], type)
        [digits([down, across], type), digits([across, down], type).transpose, wide[0...down, 8..-2],
         wide[(-1..0).step(-2), (across..1).step(-1)]]
      end
      (lefts.first(2).product(rights.first(2)) + lefts.zip(rights).drop(2)).each { expect_product(*_1) }
    end
  end

  for_types "keep the error within the bound of a sum", :float, :double, :half, :complex do |type|
    within_reach([[33, 129, 35], [5, 3001, 17], [70, 501, 1]]) { _1.reduce(:*) }.each do |rows, depth, columns|
      left = noise([rows, depth], type)
      right = noise([depth, columns], type)
      epsilons = type == :half ? 0.5 : Math.sqrt(depth)
      expect(left.dot(right)).to be_close_to(product_of(left.to_a, right.to_a), type, epsilons)
    end
  end

  # A product with a vector of 64-bit integers shows any wrong element, and needs no matrix product.
  for_types "are right at sizes that take the largest tiles", :float, :half do |type|
    needs_speed
    sizes = [[515, 70, 1030], [20, 20_000, 24]]
    sizes += [[2048, 96, 2304], [2051, 67, 2305], [1024, 512, 1024], [50_000, 40, 12], [12, 40, 50_000]] unless cpu?
    stream = gpu.random(seed: 1)
    times = ->(matrix, vector) { (matrix.astype(:long) * vector).sum(axis: 1) }
    sizes.product([false, true], [false, true]) do |(rows, depth, columns), *flips|
      left, right = [[rows, depth], [depth, columns]].zip(flips).map do |shape, flip|
        stream.integers(-1..1, flip ? shape.reverse : shape).astype(type).then { flip ? _1.transpose : _1 }
      end
      probe = stream.integers(1..1000, columns)
      expect(times[left.dot(right), probe]).to eq(times[left, times[right, probe]])
    end
  end

  for_types "broadcast batches", :float, :half, quick: true do |type|
    pairs = [[[3], [3]], [[3], []], [[], [2]], [[2, 1], [3]], [[2, 3], [1]], [[2, 1, 2], [3, 1]]]
    pairs.product([3, 12]) do |batches, side|
      left = digits(batches[0] + [side, 5], type)
      right = digits(batches[1] + [5, side], type)
      expect(left.dot(right)).to eq((left[:rest, :new] * right[:rest, :new, true, true]).sum(axis: -2))
    end
  end

  it "take a vector as a row on the left, and as a column on the right" do
    stack = gpu.arange(12).reshape(2, 2, 3)
    expect(stack.dot([1, 0, 1]).to_a).to eq([[2, 8], [14, 20]])
    expect(gpu.array([1, 1]).dot(stack).to_a).to eq([[3, 5, 7], [15, 17, 19]])
  end

  it "keep all 64 bits of integers" do
    large = gpu.full([9, 3], (2**31) - 1, :int)
    expect(large[true, 0..1].dot(large.transpose[0..1]).to_a.flatten.uniq).to eq([2 * (((2**31) - 1)**2)])
  end

  it_in_each_shape "sum halves as floats, and keep every digit of floats", thorough: true do
    ones = gpu.ones([9, 4096], :half)
    expect(ones.dot(ones.transpose).to_a.flatten.uniq).to eq([4096])
    close = gpu.full([40, 40], 1 + (2.0**-23))
    expect(close.dot(gpu.eye(40))).to eq(close)
  end

  it_in_each_shape "let NaN and infinities reach only their own rows", thorough: true do
    [17, 1].each do |columns|
      left = gpu.ones([19, 5])
      left[-1, -1] = Float::NAN
      left[0, 0] = Float::INFINITY
      expect(left.dot(gpu.ones([5, columns]))[true, -1]).to hold([Float::INFINITY, *[5] * 17, Float::NAN], :float)
    end
  end

  it_in_each_shape "round alike with a transpose that is pending, and one that has been copied", thorough: true do
    [[70, 300, 1], [33, 300, 35], [1, 300, 70]].each do |rows, depth, columns|
      left = noise([depth, rows], :float)
      right = noise([columns, depth], :float)
      expect(left.transpose.dot(right.transpose)).to eq(left.transpose.compute.dot(right.transpose.compute))
    end
  end

  it "make no copy of a transposed or sliced operand" do
    timed = OpenCL::Compute.new(ComputeSpecs.profiling_queue)
    matrix = timed.ones([40, 40])
    names = timed.profile { matrix.transpose.dot(matrix[true, 1..]) }.rows.map { _1[:name] }
    expect(names).to eq(["array_product"])
  end

  it "read a transpose as its array is by then" do
    matrix = gpu.array([[1.0, 2.0], [3.0, 4.0]])
    flipped = matrix.transpose
    matrix[0, 1] = 9
    expect(flipped.dot([1.0, 0.0]).to_a).to eq([1, 9])
  end

  it "give zeros for no depth, and nothing for no rows" do
    expect(gpu.zeros([2, 0]).dot(gpu.zeros([0, 3])).to_a).to eq([[0, 0, 0]] * 2)
    expect(gpu.zeros([0, 4, 2]).dot(gpu.zeros([2, 3])).shape).to eq([0, 4, 3])
  end

  it "give the outer product, and the trace" do
    expect(gpu.array([[1], [2]]).outer([3, 4, 5]).to_a).to eq([[3, 4, 5], [6, 8, 10]])
    stack = gpu.arange(8).reshape(2, 2, 2)
    expect([stack[1].trace, stack.trace.to_a, stack[1].trace(1)]).to eq([11, [3, 11], 5])
  end

  it_refuses(
    "batches that do not broadcast" =>
      [-> { gpu.zeros([2, 1, 1]).dot(gpu.zeros([3, 1, 1])) }, ArgumentError, "[2, 1, 1]", "broadcast"],
    "a number" => [-> { gpu.zeros(2).outer(3) }, TypeError, "outer takes an array"],
    "the trace of a vector" => [-> { gpu.zeros(2).trace }, ArgumentError, "two axes"],
    "a product that no device holds" =>
      [-> { gpu.zeros([1 << 21, 1]).dot(gpu.zeros([1, 1 << 21])) }, OpenCL::Error, "bytes"]
  )
end
