# frozen_string_literal: true

require_relative "support/setup"

RSpec.describe "fused expressions", :compute do
  let(:x) { gpu.array([1.0, 2.0, 3.0]) }

  property "maps in one pass", :int, :float do |type|
    each_sample(type, :few) do |xs, array|
      ys = values_of(type, xs.size, :few)
      expect(gpu.map("a * x + y * y", a: 2, x: array, y: upload(ys, type)))
        .to hold(xs.zip(ys).map { |a, b| (2 * a) + (b * b) }, type)
    end
  end

  property "sums and counts", :int, :float do |type|
    each_sample(type, :few) do |xs, array|
      expect(gpu.sum("x * x + a", x: array, a: 1)).to eq(xs.sum { (_1 * _1) + 1 })
      expect(gpu.count("x * x < a", x: array, a: 5)).to eq(xs.count { _1 * _1 < 5 })
    end
  end

  it_in_each_shape "means what it would for one element: a comparison is 1, and small integers widen" do
    bytes = gpu.full(67, 200, :uchar)
    expect(gpu.map("(x > 1) + (x + x) / 4 + (x && !0 ? (int)sizeof(x) : 0)", x: bytes)).to hold([102] * 67, :int)
  end

  it "sums integers in 64 bits, and counts any value that is not zero" do
    expect(gpu.sum("x", x: gpu.full(5, 2**30))).to eq(5 * (2**30))
    expect(gpu.count("x / 4 - 0.5f", x:)).to eq(2)
  end

  it "sums an expression of floats over integers without truncating it" do
    sums = ["x * 0.5", "convert_float(x) / 2", "x * M_PI_F"].map { gpu.sum(_1, x: gpu.array([1, 2])) }
    expect(sums).to match([1.5, 1.5, be_within(1e-5).of(3 * Math::PI)])
  end

  it "takes its type from its inputs, or from type:" do
    whole = gpu.array([1, 2, 3])
    expect(gpu.map("x * a", x: whole, a: 0.5)).to hold([0.5, 1, 1.5], :float)
    expect(gpu.map("x + y", x: whole, y: x)).to hold([2, 4, 6], :float)
    expect(gpu.map("x / 2.0f", x: whole, type: :float)).to hold([0.5, 1, 1.5], :float)
  end

  it "keeps a number's precision beside doubles, and its size beside bytes", needs: :doubles do
    expect(gpu.map("x * a", x: gpu.array([1.0], :double), a: 0.1)).to hold([0.1], :double)
    expect(gpu.map("x * a", x: gpu.array([2], :uchar), a: 2**40, type: :long)).to hold([2**41], :long)
  end

  it "sums and counts along axes" do
    table = gpu.array([[1.0, 2.0], [3.0, 4.0]])
    expect([gpu.sum("x * x", x: table, axis: 0), gpu.count("x > 1", x: table, axis: -1, keepdims: true)].map(&:to_a))
      .to eq([[10, 20], [[1], [2]]])
  end

  it "takes axis: as an input if the expression names it, and warns once of any other that it does not use" do
    expect(gpu.sum("x * axis", x:, axis: 2)).to eq(12)
    expect(stderr_of { 2.times { gpu.sum("x", x:, axes: 0) } }.lines).to match([include("does not use", "axes:")])
  end

  it "broadcasts" do
    expect(gpu.map("x + y", x:, y: gpu.array([[10.0], [20.0]])).to_a).to eq([[11, 12, 13], [21, 22, 23]])
  end

  describe "into:" do
    it "is filled and returned, even when it is an input or a view" do
      expect(gpu.map("x * a", x:, a: 2.0, into: x)).to be(x)
      wide = gpu.zeros(5)
      gpu.map("x * a", x:, a: 2.0, into: wide[1..3])
      expect(wide.to_a).to eq([0, 4, 8, 12, 0])
    end

    it_in_each_shape "may overlap an input" do
      count = sizes.last
      long = gpu.arange(count, :float)
      gpu.map("x * a", x: long[...-1], a: 2.0, into: long[1..])
      expect(long).to hold([0, *(0...(count - 1)).map { _1 * 2 }], :float)
    end
  end

  it_recorded "builds once, whatever the numbers and sizes" do
    compute = OpenCL::Compute.new(queue)
    sources = Recorder.calls(/clCreateProgramWithSource/) do
      { 1.5 => 2, 7.0 => 3, Float::NAN => 999 }.each { |a, n| compute.map("x * a", x: compute.array([1.0] * n), a:) }
    end
    expect(sources.size).to eq(1)
  end

  it "allows names that generated code might want for itself" do
    names = %w[i n out result count size index offset id gid value T x0 in0 arg0 _ get_global_id map main sum total min]
    inputs = names.each_with_index.to_h { |name, index| [name.to_sym, index.even? ? x : 1.0] }
    expect(gpu.map(names.join(" + "), **inputs).to_a).to eq([22, 33, 44])
    expect(gpu.sum(names.join(" + "), **inputs)).to eq(99)
  end

  it "takes an expression of several lines, with comments" do
    expect(gpu.map("x /* twice */ +\n x // and no more", x:).to_a).to eq([2, 4, 6])
  end

  it "takes an expression as deep as the limit allows", :thorough do
    expect(["#{"- " * 4095}x", "#{"x + " * 2047}x"].map { gpu.map(_1, x:)[0] }).to eq([-1, 2048])
  end

  it "takes character literals" do
    text = gpu.array("x;x\n", :uchar)
    expect(["'x'", "'\\n'", "';'"].map { gpu.count("x == #{_1}", x: text) }).to eq([2, 1, 1])
  end

  ["x; x", "x) + (x", "x }", "x\n#error leaked", "x /* open", "x \\", "x\0", " "].each do |text|
    it_refuses("the expression #{text.inspect}" => [-> { gpu.map(text, x:) }, ArgumentError, "expression"])
  end

  it "survives a division by zero" do
    skip_on(/Oclgrind/, "aborts on an integer division by zero")
    expect(gpu.map("6 / x", x: gpu.array([0, 2]))[1]).to eq(3)
  end

  it "raises the compiler's message for a bad expression, each time" do
    2.times { expect { gpu.map("x + missing", x:) }.to raise_cl(:BUILD_PROGRAM_FAILURE, "missing") }
  end

  ["a b", "1a", "", "x;y", "é", "a\n", "a\0", "a) { } kernel void k(int b"].each do |name|
    it_refuses("the name #{name.inspect}" => [-> { gpu.map("x", x:, name.to_sym => 1) }, ArgumentError, "identifier"])
  end

  it_refuses(
    "an expression past the limit" => [-> { gpu.map("#{"- " * 100_000}x", x:) }, ArgumentError, "4096"],
    "an expression with no array" => [-> { gpu.map("a", a: 1) }, ArgumentError, "array"],
    "a value that is text" => [-> { gpu.map("x + a", x:, a: "1") }, TypeError, "String"],
    "an expression that is no String" => [-> { gpu.map(nil, x:) }, TypeError],
    "shapes that do not match" => [-> { gpu.sum("x * y", x:, y: gpu.zeros(2)) }, ArgumentError, "2", "3"],
    "an array of another context" => [-> { gpu.map("x", x: stranger.zeros(2)) }, ArgumentError],
    "into: of another shape" => [-> { gpu.map("x", x:, into: gpu.zeros(2)) }, ArgumentError, "2", "3"],
    "into: against type:" => [-> { gpu.map("x", x:, into: x, type: :int) }, ArgumentError, "int", "float"],
    "into: a frozen array" => [-> { gpu.map("x", x:, into: x.freeze) }, FrozenError],
    "an unknown type" => [-> { gpu.map("x", x:, type: :real) }, ArgumentError, "real"]
  )
end
