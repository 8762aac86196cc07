# frozen_string_literal: true

require_relative "../support/setup"

RSpec.describe "Compute#scope", :compute do
  let!(:x) { gpu.array([1, 2]) }

  def released?(array) = array.inspect.include?("released")

  it "releases the arrays made inside it, except the one that it returns" do
    inside = nil
    result = gpu.scope { (inside = x + 1) + x }
    expect([result.to_a, x.to_a, released?(inside)]).to eq([[3, 5], [1, 2], true])
    expect { inside.to_a }.to raise_error(OpenCL::Error, /released/)
  end

  it "keeps those in an Array, a Hash or a Struct, and a view's memory" do
    pair = Struct.new(:array)
    result = gpu.scope { [x + 1, { view: (x + 2)[1..], pair: pair.new(x + 3) }, 4].tap { _1 << _1 } }
    expect([result[0], result[1][:view], result[1][:pair].array].map(&:to_a)).to eq([[2, 3], [4], [4, 5]])
  end

  it "keeps the keys of a Hash, and members that a Struct's own to_h leaves out" do
    summary = Struct.new(:weights) { def to_h = { size: weights.size } }
    result = gpu.scope { { x + 1 => summary.new(x + 2) } }
    expect(result.map { |key, value| [key.to_a, value.weights.to_a] }).to eq([[[2, 3], [3, 4]]])
  end

  it "finds an array at any depth" do
    nested = gpu.scope { 20_000.times.reduce(x + 1) { |inner, _| [inner] } }
    expect(nested.flatten.map(&:to_a)).to eq([[2, 3]])
  end

  it "hands what it returns to the scope around it" do
    inner = nil
    expect(gpu.scope { (inner = gpu.scope { x + 1 }).sum }).to eq(5)
    expect(released?(inner)).to be(true)
  end

  it "releases everything when the block raises, and nothing when it is left by break" do
    inside = nil
    expect do
      gpu.scope do
        inside = x + 1
        raise IOError
      end
    end.to raise_error(IOError)
    expect([released?(inside), gpu.scope { break x + 1 }.to_a]).to eq([true, [2, 3]])
  end

  it "leaves the arrays of other threads and Computes alone" do
    compute = gpu
    others = []
    gpu.scope { others.push(Thread.new { compute.array([1]) }.value, stranger.array([2])).size }
    expect(others.map(&:to_a)).to eq([[1], [2]])
  end

  it "raises by its end for a bad index or divisor, and a write skips that index" do
    indices = gpu.array([0, 2])
    expect { gpu.scope { x[indices] } }.to raise_naming(IndexError, "out of range")
    expect { gpu.scope { x / indices } }.to raise_error(ZeroDivisionError)
    expect { gpu.scope { x.scatter_add(indices, 10) } }.to raise_error(IndexError)
    expect(gpu.scope { x[indices / 2] }.to_a).to eq([11, 2])
  end

  it_recorded "runs a loop in the same few buffers, with no collection" do
    compute = OpenCL::Compute.new(queue)
    made = Recorder.calls(/clCreateBuffer/) do
      100.times { compute.scope { (compute.zeros(1000).compute + 1).compute.size } }
    end
    expect(made.size).to eq(2)
  end

  it_refuses("to run without a block" => [-> { gpu.scope }, ArgumentError, "block"])
end
