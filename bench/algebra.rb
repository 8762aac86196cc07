# frozen_string_literal: true

# Our side of the algebra benchmark, and CLBlast's.
require_relative "serving"

# Each row takes its size, and gives the work to time and a check of its result.
class AlgebraRows
  def initialize(gpu)
    @gpu = gpu
    @random = gpu.random(seed: 1)
  end

  def product(side) = multiplication(uniform(side, side), uniform(side, side))
  def batch(count) = multiplication(uniform(count, 64, 64), uniform(count, 64, 64))
  def vector(side) = multiplication(uniform(side, side), uniform(side))
  def half(side) = multiplication(*Array.new(2) { uniform(side, side).astype(:half) })
  def double(side) = multiplication(*Array.new(2) { uniform(side, side).astype(:double) })
  def fft(length) = spectrum(1 << 24, length)
  def small_fft(length) = spectrum(1 << 20, length)

  def transposed(side)
    a, b = Array.new(2) { uniform(side, side) }
    [-> { a.transpose.dot(b) }, product_check(a.transpose.dup, b)]
  end

  def solve(side)
    a = normal(side, side)
    b = @random.normal(side)
    [-> { a.solve(b) }, ->(x) { (a.dot(x) - b).norm <= 1e-6 * a.norm * x.norm }]
  end

  def cholesky(side)
    a = normal(side, side).then { _1.dot(_1.transpose) } + (side * @gpu.eye(side))
    [-> { a.cholesky }, ->(lower) { near?(lower.dot(lower[-1]), a[-1]) }]
  end

  def lstsq(rows)
    a = uniform(rows, 16)
    wanted = uniform(16)
    b = a.dot(wanted)
    [-> { a.lstsq(b) }, ->(x) { near?(x, wanted) }]
  end

  def svd(side) = singular(normal(side, side))
  def tall_svd(rows) = singular(normal(rows, 100))
  def eigh(side) = eigen(normal(side, side).then { _1 + _1.transpose })
  def tiny_eigh(count) = eigen(normal(count, 3, 3).then { _1 + _1.transpose(0, 2, 1) })

  def qr(side)
    a = normal(side, side)
    [-> { a.qr }, ->((q, r)) { near?(q.dot(r), a) }]
  end

  def sparse(count) = sparse_product(@random.integers(0...(count / 16), count), count / 16)
  def skewed(count) = sparse_product(((uniform(count)**8) * (count / 16)).astype(:int), count / 16)

  def blur(side)
    image = uniform(side, side)
    weights = uniform(5, 5)
    [-> { image.convolve(weights) }, ->(z) { near?(z[-3, -3..-3], (image[-5.., -5..] * weights.reverse).sum) }]
  end

  def filter(count)
    signal = uniform(count)
    weights = uniform(4097)
    [-> { signal.convolve(weights) }, ->(z) { near?(z[-2049..-2049], (signal[-4097..] * weights.reverse).sum) }]
  end

  private

  def uniform(*shape) = @random.uniform(shape)
  def normal(*shape) = @random.normal(shape)
  def near?(got, wanted) = (got - wanted).norm <= 1e-3 * got.norm
  def multiplication(a, b) = [-> { a.dot(b) }, product_check(a, b)]

  def singular(a) = [-> { a.svd }, ->((u, s, vt)) { near?((u * s).dot(vt), a) }]

  def eigen(a)
    a.compute
    [-> { a.eigh.each(&:compute) }, ->((values, vectors)) { near?(a.dot(vectors), vectors * values.expand_dims(-2)) }]
  end

  def sparse_product(rows, side)
    columns = @random.integers(0...side, rows.size)
    values = uniform(rows.size)
    matrix = @gpu.sparse(rows, columns, values, shape: [side, side])
    x = uniform(side)
    [-> { matrix.dot(x) }, ->(z) { near?(z, rows.bincount(weights: values * x[columns], size: side)) }]
  end

  # Compares the last column with sums that no matrix product has made.
  def product_check(a, b)
    column = ->(array) { (b.ndim == 1 ? array : array[:rest, -1]).astype(:float) }
    ->(z) { near?(column[z], (a * column[b].expand_dims(-2)).sum(axis: -1)) }
  end

  # The check takes frequency 1 of each row from the definition.
  def spectrum(count, length)
    x = (@random.normal([count / length, length]) + (@random.normal([count / length, length]) * 1i)).compute
    roots = (@gpu.arange(length, :float) * (-2i * Math::PI / length)).exp
    [-> { x.fft }, ->(z) { near?(z[true, 1], (x * roots).sum(axis: 1)) }]
  end
end

# CLBlast's rows. It writes into an array that is made once.
class CLBlastRows < AlgebraRows
  undef_method(*(AlgebraRows.public_instance_methods(false) - %i[product batch vector transposed]))

  def transposed(side)
    a, b, out = Array.new(3) { uniform(side, side) }
    [-> { CLBlast.product(@gpu.queue, a, b, out, CLBlast::TRANSPOSED) }, product_check(a.transpose.dup, b)]
  end

  private

  def multiplication(a, b)
    out = @gpu.zeros_like(b)
    [-> { CLBlast.product(@gpu.queue, a, b, out) }, product_check(a, b)]
  end
end

gpu = Serving.compute
is_clblast = ENV["BENCH_LIBRARY"] == "CLBlast"
require_relative "clblast" if is_clblast
rows = (is_clblast ? CLBlastRows : AlgebraRows).new(gpu)
latest = {}
Serving.serve(gpu) do |row, size|
  latest = { [row, size] => (rows.public_send(row, size) if rows.respond_to?(row)) } unless latest.key?([row, size])
  latest[[row, size]]
end
