# frozen_string_literal: true

require_relative "support/algebra"

RSpec.describe "solving", :algebra, :compute do
  # Ones, primes, and each side of the edges of panels and blocks.
  let(:sides) { within_reach([1, 2, 3, 15, 16, 17, 32, 33, 63, 64, 65, 131, 261]) { _1**3 } }

  def epsilon(type) = AlgebraSpecs::EPSILONS.fetch(type)

  # How far the nearest problem that `x` solves exactly lies from the one that was given, as a share of its size.
  def backward_error(matrix, solution, wanted)
    distance(product_of(matrix.to_a, solution.to_a), wanted.to_a) / (length_of(matrix.to_a) * length_of(solution.to_a))
  end

  def positive_definite(side, type)
    root = noise([side, side], type)
    root.dot(root.transpose.conj) + (side * gpu.eye(side, type))
  end

  describe "solve" do
    for_types "has a small backward error", *AlgebraSpecs::SOLVED, quick: true do |type|
      sides.zip([1, 3, 5, 26].cycle) do |side, count|
        matrix = noise([side, side], type)
        wanted = noise([side, count], type)
        solution = matrix.solve(wanted)
        expect([solution.type, solution.shape]).to eq([type, [side, count]])
        expect(backward_error(matrix, solution, wanted)).to be < 4 * epsilon(type)
      end
    end

    for_types "pivots across panels, in a matrix with more rows than a work-group", :float do
      needs_speed
      order = gpu.random(seed: 1).permutation(1100)
      expect(gpu.eye(1100)[order].solve(order)).to eq(gpu.arange(1100, :float))
    end

    for_types "broadcasts batches, and takes strided views", :float do |type|
      matrices = noise([2, 1, 19, 38], type)[:rest, (0..) % 2]
      wanted = noise([3, 2, 19], type).transpose(0, 2, 1)
      solutions = matrices.solve(wanted)
      expect(solutions.shape).to eq([2, 3, 19, 2])
      [0, 1].product([0, 1, 2]) do |i, j|
        expect(backward_error(matrices[i, 0], solutions[i, j], wanted[j])).to be < 4 * epsilon(type)
      end
    end

    for_types "takes a batch that fills a GPU", :float do |type|
      matrices = noise([33, 18, 18], type)
      wanted = noise([18, 1], type)
      expect(backward_error(matrices[32], matrices.solve(wanted)[32], wanted)).to be < 4 * epsilon(type)
    end

    for_types "takes many tiny matrices", :float, :double_complex do |type|
      (1..4).each do |side|
        matrices = noise([70, side, side], type)
        wanted = noise([70, side, 2], type)
        solutions = matrices.solve(wanted)
        errors = [0, 33, 69].map { backward_error(matrices[_1], solutions[_1], wanted[_1]) }
        expect(errors).to all(be < 4 * epsilon(type))
        expect(matrices.det[69]).to be_within(99 * epsilon(type)).of(matrices[69].det)
      end
    end

    it "gives floats for integers, a vector for a vector, and leaves its inputs", :thorough do
      matrix = gpu.array([[0, 2], [4, 0]])
      expect(matrix.solve([1, 1])).to hold([0.25, 0.5], :float)
      expect(matrix.astype(:half).solve(gpu.array([1, 1], :half))).to have_attributes(type: :half, to_a: [0.25, 0.5])
      expect(matrix.to_a).to eq([[0, 2], [4, 0]])
    end

    it "takes rows and columns of very different sizes" do
      expect(gpu.array([[1e-20, 0.0], [0.0, 1e20]]).solve([1e-20, 1e20]).to_a).to eq([1, 1])
    end

    for_types "does not depend on the scale of a row or a column", :float, :double_complex do |type|
      powers = ->(count) { gpu.array(Array.new(count) { 2.0**random.rand(-30..30) }) }
      ([2, 3, 4, 5, 12] * 6).each do |side|
        # Many elements are 0, and the diagonal outweighs the others.
        matrix = (digits([side, side], type) + (6 * side * gpu.eye(side))).roll(random.rand(side), axis: 0)
        rows = powers[side].expand_dims(1)
        columns = powers[side]
        wanted = noise([side, 1], type)
        scaled = matrix * rows * columns
        sides = matrix.dot(wanted) * rows
        expect(scaled.solve(sides) * columns.expand_dims(1)).to be_close_to(wanted.to_a, type, 100)
        expect(scaled.inv.dot(sides) * columns.expand_dims(1)).to be_close_to(wanted.to_a, type, 100)
      end
    end

    it "solves a triangle whose inverse is huge", :thorough do
      matrix = gpu.eye(30) - gpu.ones(30, 30).triu(1)
      expect(matrix.solve(gpu.eye(30)[-1]).to_a).to eq([*Array.new(29) { 2**(28 - _1) }, 1])
    end

    for_types "refuses every matrix that is exactly singular", :float, :double do |type|
      within_reach([3, 4, 8, 9, 30, 70]) { 20 * (_1**3) }.product([*1..20]) do |side, _|
        matrix = digits([side, side - 1], type).dot(digits([side - 1, side], type))
        expect { matrix.inv }.to raise_naming(ArgumentError, "singular")
        expect { matrix.solve(matrix[0]) }.to raise_naming(ArgumentError, "singular")
      end
    end

    it "lets NaN reach the solution" do
      expect(gpu.array([[Float::NAN, 1.0], [0.0, 1.0]]).solve([1.0, 1.0])[0]).to be_nan
    end

    it "gives nothing for nothing", :thorough do
      shapes = [gpu.zeros([0, 0]).solve(gpu.zeros(0)), gpu.eye(2).solve(gpu.zeros([2, 0])), gpu.zeros([0, 2, 2]).inv,
                gpu.zeros([0, 0]).cholesky, gpu.zeros([0, 2]).lstsq(gpu.zeros(0)), gpu.eye(2).lstsq(gpu.zeros([2, 0]))]
      expect(shapes.map(&:shape)).to eq([[0], [2, 0], [0, 2, 2], [0, 0], [2], [2, 0]])
      expect(gpu.zeros([0, 0]).det).to eq(1)
    end
  end

  for_types "inv gives a matrix whose product is the identity", :float, :double_complex do |type|
    within_reach([1, 17, 70]) { _1**3 }.each do |side|
      matrix = noise([side, side], type)
      expect(backward_error(matrix, matrix.inv, gpu.eye(side))).to be < 4 * epsilon(type)
    end
  end

  for_types "inv takes tiny matrices, whether or not one needs scaling", :float, :double_complex do |type|
    (1..4).each do |side|
      matrices = (noise([70, side, side], type) + (gpu.eye(side) * 6)).reverse(axis: 1)
      [1, 1e-25].each do |weight|
        matrices[69, 0] *= weight
        inverses = matrices.inv
        [0, 69].each { expect(inverses[_1].dot(matrices[_1])).to be_close_to(gpu.eye(side).to_a, type, 20) }
      end
    end
  end

  describe "det" do
    for_types "is the product of the diagonals of known factors, with the sign of the swaps", :float, :complex do |type|
      [1, 2, 7, 19].each do |side|
        lower, upper = Array.new(2) { (noise([side, side], type).tril(-1) / side) + gpu.eye(side, type) }
        scales = noise(side, type)
        expected = scales.to_a.reduce(:*) * ((-1)**(side / 2))
        found = (lower * scales).dot(upper.transpose).reverse(axis: 0).det
        expect((found - expected).abs).to be < 100 * side * epsilon(type) * expected.abs
      end
    end

    it "is 0 for a singular matrix, and an array for a batch", :thorough do
      expect(gpu.array([[[1.0, 2.0], [2.0, 4.0]], [[0.0, 2.0], [3.0, 0.0]]]).det).to hold([0, -6], :float)
    end

    it "does not depend on the scale of a row", :thorough do
      expect(gpu.array([[2e38, -3e38], [3e-38, 2e-38]]).det).to be_within(1e-5).of(13)
    end

    it "does not overflow on the way", :thorough, needs: :doubles do
      diagonal = gpu.array([1e200, 1e-200, 1e200, 1e-200].repeated_permutation(2).to_a.flatten.sort, :double)
      expect((gpu.eye(32, :double) * diagonal).det).to be_within(1e-9).of(1)
    end
  end

  for_types "cholesky gives the lower factor, from the lower triangle", *AlgebraSpecs::SOLVED do |type|
    (sides - [261]).each do |side|
      matrix = positive_definite(side, type)
      factor = matrix.tril.cholesky
      expect([factor.triu(1).count, (factor.diagonal.real > 0).count]).to eq([0, side])
      expect(matrix).to be_close_to(product_of(factor.to_a, adjoint_of(factor.to_a)), type, 4)
    end
  end

  describe "lstsq" do
    for_types "leaves a residual at right angles to every column", *AlgebraSpecs::SOLVED do |type|
      shapes = [[1, 1], [7, 1], [17, 16], [40, 17], [33, 33], [300, 70], [2051, 3], [20_011, 5]]
      within_reach(shapes) { |rows, columns| rows * (columns**2) }.each do |rows, columns|
        matrix = noise([rows, columns], type)
        wanted = noise([rows, 2], type)
        solution = matrix.lstsq(wanted)
        fitted = product_of(matrix.to_a, solution.to_a)
        adjoint = adjoint_of(matrix.to_a)
        scale = length_of(adjoint) * (length_of(wanted.to_a) + (length_of(adjoint) * length_of(solution.to_a)))
        error = distance(product_of(adjoint, fitted), product_of(adjoint, wanted.to_a))
        expect(error).to be < 8 * epsilon(type) * scale
      end
    end

    for_types "gives the shortest solution of too few equations", :float, :complex do |type|
      matrix = noise([18, 90], type)
      shortest = matrix.transpose.conj.dot(noise(18, type))
      expect(matrix.lstsq(matrix.dot(shortest))).to be_close_to(shortest.to_a, type, 50)
    end

    for_types "keeps the light rows beside heavy ones, in any order", :float, :double do |type|
      rows = [[0, 0, 1, 1], [1, 1, 0, 0], [1, 0, 0, 0], [0, 1, 2, 0], [0, 0, 0, 1], [1, 2, 3, 4]]
      [1e4, 1e8, 1e20].product([*1..4]) do |weight, _|
        weights = gpu.array([weight, weight, 1, 1, 1, 1], type).round.expand_dims(1)
        matrix = (gpu.array(rows, type) * (2**weights.log2.round))[[*0..5].shuffle(random:)]
        solving = -> { matrix.lstsq(matrix.dot([1, 2, 3, 4])) }
        next expect(&solving).to raise_naming(RangeError, "weight") if weight > 1e12 && !supports?(:doubles)

        expect(solving.call).to be_close_to([1, 2, 3, 4], type, 50)
      end
    end

    for_types "meets too few equations that nearly depend on each other", :float do |type|
      [[[1, 2, 3], [1, 2, 3.001]], [[1e8, 1, 0], [1e8, 0, 1]]].each do |rows|
        matrix = gpu.array(rows, type)
        solution = matrix.lstsq([[1], [2]])
        expect(backward_error(matrix, solution, [[1], [2]])).to be < 4 * epsilon(type)
      end
    end

    it "fits columns that the normal equations would lose, at any scale", :thorough do
      times = gpu.linspace(1000, 1001, 4097)
      matrix = gpu.stack([gpu.full(4097, 1e-25), times * (2.0**80)], axis: 1)
      line = matrix.lstsq((times * 2) - 1000)
      expect(line.to_a).to match([be_within(1e26).of(-1e28), be_within(2.0**-86).of(2.0**-79)])
    end
  end

  it_refuses(
    "a singular matrix" => [-> { gpu.array([[1.0, 2.0], [2.0, 4.0]]).solve([1.0, 1.0]) }, ArgumentError, "is singular"],
    "a matrix that only rounding keeps from being singular" =>
      [-> { gpu.arange(1, 10, 1, :float).reshape(3, 3).solve([1.0, 1.0, 2.0]) }, ArgumentError, "is singular"],
    "a matrix that is not square" => [-> { gpu.zeros([3, 2]).solve([1, 2, 3]) }, ArgumentError, "[3, 2]", "lstsq"],
    "the determinant of a vector" => [-> { gpu.zeros(3).det }, ArgumentError, "square", "[3]"],
    "the inverse of a vector" => [-> { gpu.zeros(3).inv }, ArgumentError, "inv takes square"],
    "the factor of a wide matrix" => [-> { gpu.zeros([2, 3]).cholesky }, ArgumentError, "cholesky takes square"],
    "a right side of another length" => [-> { gpu.eye(2).solve([1, 2, 3]) }, ArgumentError, "[2, 2]", "[3]"],
    "a number as the right side" => [-> { gpu.eye(2).solve(1) }, TypeError, "solve takes an array"],
    "least squares of a batch" => [-> { gpu.zeros([2, 3, 2]).lstsq([1, 2, 3]) }, ArgumentError, "one matrix"]
  )

  context "with faults that take more kernels to find", :thorough do
    it_refuses(
      "a singular matrix in a batch" =>
        [-> { (gpu.eye(2) * gpu.array([1, 1, 0, 1]).reshape(2, 2, 1, 1)).inv }, ArgumentError, "at [1, 0] is singular"],
      "a matrix that is not positive definite" =>
        [-> { gpu.array([[1.0, 2.0], [2.0, 1.0]]).cholesky }, ArgumentError, "not positive definite"],
      "columns that depend on each other" =>
        [-> { gpu.linspace(0, 1, 5000).outer([1.0, 3.0]).lstsq(gpu.ones(5000)) }, ArgumentError, "singular", "columns"]
    )
  end
end
