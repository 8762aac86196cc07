# frozen_string_literal: true

require_relative "support/setup"

RSpec.describe "your own C without a kernel", :compute do
  let(:x) { gpu.array([1, 6, 27]) }
  let(:collatz) { "int count = 0; for (long v = n; v > 1; v = after(v)) count++; return count;" }
  let(:preamble) { "long after(long v) { return v % 2 ? 3 * v + 1 : v / 2; }" }

  it "maps by a function's body and its helpers" do
    expect(gpu.map(collatz, n: x, type: :int, preamble:)).to hold([0, 8, 111], :int)
  end

  it "sums and counts by them", :thorough do
    expect([gpu.sum(collatz, n: x, type: :int, preamble:), gpu.count("return n / 10.0;", n: x - 1),
            gpu.sum("after(n)", n: x, preamble:)]).to eq([119, 2, 89])
  end

  it "gives the type of a helper's result", :thorough do
    expect(gpu.map("half_of(n)", n: x,
                                 preamble: "float half_of(int n) { return n / 2.0; }")).to hold([0.5, 3, 13.5], :float)
  end

  it "keeps the names of a preamble apart from ours, and from those of another in the same kernel", :thorough do
    results = [2, 3].map do |factor|
      gpu.map("compute(n)", n: x, preamble: "#define GROUP_SIZE #{factor}\nconstant int store[] = {GROUP_SIZE};\n" \
                                            "int compute(int n) { return max(n, 0) * store[0]; }")
    end
    expect(results.reduce(:+).to_a).to eq([5, 30, 135])
  end

  it("takes preamble as an input where the text names it") { expect(gpu.sum("preamble", preamble: x)).to eq(34) }

  # The maps `v -> a * v + b` of bytes, one after the other. That is associative, and does not commute.
  describe "with an operator that does not commute" do
    let(:operator) { "((a >> 8) * (b >> 8) & 255) << 8 | ((a * (b >> 8) + b) & 255)" }

    def joined(one, other) = ((((one >> 8) * (other >> 8)) & 255) << 8) | (((one * (other >> 8)) + other) & 255)

    it_in_each_shape "reduces and scans in order", thorough: true do
      affordable([1, 1], [1, 70_001], [3, 9001], [9001, 3], [300, 33]).each do |shape|
        rows = Array.new(shape[0]) { Array.new(shape[1]) { random.rand(1 << 16) | 256 } }
        running = rows.map { |row| row.each_with_object([]) { |value, all| all << joined(all.last || 256, value) } }
        array = gpu.array(rows)
        { 1 => array, 0 => array.transpose }.each do |axis, own|
          expect(gpu.scan(operator, own, identity: 256, axis:).swapaxes(axis, 1).to_a).to eq(running)
          expect(gpu.reduce(operator, own, identity: 256, axis:).to_a).to eq(running.map(&:last))
        end
        expect(gpu.reduce(operator, array, identity: 256)).to eq(running.map(&:last).reduce { |a, b| joined(a, b) })
      end
    end
  end

  it "reduces by a body, and gives the identity for no elements" do
    divisor = "while (b) { int rest = a % b; a = b, b = rest; } return a;"
    expect([gpu.reduce(divisor, x[1..], identity: 0), gpu.reduce("a * b", x[0...0], identity: 1)]).to eq([3, 1])
  end

  it "reduces masks, bytes and floats in their own type, along axes that lie apart", :thorough do
    expect(gpu.scan("a ^ b", x > 0, identity: false).to_a).to eq([1, 0, 1])
    expect(gpu.reduce("a + b", gpu.full([2, 3, 2], 100, :uchar), identity: 0, axis: [0, 2])).to hold([144] * 3, :uchar)
    expect(gpu.reduce("max(a, b)", -x.astype(:float), identity: -Float::INFINITY)).to eq(-1.0)
  end

  it_refuses "a body with no type" => [-> { gpu.map("return n;", n: x) }, ArgumentError, "type:"],
             "a body that ends its function" => [lambda {
                                                   gpu.map("return n; } {", n: x, type: :int)
                                                 }, ArgumentError, "stray"],
             "an open brace" => [-> { gpu.map("n", n: x, preamble: "int f() {") }, ArgumentError, "not closed"],
             "an include" => [-> { gpu.map("n", n: x, preamble: "#include <a>") }, ArgumentError, "stray"],
             "a mistake in an operator" => [-> { gpu.reduce("a + c", x, identity: 0) }, OpenCL::Error, "'c'"],
             "an identity of another type" => [-> { gpu.scan("a", x, identity: 2**40) }, RangeError]

  describe "and with one" do
    it "shows the line of a compiler's error, and where Ruby has it" do
      line = __LINE__ + 3
      expect { gpu.compile(<<~C) }.to raise_naming(OpenCL::Error, "own_c_spec.rb:#{line}", "x[0] = missing_name;")
        kernel void broken(global int *x) {
          x[0] = missing_name;
        }
      C
    end

    it "shows warnings, and the sizes of work-groups" do
      kernels = gpu.compile("#warning mind this\nkernel __attribute__((reqd_work_group_size(1, 1, 1))) void k() {}")
      expect(kernels.warnings).to include("mind this") if platform.name.include?("Portable")
      expect(kernels[:k]).to have_attributes(work_group_size: be_positive, compile_work_group_size: [1, 1, 1],
                                             preferred_work_group_size_multiple: be_positive,
                                             local_mem_size: be < 1024, private_mem_size: be_a(Integer))
    end

    it "releases a recording" do
      buffer = x.buffer
      recording = gpu.queue.record { gpu.queue.enqueue_fill_buffer(buffer, "abcd") }.tap(&:release)
      expect { recording.enqueue }.to raise_naming(OpenCL::Error, "released")
      expect(recording.inspect).to include("released")
    end

    it_refuses "a binary as a source" => [-> { gpu.compile("\x7fELF\2\1\1\0\1") }, OpenCL::Error, "with_binary"],
               "a shape as two numbers" => [-> { gpu.random.normal(2, 3) }, ArgumentError, "[2, 3]"],
               "what a scope has released" => [-> { [].tap { |all| gpu.scope { all.push(x + 1).size } }.first.sum },
                                               OpenCL::Error, "gpu.scope"]
  end
end
