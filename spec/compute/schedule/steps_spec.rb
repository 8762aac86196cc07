# frozen_string_literal: true

require_relative "../support/setup"

RSpec.describe "a loop of scopes", :compute do
  let(:x) { gpu.array([1.0, 2.0]) }

  it "draws at each step what the same calls draw outside" do
    noise = gpu.zeros(7)
    runs = [true, false].map do |is_scoped|
      random = gpu.random(seed: 1)
      step = proc { noise[true] = random.uniform(7) - random.normal(7)[-1.step(0, -1)] + random.integers(0..9, 7) }
      Array.new(3) do
        is_scoped ? gpu.scope(&step) : step.call
        [noise.to_a, random.uniform(3).to_a]
      end
    end
    expect(runs.first).to eq(runs.last)
  end

  it "repeats the numbers of a seed that the block gives, and of no other" do
    drawn = Array.new(3) { gpu.scope { [gpu.random(seed: 1), gpu.random].map { _1.uniform(4) } }.map(&:to_a) }
    expect(drawn.transpose.map { _1.uniq.size }).to eq([1, 3])
  end

  it "takes Ruby's counters anew at each step" do
    total = x
    (1..4).each { |count| gpu.scope { total[true] = total + (1.0 / (2**count)) } }
    expect(total.to_a).to eq([1.9375, 2.9375])
  end

  it "keeps every step of a long loop in order, beside reads, collections and the classic API" do
    total = gpu.zeros(3, :uint)
    model = 0
    reader = Thread.new { Array.new(50) { Thread.pass || total.to_a.uniq.size } }
    3000.times do |step|
      gpu.scope { total[true] = (total * 3) + step }
      model = ((model * 3) + step) % (2**32)
      GC.start(full_mark: false) if step % 501 == 100
      next unless step % 997 == 500

      gpu.queue.enqueue_read_buffer(total, bytes = "\0".b * 12, blocking: true)
      expect(bytes.unpack("L*")).to eq([model] * 3)
    end
    expect([total.to_a, reader.value]).to eq([[model] * 3, [1] * 50])
  end

  it "lets the process end in the middle of a loop" do
    child = in_child(<<~RUBY)
      gpu = OpenCL::Compute.new(queue)
      999.times.reduce(gpu.ones(1000)) { |x, step| gpu.scope { x * 0.5 + step } }
      exit 3
    RUBY
    expect([child.status.exitstatus, child.err]).to eq([3, ""])
  end

  it "goes on from step to step in a variable that is given another array" do
    state = { layers: [Struct.new(:weights).new(x)] }
    3.times { gpu.scope { state[:layers][0].weights *= 2 } }
    expect(state[:layers][0].weights.to_a).to eq([8, 16])
  end

  it "goes on from step to step in an array that is written" do
    total = x
    scratch = x.dup
    3.times { gpu.scope { total[true] = (scratch = total + 1) } }
    expect([total.to_a, scratch.to_a]).to all(eq([4, 5]))
  end

  it "reads and writes other rows and lengths at each step" do
    table = gpu.zeros([21, 3], :int)
    sums = (1..20).map do |row|
      gpu.scope do
        table[row] = table[row - 1] + row
        table[0..row].sum(axis: 0)[1..]
      end
    end
    expect(sums.map(&:to_a)).to eq((1..20).map { [_1 * (_1 + 1) * (_1 + 2) / 6] * 2 })
  end

  it "gathers, scatters and counts by indices on the device" do
    from, to = [[1, 1, 0], [0, 1, 1]].map { gpu.array(_1) }
    values = x
    2.times { gpu.scope { values[true] = gpu.zeros(2).scatter_add(to, values[from]) / to.bincount(size: 2) } }
    expect(x.to_a).to eq([1.5, 1.75])
  end

  it_in_each_shape "joins and rolls pending pieces of any type" do
    rows = gpu.array([[1, 2, 3], [4, 5, 6]])
    joined = gpu.scope do
      pieces = [-rows[true, 2..], rows[true, 0...0], (rows[true, ..1] + 0.5).astype(:half), rows[true, 1..1] > 2]
      [gpu.concatenate(pieces, axis: 1) * 2, rows.roll(1, axis: 1)]
    end
    expect(joined.map(&:to_a)).to eq([[[-6, 3, 5, 0], [-12, 9, 11, 2]], [[3, 1, 2], [6, 4, 5]]])
  end

  it_in_each_shape "writes most of an array from its own old elements" do
    grid = gpu.arange(60).reshape(3, 4, 5).dup
    model = grid.to_a
    2.times do
      gpu.scope { grid[true, 1.., ..-2] = grid[true, ..-2, 1..] * 2 }
      model = model.map do |rows|
        [rows[0], *rows.each_cons(2).map { |above, own| [*above[1..].map { _1 * 2 }, own[-1]] }]
      end
    end
    expect(grid.to_a).to eq(model)
  end

  it_in_each_shape "gives each of several results of other shapes its own elements" do
    lists = [5, 1030, 2048].map { gpu.arange(_1).compute }
    results = gpu.scope { lists.map { (_1 * 2) + 1 } }
    expect(results.map(&:to_a)).to eq(lists.map { |list| list.to_a.map { (2 * _1) + 1 } })
  end

  it "shows a write of structs in a view of their field" do
    pair = gpu.struct(:Pair, a: :float, b: :float)
    pairs, others = [1, 10].map { gpu.array([{ a: _1, b: 0 }, { a: _1 + 2, b: 0 }], pair) }
    field = pairs[:a]
    sum = gpu.scope do
      pairs[0..0] = others[0..0]
      field.sum
    end
    expect(sum).to eq(13)
  end

  it "is right whatever another thread finishes while its kernels are being built" do
    compute = OpenCL::Compute.new(queue)
    values = compute.array([1, 2, 3, 4], :ushort)
    bystander = nil
    _, sum = compute.scope do
      doubled = values * 2
      values[0..1] = 100
      results = [doubled, doubled.reverse + values]
      bystander = Thread.new do
        compute.finish
        values.to_a
      end
      results
    end
    expect([sum.to_a, bystander.value]).to eq([[108, 106, 7, 6], [100, 100, 3, 4]])
  end

  describe "in place of queue.record, which" do
    {
      "an operator" => -> { x + 1 }, "a write" => -> { x[0] = 1 }, "a whole write" => -> { x[true] = x },
      "a maker" => -> { gpu.zeros(2) }, "a draw" => -> { gpu.random.uniform(2) }, "a copy" => -> { x.dup },
      "an upload" => -> { gpu.array([1]) }, "a sort" => -> { x.sort }, "a read" => -> { x.to_a },
      "an expression" => -> { gpu.map("x + 1", x:, into: x) }
    }.each do |name, work|
      it "refuses #{name}, and shows the loop" do
        x.compute
        expect { gpu.queue.record { instance_exec(&work) } }.to raise_cl(:INVALID_OPERATION, "gpu.scope {")
        expect(x.to_a).to eq([1, 2])
      end
    end

    it "is replayed whole, however many threads share it", :thorough do
      needs_speed
      kernels = gpu.compile("kernel void next(global const int *from, global int *to) { to[0] = from[0] + 1; }")
      ring = Array.new(3) { gpu.zeros(1, :int) }
      pairs = ring.zip(ring.rotate) * 300
      step = gpu.queue.record { pairs.each { |from, to| kernels[:next].call(from, to, global: 1) } }
      Array.new(3) { Thread.new { 10.times { step.enqueue } } }.each(&:join)
      expect(ring.first.to_a).to eq([27_000])
    end
  end
end
