# frozen_string_literal: true

# Our side of the benchmark of whole jobs.
require_relative "learning"
require_relative "loops"
require_relative "serving"
require_relative "../examples/support/mini_lm"

# Each row gives the work to time and a check of its result. `scale` divides the large sizes.
class JobRows
  include LearningRows
  include LoopRows

  def initialize(gpu, scale)
    @gpu = gpu
    @scale = scale
    @random = gpu.random(seed: 1)
  end

  def search = searching(normal(384)) { |table, query| table.dot(query).argmax(10) }
  def search64 = searching(normal(64, 384)) { |table, queries| queries.dot(table.transpose).argmax(10, axis: 1) }

  def covariance
    x = table
    [-> { x.transpose.dot(x) }, ->(z) { near?(z[0], (x * x[true, 0..0]).sum(axis: 0)) }]
  end

  def sum_middle = of_cube(->(x) { x.sum(axis: 1) }) { |x, z| near?(z[-1], @gpu.ones(512).dot(x[-1])) }
  def argmax_first = of_cube(->(x) { x.argmax(axis: 0) }) { |x, z| x[z[-1, -1], -1, -1] == x[true, -1, -1].max }
  def cumsum_first = of_cube(->(x) { x.cumsum(axis: 0) }) { |x, z| near?(z[-1], x.sum(axis: 0)) }
  def sort_first = of_cube(->(x) { x.sort(axis: 0) }) { |x, z| z[true, -1, -1].to_a == x[true, -1, -1].to_a.sort }
  def median_rows = of_cube(->(x) { x.median(axis: 2) }) { |x, z| (x[-1, -1] < z[-1, -1]).count == 256 }
  def permute = of_cube(->(x) { x.transpose(2, 0, 1).dup }) { |x, z| z[-1] == x[:rest, -1] }
  def concatenate = of_cube(->(x) { @gpu.concatenate([x, x], axis: 2) }) { |x, z| z[:rest, 512..] == x }
  def roll = of_cube(->(x) { x.roll(3, axis: 2) }) { |x, z| z[:rest, 3] == x[:rest, 0] }
  def fft2 = of_cube(->(x) { x.fft(axis: [1, 2]) }) { |x, z| near?(z[true, 0, 0], x.sum(axis: [1, 2])) }
  def rfft = of_cube(:rfft.to_proc) { |x, z| near?(z[:rest, 0], x.sum(axis: 2)) }
  def small_add = of_small(->(x) { x + x }) { |x, z| z.to_a == x.map { 2 * _1 } }
  def small_sum = of_small(:sum.to_proc) { |x, z| (z - x.sum).abs < 0.01 }
  def small_sort = of_small(:sort.to_proc) { |x, z| z.to_a == x.sort }
  def small_upload = of_small(->(_) { @gpu.array([1.0, 2.0, 3.0]) }) { |_, z| z.to_a == [1, 2, 3] }
  def small_index = of_small(->(x) { x[[1, 5, 9]] }) { |x, z| z.to_a == x.values_at(1, 5, 9) }
  def element = of_small(->(x) { x[7] }) { |x, z| z == x[7] }
  def bert_1x16 = embedding(1, 16)
  def bert_32x64 = embedding(32, 64)
  def bert_256x128 = embedding(256, 128)

  def layer_norm
    x = tokens
    gain = normal(1024)
    centred = -> { x - x.mean(axis: 1, keepdims: true) }
    [-> { centred.call.then { _1 / ((_1 * _1).mean(axis: 1, keepdims: true) + 1e-5).sqrt * gain } },
     ->(z) { near?(z[-1], (x[-1] - x[-1].mean) / x[-1].stddev(ddof: 0) * gain) }]
  end

  def attention
    heads = normal(64 / @scale, 12, 256, 32)
    last = heads[-1, -1]
    [-> { (heads.dot(heads.transpose(0, 1, 3, 2)) * 0.177).softmax.dot(heads) },
     ->(z) { near?(z[-1, -1, 0], (last.dot(last[0]) * 0.177).exp.then { _1.dot(last) / _1.sum }) }]
  end

  def linear_gelu
    x = tokens
    square = normal(1024, 1024)
    bias = normal(1024)
    gelu = ->(h) { 0.5 * h * (1 + (h * 0.7071).erf) }
    [-> { gelu[x.dot(square) + bias] }, ->(z) { near?(z[-1], gelu[(x[-1, true, :new] * square).sum(axis: 0) + bias]) }]
  end

  def varying_lengths
    x = tokens
    [-> { (1..200).map { (x[0...(_1 * 7)] * 2).sum(axis: 0).compute }.last },
     ->(z) { near?(z, @gpu.full(1400, 2.0).dot(x[0...1400])) }]
  end

  def take_rows
    x = table
    picks = @random.integers(0...x.shape[0], 100_000)
    [-> { x[picks] }, ->(z) { z[-1] == x[picks[-1]] }]
  end

  def grey
    bytes = @random.integers(0..255, [4096 / @scale, 4096, 3], :uchar)
    weights = [0.299, 0.587, 0.114]
    [-> { (bytes * @gpu.array(weights)).sum(axis: 2).astype(:uchar) },
     ->(z) { (z[-1, -1] - bytes[-1, -1].to_a.zip(weights).sum { _1.reduce(:*) }).abs <= 1 }]
  end

  def inv_batch
    systems = (normal(100_000 / @scale, 4, 4) + (@gpu.eye(4) * 8)).compute
    [-> { systems.inv }, ->(z) { near?(z.dot(systems), @gpu.eye(4)) }]
  end

  def solve
    square = normal(256, 256)
    sides = normal(256)
    [-> { square.solve(sides) }, ->(z) { near?(square.dot(z), sides) }]
  end

  private

  def normal(*shape) = @random.normal(shape)
  def near?(got, wanted) = (got - wanted).norm <= 2e-3 * got.norm
  def table = normal(1_000_000 / @scale, 384)
  def tokens = normal(32_768 / @scale, 1024)
  def of_cube(work) = @random.uniform([256 / @scale, 512, 512]).then { |x| [-> { work[x] }, ->(z) { yield x, z }] }
  def of_small(work) = @random.uniform(1024).then { |x| [-> { work[x] }, ->(z) { yield x.to_a, z }] }

  def searching(queries)
    x = table
    scores = x.dot(queries.reshape(-1, 384)[-1])
    [-> { yield(x, queries).to_a }, ->(best) { (scores >= scores[best.flatten.last]).count == 10 }]
  end

  def embedding(batch, length)
    model = MiniLM.new(@gpu, MiniLM.random_weights(@gpu))
    rows = @random.integers(1000...30_000, [batch, length]).to_a
    [-> { model.embed(rows).tap(&:to_binary) }, ->(z) { near?(z[-1], model.embed(rows.last(1))[0]) }]
  end
end

gpu = Serving.compute
latest = {}
Serving.serve(gpu) do |row, scale|
  latest = { row => JobRows.new(gpu, scale).public_send(row) } unless latest.key?(row)
  latest[row]
end
