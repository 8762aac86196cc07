# frozen_string_literal: true

require_relative "../support/setup"

RSpec.describe "the launches and copies that a job takes", :compute do
  let(:gpu) { OpenCL::Compute.new(ComputeSpecs.profiling_queue) }
  let(:x) { gpu.array(Array.new(24) { _1 + 1.0 }) }
  let(:y) { gpu.array(Array.new(24) { 2.0 * _1 }) }
  let(:m) { gpu.array(Array.new(4) { |row| Array.new(6) { row - (0.5 * _1) } }) }
  let(:rows) { gpu.array([3, 0]) }

  def upload_inputs = [x, y, m, rows]

  # The launches and the copies of the block, on the real driver.
  def commands(&)
    upload_inputs
    rows = gpu.profile(&).rows
    %w[array copy].map { |start| rows.select { _1[:name].start_with?(start) }.sum { _1[:calls] } }
  end

  # The same on the recording library, which has no compiler to wait for.
  def recorded_commands(&job)
    upload_inputs
    names = Recorder.calls do
      job.call
      gpu.finish
    end.map(&:first)
    %w[clEnqueueNDRangeKernel clEnqueueCopyBuffer].map { names.count(_1) }
  end

  # Each job, its launches, and its copies.
  {
    "a chain of operators" => [-> { ((2 * x) + (y * y) - 1).compute }, 1, 0],
    "a chain and its sum" => [-> { ((x - y)**2).sum }, 1, 0],
    "a chain on a maker" => [-> { (gpu.arange(24) * 2).compute }, 1, 0],
    "a chain on views of a chain" => [-> { ((x + y).reshape(4, -1).transpose + gpu.arange(4)).compute }, 1, 0],
    "a chain on a padded array" => [-> { (m.pad(1) * 2).compute }, 1, 0],
    "a variance along rows" => [-> { m.var(axis: 1).compute }, 1, 0],
    "a product with a transpose" => [-> { m.dot(m.transpose).compute }, 1, 0],
    "a product, its bias and a function" => [-> { (m.dot(m.transpose) + x[0..3]).tanh.compute }, 1, 0],
    "a variance of a product, and the next product" =>
      [-> { (m.dot(m.transpose) + 1).var(axis: 1).compute.then { m.dot(m.transpose).compute } }, 3, 0],
    "the inverses of tiny matrices" => [-> { x[0..3].reshape(2, 2).inv.compute }, 1, 0],
    "a layer norm" =>
      [lambda {
         centred = m - m.mean(axis: 1, keepdims: true)
         (centred / (centred**2).mean(axis: 1, keepdims: true).sqrt).compute
       }, 1, 0],
    "a write beside a pending result" => [-> { (x * 2).tap { x[0] = 1 }.compute }, 2, 1],
    "a write after a sum, in a scope" => [-> { gpu.scope { (x * x).sum.tap { x[0] = 1 } } }, 2, 0],
    "a small read beside a pending result" =>
      [-> { (x * 2).tap { gpu.queue.enqueue_read_buffer(x, zeros(4), size: 4, blocking: true) }.compute }, 1, 0],
    "two updates in a scope" => [-> { gpu.scope { [x + y, x * y] } }, 1, 0],
    "a copy that is not written" => [-> { x.dup.compute }, 0, 0],
    "a chain on a copy and an expression" => [-> { (gpu.map("x * x", x: x.dup) + 1).compute }, 1, 0],
    "a chain on a gather, in a scope" => [-> { gpu.scope { m[rows] * 2 } }, 1, 0],
    "a chain on a roll, in a scope" => [-> { gpu.scope { m.roll(1, axis: 1) + m } }, 1, 0],
    "a chain on a join of chains, in a scope" => [-> { gpu.scope { gpu.concatenate([-x[12..], x[...12]]) * y } }, 1, 0],
    "a chain on a draw, in a scope" => [-> { gpu.scope { x + (0.1 * gpu.random.normal(24)) } }, 1, 0]
  }.each do |description, (job, *counts)|
    it_recorded "are #{counts.join(" and ")} for #{description}" do
      expect(recorded_commands { instance_exec(&job) }).to eq(counts)
    end
  end

  it "are those of the work that survives, in a scope" do
    step = proc do
      x[true] = (x * 2) + y
      y[true] = (x + y) / 2
      nil
    end
    expect(commands { gpu.scope(&step) }).to eq([1, 0])
    expect([x[1], y[1]]).to eq([6, 4])
  end

  it "copy no table whose rows are filled from each other, in a scope or outside" do
    table = gpu.zeros(64, 2048).compute
    fill = proc { |first| (first..(first + 9)).each { table[_1 + 1] = table[_1] + 1 } }
    expect([commands { fill[0] }, commands { gpu.scope { fill[10] } }]).to all(eq([20, 0]))
    expect(table[20].to_a.uniq).to eq([20])
  end

  it "are the same, and build nothing more, whenever the collector runs", :thorough do
    upload_inputs
    reports = [-> {}, -> { GC.start(full_mark: false) }, -> { GC.start }].map do |pause|
      part = ->(number) { ((m * number) + 1).tanh.tap { pause.call } }
      gpu.profile { gpu.scope { (0..2).sum { (part[_1] * part[3]).dot(part[4].transpose).softmax } } }
    end
    expect(reports.map { |report| report.rows.to_h { _1.values_at(:name, :calls) } }.uniq.size).to eq(1)
    expect(reports.drop(1).flat_map(&:builds)).to be_empty
  end

  it_recorded "are as few beside a user event of another context" do
    event = OpenCL.create_context(device).create_user_event
    expect(recorded_commands { ((2 * x) + y).compute }).to eq([1, 0])
  ensure
    event&.set_status(OpenCL::COMPLETE)
  end
end
