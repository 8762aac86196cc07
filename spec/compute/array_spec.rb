# frozen_string_literal: true

require "timeout"
require_relative "support/setup"

RSpec.describe "a DeviceArray", :compute do
  describe "from Ruby values" do
    { [1.5, 2] => :float, [1, -2**31] => :int, [1, 2**31] => :long, [-2**63] => :long, [2**63] => :ulong,
      [2**40, 0.5] => :float, [] => :float }.each do |values, type|
      it("is :#{type} for #{values}") { expect(gpu.array(values)).to hold(values, type) }
    end

    ElementType::ALL.each do |name, type|
      it "keeps each :#{name}, from an Array or from bytes", needs: (:doubles if name == :double) do
        each_sample(type) do |xs, x|
          expect([x, gpu.array(xs, name)]).to all(hold(xs, type))
          expect(x.to_a.inspect).to eq(xs.inspect)
          expect(x).to have_attributes(size: xs.size, bytesize: xs.size * type.bytes)
        end
      end
    end

    it "has the shape of nested Arrays, and gives them back" do
      { [[[1, 2, 3]], [[4, 5, 6]]] => [2, 1, 3], [[], []] => [2, 0], [[[[[7]]]]] => [1] * 5 }.each do |rows, shape|
        expect(gpu.array(rows)).to have_attributes(shape:, to_a: rows)
      end
    end

    it "is a copy of a Range, or of an array of any Compute" do
      expect([1..3, gpu.array(1..3), stranger.array(1..3)].map { gpu.array(_1) }).to all(hold([1, 2, 3], :int))
    end

    it "is a copy of a String, and gives a binary one" do
      x = gpu.array(text = +"héllo" * 100_000, :uchar)
      text.tr!("l", "L")
      expect(x.to_binary).to eq("héllo".b * 100_000).and have_attributes(encoding: Encoding::BINARY, frozen?: false)
    end

    it_refuses(
      "ragged rows" => [-> { gpu.array([[1, 2], [3]]) }, ArgumentError, "ragged"],
      "a row among numbers" => [-> { gpu.array([1, [2]]) }, ArgumentError, "ragged"],
      "a number among rows" => [-> { gpu.array([[1], 2]) }, ArgumentError, "ragged"],
      "an Array that holds itself" => [-> { gpu.array([].tap { _1 << _1 }) }, ArgumentError],
      "nil among numbers" => [-> { gpu.array([1, nil]) }, TypeError],
      "text among numbers" => [-> { gpu.array([1.0, "2"]) }, TypeError],
      "a Hash" => [-> { gpu.array({ 1 => 2 }, :int) }, ArgumentError, "Hash"],
      "a fraction for an integer type" => [-> { gpu.array([1.5], :int) }, RangeError, "1.5"],
      "a keyword" => [-> { gpu.array([1], type: :int) }, ArgumentError, "type"],
      "an Integer outside the type" => [-> { gpu.array([1, 300], :uchar) }, RangeError, "300"],
      "an Integer past 64 bits" => [-> { gpu.array([2**64]) }, RangeError],
      "an unknown type" => [-> { gpu.array([1], :float32) }, ArgumentError, "float32", "double"],
      "bytes with no type" => [-> { gpu.array("abcd") }, ArgumentError, "type"],
      "bytes that end inside an element" => [-> { gpu.array("abcde", :int) }, ArgumentError, "5"]
    )
  end

  describe "from a shape" do
    property "is zeros, one value or a count", :uchar, :long, :float, everywhere: false do |type|
      sizes.each do |size|
        expect(gpu.full(size, type.max, type.name)).to hold([type.max] * size, type)
        expect(gpu.zeros(size, type.name)).to hold([0] * size, type)
        expect(gpu.arange(size, type.name)).to hold([*0...size], type) if size <= type.max
      end
    end

    it "has a default type" do
      made = [gpu.zeros([2, 3]), gpu.arange(2), gpu.full(2, 1), gpu.full(2, 2**40), gpu.full(2, 1.0)]
      expect(made.map(&:type)).to eq(%i[float int int long float])
    end

    it "keeps its shape apart from the caller's Arrays" do
      x = gpu.zeros(shape = [2, 3])
      [shape, x.shape].reject(&:frozen?).each(&:clear)
      expect(x.shape).to eq([2, 3])
    end

    it "gives the size asked and the limit when it is too large" do
      limit = device.max_mem_alloc_size
      expect { gpu.zeros((limit / 4) + 1) }.to raise_cl(:INVALID_BUFFER_SIZE, (((limit / 4) + 1) * 4).to_s, limit.to_s)
    end

    it_recorded "says that a device has no :double" do
      expect { OpenCL::Compute.new(queue).zeros(2, :double) }.to raise_cl(:INVALID_OPERATION, "double")
    end

    it_refuses(
      "a negative length" => [-> { gpu.zeros([2, -1]) }, ArgumentError, "-1"],
      "a length that is text" => [-> { gpu.zeros("2") }, TypeError],
      "a size that overflows" => [-> { gpu.zeros([2**32, 2**32]) }, OpenCL::Error::INVALID_BUFFER_SIZE],
      "bytes that overflow" => [-> { gpu.zeros(2**62) }, OpenCL::Error::INVALID_BUFFER_SIZE],
      "a value outside the type" => [-> { gpu.full(2, -1, :uint) }, RangeError, "-1"]
    )
  end

  describe "astype" do
    usual = [%i[float uchar], %i[float int], %i[double ulong], %i[long char], %i[char uint], %i[ulong float],
             %i[double float]]
    (ComputeSpecs::FULL ? ComputeSpecs::TYPES.product(ComputeSpecs::TYPES) : usual).each do |names|
      it "turns #{names.join(" into ")}", needs: (:doubles if names.include?(:double)) do
        from, to = names.map { ElementType[_1] }
        each_sample(from) do |xs, x|
          expected = from.float? && !to.float? ? xs.map { Reference.saturate(_1, to) } : xs
          expect(x.astype(to.name)).to hold(expected, to, ulps: 1)
        end
      end
    end
  end

  describe "transpose" do
    property "reverses the axes", :uchar, :float, :long do |type|
      affordable([5], [1, 7], [7, 1], [16, 16], [31, 33], [65, 3], [2, 3, 4], [3, 1, 2, 5], [257, 129]).each do |shape|
        xs = values_of(type, shape.reduce(:*))
        rows = Reference.nest(xs, shape)
        expected = Reference.indexes(shape.reverse).map { |index| rows.dig(*index.reverse) }
        expect(upload(xs, type, shape).transpose).to hold(expected, type, shape: shape.reverse)
      end
    end

    it "takes an order of axes" do
      expect(gpu.arange(8).reshape(2, 2, 2).transpose(0, 2, 1).to_a).to eq([[[0, 2], [1, 3]], [[4, 6], [5, 7]]])
      expect { gpu.zeros([2, 2]).transpose(0, 0) }.to raise_error(ArgumentError, /axes/)
    end

    it("turns an empty matrix") { expect(gpu.zeros([0, 3]).transpose.to_a).to eq([[], [], []]) }
  end

  describe "reshape" do
    it "takes lengths or a list of them" do
      expect([gpu.arange(6).reshape(2, 3), gpu.arange(6).reshape([2, 3])]).to all(hold([*0..5], :int, shape: [2, 3]))
    end

    it "works out one open length" do
      expect([-1, nil, true].map { gpu.arange(6).reshape(_1, 2).shape }).to all(eq([3, 2]))
    end

    it_refuses("another size" => [-> { gpu.zeros(6).reshape(4, 2) }, ArgumentError, "6", "4, 2"])
  end

  it "gives a copy from dup, clone and astype" do
    x = gpu.array([[1, 2], [3, 4]])
    copies = [x.dup, x.clone, x.astype(:int)]
    x[0..] = 0
    expect(copies).to all(hold([1, 2, 3, 4], :int, shape: [2, 2]))
  end

  it "shows its type and shape, briefly however large it is" do
    expect(gpu.zeros([1000, 30], :short).inspect).to match(/DeviceArray: short 1000x30\s.{,200}\z/m)
  end

  it "shows its first elements to puts" do
    expect(gpu.array([1.5, 2]).to_s).to include("1.5, 2.0")
  end

  %i[count sum min max sort].each do |name|
    it_refuses("a block for #{name}" => [-> { gpu.zeros(2).public_send(name) { 1 } }, ArgumentError, "block"])
  end

  it "refuses a nested Array that is too large before it reads the elements" do
    side = Integer.sqrt(device.max_mem_alloc_size / 4) + 1
    expect { gpu.array([[0.5] + ([nil] * side)] * side) }.to raise_cl(:INVALID_BUFFER_SIZE)
  end

  it "lets Timeout end the reading of a nested Array" do
    endless = 4.times.reduce([]) { |row, _| [row] * 10_000 }
    expect { Timeout.timeout(0.05) { gpu.array(endless) } }.to raise_error(Timeout::Error)
  end

  it "cannot be made empty-handed" do
    expect { OpenCL::DeviceArray.allocate.size }.to raise_cl(:INVALID_MEM_OBJECT, "DeviceArray")
  end
end
