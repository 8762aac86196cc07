# frozen_string_literal: true

require_relative "support/algebra"

RSpec.describe "decompositions", :algebra, :compute do
  def adjoint(x) = x.transpose(*(0...(x.ndim - 2)), -1, -2).conj
  def epsilon(x) = AlgebraSpecs::EPSILONS.fetch(x.type)
  def eye(side, type) = gpu.eye(side).astype(type)

  # The error in roundings of `size`, which may grow with the root of the longest side. NaN passes no bound.
  def roundings(got, wanted, size = wanted.norm)
    (got - wanted).norm / (size + Float::MIN) / epsilon(got) / Math.sqrt(got.shape.last(2).max)
  end

  def skew(basis) = roundings(adjoint(basis).dot(basis), eye(basis.shape[-1], basis.type), Math.sqrt(basis.size))

  # A matrix whose singular values the block gives, from their places between 0 and 1.
  def with_values(shape, type)
    left, right = shape.map { noise([_1, shape.min], type).qr.first }
    (left * gpu.array(Array.new(shape.min) { yield _1.fdiv(shape.min) }, type)).dot(adjoint(right))
  end

  # Matrices of one shape that are hard in different ways, by name.
  def hard(*shape, type)
    full = noise(shape, type)
    { full:, zeros: full * 0, ones: (full * 0) + 1, huge: full * 1e30, tiny: full * 1e-30, triangle: full.tril(1).triu,
      low_rank: with_values(shape, type) { _1 < 0.3 ? 1 : 0 }, repeated: with_values(shape, type) { 1 + _1.round },
      falling: with_values(shape, type) { 1e-20**_1 },
      graded: full * gpu.array(Array.new(shape.last) { 1e-20**_1.fdiv(shape.last) }, type) }
  end

  def each_hard(shapes, type)
    within_reach(shapes) { 100 * _1.reduce(:*) * _1.min }.each do |shape|
      hard(*shape, type).each { |name, matrix| aggregate_failures("#{name} #{shape}") { yield matrix } }
    end
  end

  def expect_qr(matrix)
    q, r = matrix.qr
    expect([roundings(q.dot(r), matrix), skew(q)]).to all(be < 8)
    expect([r.tril(-1).count, r.diagonal.imag.count, (r.diagonal.real < 0).count]).to eq([0, 0, 0])
    expect(q.shape).to eq([*matrix.shape[...-1], matrix.shape.last(2).min])
  end

  def expect_eigh(matrix)
    values, vectors = matrix.eigh
    expect([roundings((vectors * values.expand_dims(-2)).dot(adjoint(vectors)), matrix), skew(vectors)]).to all(be < 12)
    expect(values.diff < 0).not_to be_any
  end

  def expect_svd(matrix)
    u, s, vt = matrix.svd
    expect([roundings((u * s.expand_dims(-2)).dot(vt), matrix), skew(u), skew(adjoint(vt))]).to all(be < 12)
    expect([(s.diff > 0).count, (s < 0).count, s.shape[-1]]).to eq([0, 0, matrix.shape.last(2).min])
  end

  for_types("qr gives orthonormal columns and a triangle", :float, :double_complex) do |type|
    each_hard([[1, 1], [5, 3], [3, 5], [70, 70], [3100, 5]], type) { expect_qr(_1) }
  end

  for_types("eigh gives orthonormal vectors and rising values", :float, :double_complex) do |type|
    each_hard([1, 3, 4, 5, 17, 70].map { [_1, _1] }, type) do |matrix|
      [matrix + adjoint(matrix), matrix.dot(adjoint(matrix / (matrix.norm + 1)))].each { expect_eigh(_1) }
    end
  end

  for_types("svd gives orthonormal vectors and falling values", :float, :double_complex) do |type|
    each_hard([[1, 1], [2, 2], [5, 3], [3, 5], [37, 37], [3100, 5]], type) { expect_svd(_1) }
  end

  it "takes batches, views and matrices of several blocks", :thorough do
    within_reach([[2, 3, 7, 7], [300, 3, 3], [2, 2100, 3], [600, 600]]) { _1.reduce(:*) * _1.last * 20 }.each do |shape|
      matrix = noise(shape, :float).reverse
      expect_qr(matrix)
      expect_svd(matrix)
      expect_eigh(adjoint(matrix).dot(matrix))
    end
  end

  it "finds the known values of a chain of springs, and tells Wilkinson's close pairs apart", :thorough do
    chain = (2 * gpu.eye(50)) - gpu.ones(49).diag(-1) # Only the lower triangle counts.
    expect(chain.eigh.first).to be_close_to((1..50).map { 2 - (2 * Math.cos(_1 * Math::PI / 51)) }, :float, 8)
    expect_eigh(gpu.arange(-20, 21, 1, :float).abs.diag + gpu.ones(40).diag(1) + gpu.ones(40).diag(-1))
  end

  it "reads only the lower triangle of a tiny matrix" do
    expect(gpu.array([[2e38, Float::NAN], [1e38, 2e38]]).eigh.first).to be_close_to([1e38, 3e38], :float, 4)
  end

  it "leaves a diagonal matrix exact" do
    values, vectors = gpu.array([3.0, 0, 2, 2, -1, 7]).diag.eigh
    expect([values.to_a, vectors.abs.argmax(axis: 0).to_a,
            vectors.count]).to eq([[-1, 0, 2, 2, 3, 7], [4, 1, 2, 3, 0, 5], 6])
  end

  it "gives the known factors of a matrix of integers" do
    matrix = gpu.array([[3, 0], [4, 5]])
    expect(matrix.qr).to match([[[0.6, -0.8], [0.8, 0.6]], [[5, 4], [0, 3]]].map { be_close_to(_1, :float, 4) })
    expect(matrix.svd[1]).to be_close_to([Math.sqrt(45), Math.sqrt(5)], :float, 4)
    expect(matrix.pinv).to be_close_to([[5 / 15r, 0], [-4 / 15r, 3 / 15r]], :float, 4)
  end

  it "takes complex floats", :thorough do
    [[3, 3], [9, 6]].each { expect_svd(noise(_1, :complex)) }
  end

  for_types("pinv meets Penrose's conditions at any rank", :float, :double_complex) do |type|
    [[6, 4], [4, 6]].product(%i[full zeros ones low_rank huge]) do |shape, name|
      matrix = hard(*shape, type).fetch(name)
      inverse = matrix.pinv
      pairs = [[matrix.dot(inverse).dot(matrix), matrix], [inverse.dot(matrix).dot(inverse), inverse],
               *[matrix.dot(inverse), inverse.dot(matrix)].map { [_1, adjoint(_1)] }]
      expect(pairs.map { roundings(*_1) }).to all(be < 40)
    end
  end

  describe "pinv" do
    def line_through(xs, type)
      inverse = gpu.array(xs.map { [1, _1] }, type).pinv.to_a
      inverse.map { |row| row.zip(xs).sum { |weight, x| weight * (5 + (2 * x)) } }
    end

    it "keeps a singular value that is small only because a column is large" do
      samples = [[[*1990..2020], :int], [[*1990..2020], :float], [(0..30).map { _1 * 1e20 }, :float]]
      expect(samples.map { line_through(*_1)[1] }).to all(be_within(0.002).of(2))
    end

    it "takes integers for exact", :thorough, needs: :doubles do
      big = 10**6
      expect(gpu.array([[big + 1, big], [big, big - 1]]).pinv.to_a.flatten)
        .to match([1 - big, big, big, -1 - big].map { be_within(big / 100).of(_1) })
    end

    it "drops what rounding has made, and gives the shortest solution", :thorough do
      column = gpu.array([[0.1], [0.7], [0.3]])
      row = gpu.array([[1.1, 2300.0]])
      expected = row.transpose * column.transpose / ((row.norm * column.norm)**2)
      expect((column * row).pinv.allclose?(expected, rtol: 1e-4, atol: 0)).to be(true)
      twice = gpu.array([[1, 0, 0], [1, 1e9, 1e9]]).tile(2, 1).pinv.dot([3, 5, 3, 5]).to_a
      expect(twice).to match([3, 1e-9, 1e-9].map { be_within(_1 / 1e4).of(_1) })
    end

    it "takes another cutoff, relative to the largest value", :thorough do
      expect([1e-3, 1e-5, 0].map { gpu.array([[2.0, 0], [0, 2e-4]]).pinv(rtol: _1)[1, 1].round }).to eq([0, 5000, 5000])
    end

    it "refuses rows that no float here can tell from 0 beside the others", :thorough do
      expect { gpu.array([[1e30, 1e30], [1, 2]]).pinv }.to raise_naming(RangeError, "lstsq", "rtol:")
    end

    it_refuses("a negative cutoff" => [-> { gpu.eye(2).pinv(rtol: -1) }, ArgumentError, "rtol:"])
  end

  it "slogdet holds what no float does" do
    expect((gpu.eye(301) * -1e30).slogdet).to match([-1, be_within(0.01).of(301 * Math.log(1e30))])
    signs, logs = gpu.array([[[1, 2], [2, 4]], [[0, 2], [3, 0]]]).slogdet
    expect([signs.to_a, logs.to_a]).to match([[0, -1], [-Float::INFINITY, be_within(1e-6).of(Math.log(6))]])
  end

  it "gives NaN for a matrix that is not finite, and spares its neighbours", :thorough do
    [3, 6].product(%i[eigh svd pinv]) do |side, method|
      batch = noise([2, side, side], :float).tap { _1[0, 1, 0] = Float::INFINITY }
      results = [batch.public_send(method)].flatten
      expect(results.map { [_1[0].isnan.all?, _1[1].isfinite.all?] }).to all(eq([true, true]))
    end
  end

  it "keeps halves, and gives empty factors for empty matrices", :thorough do
    expect(%i[qr eigh svd].flat_map { gpu.eye(2).astype(:half).public_send(_1).map(&:type) }).to all(eq(:half))
    thin = gpu.zeros(3, 0)
    expect([*thin.qr, *thin.svd, thin.pinv].map(&:shape)).to eq([[3, 0], [0, 0], [3, 0], [0], [0, 0], [0, 3]])
    expect(gpu.zeros(0, 5, 5).eigh.map(&:shape)).to eq([[0, 5], [0, 5, 5]])
    expect(gpu.zeros(0, 5, 2).svd.map(&:shape)).to eq([[0, 5, 2], [0, 2], [0, 2, 2]])
    expect(gpu.zeros(0, 0).slogdet).to eq([1, 0])
  end

  it_refuses(
    "eigh of an oblong" => [-> { gpu.ones(2, 3).eigh }, ArgumentError, "eigh", "square", "[2, 3]"],
    "svd of a vector" => [-> { gpu.ones(3).svd }, ArgumentError, "svd", "[3]"]
  )
end
