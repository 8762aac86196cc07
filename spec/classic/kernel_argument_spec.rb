# frozen_string_literal: true

RSpec.describe "kernel arguments" do
  integers = { "char" => "c", "short" => "s", "int" => "l", "long" => "q" }.flat_map do |type, format|
    count = 256**[0].pack(format).size
    [[type, [format, (-count / 2)...(count / 2)]], ["u#{type}", [format.upcase, 0...count]]]
  end.to_h
  types = [*integers.keys, "float", "float3", "int4", "uchar16", "real", "pair", "point"]

  # For each type, a kernel that stores its argument.
  before(:context) do
    @program = build(<<~C + types.map { |type| "ECHO(#{type})\n" }.join, options: "-DREAL=float -cl-mad-enable")
      typedef REAL real;
      typedef short2 pair;
      typedef struct { int id; float weight; } point;
      #define ECHO(type) kernel void echo_##type(global type *out, type value) { *out = value; }
    C
  end

  let(:out) { buffer_of(zeros(16)) }

  def echo(type, value, format)
    @program.public_send("echo_#{type}", queue, [1], out, value)
    bytes_in(out).unpack(format)
  end

  def refuse(error, type) = raise_naming(error, "echo_#{type}", "value", / \(?#{type}\b/)

  integers.each do |type, (format, range)|
    it "takes each Integer that fits #{type}, and no other" do
      expect(range.minmax.flat_map { |value| echo(type, value, format) }).to eq(range.minmax)
      [range.min - 1, range.max + 1].each do |value|
        expect { echo(type, value, format) }.to refuse(RangeError, type)
        expect { echo(type, value, format) }.to raise_error(/#{value}/)
      end
    end
  end

  {
    "a Float" => ["float", 1.5, "f", [1.5]],
    "an Integer for a float" => ["float", 3, "f", [3.0]],
    "infinity" => ["float", -Float::INFINITY, "f", [-Float::INFINITY]],
    "a Float for a typedef" => ["real", 2.5, "f", [2.5]],
    "an Array for a vector" => ["int4", [1, -2, 3, -4], "l4", [1, -2, 3, -4]],
    "an Array for a vector of three" => ["float3", [1, 2.5, 3], "f3", [1, 2.5, 3]],
    "an Array for a vector of sixteen" => ["uchar16", [*240..255], "C16", [*240..255]],
    "an Array of two for a typedef's vector" => ["pair", [-1, 4], "s2", [-1, 4]],
    "a wrapper" => ["float", OpenCL::Float1.new(0.5), "f", [0.5]],
    "an integer wrapper for a float, by value" => ["float", OpenCL::Int1.new(3), "f", [3.0]],
    "an integer wrapper for a typedef's float, by value" => ["real", OpenCL::Int1.new(3), "f", [3.0]],
    "an integer wrapper of the other sign, as it is" => ["uint", OpenCL::Int1.new(-1), "L", [0xFFFFFFFF]],
    "a wrapper of three" => ["float3", OpenCL::Float3.new(1, 2, 3), "f3", [1, 2, 3]],
    "a wrapper of four for a vector of three" => ["float3", OpenCL::Float4.new(1, 2, 3), "f3", [1, 2, 3]],
    "an Enum" => ["uint", OpenCL::FilterMode.new(0x1141), "L", [0x1141]],
    "bytes and their size" => ["int", [[7].pack("l"), 4], "l", [7]]
  }.each do |kind, (type, value, format, expected)|
    it "takes #{kind}" do
      expect(echo(type, value, format)).to eq(expected)
    end
  end

  it "takes a struct" do
    point = Class.new(FFI::Struct) { layout :id, :int, :weight, :float }.new(pointer_to([7, 0.5].pack("lf")))
    expect(echo("point", point, "lf")).to eq([7, 0.5])
  end

  it "takes a Float for a double with all its digits", needs: :doubles do
    build("kernel void echo(global double *out, double value) { *out = value; }").echo(queue, [1], out, Math::PI)
    expect(bytes_in(out).unpack1("d")).to eq(Math::PI)
  end

  {
    "a fraction for an integer" => ["long", 1.5, RangeError],
    "NaN for an integer" => ["int", Float::NAN, RangeError],
    "a Float too large for a float" => ["float", 1e300, RangeError],
    "a component that does not fit" => ["uchar16", [256] * 16, RangeError],
    "too few components" => ["int4", [1, 2, 3], TypeError],
    "a number for a struct" => ["point", 1, TypeError],
    "a Symbol" => ["int", :one, TypeError],
    "nil" => ["int", nil, TypeError],
    "a wrapper of another size" => ["int4", OpenCL::Int2.new, OpenCL::Error::INVALID_ARG_SIZE],
    "a struct of another size" => ["point", OpenCL::BufferRegion.new, OpenCL::Error::INVALID_ARG_SIZE]
  }.each do |kind, (type, value, error)|
    it "refuses #{kind}, naming the kernel, the parameter and its type" do
      expect { echo(type, value, "C") }.to refuse(error, type)
    end
  end

  it "refuses a buffer for a number of the same size" do
    expect { echo("long", out, "q") }.to refuse(TypeError, "long")
  end

  it "refuses anything but memory for a pointer" do
    [7, 1.5, nil, "12345678", [1, 2, 3], OpenCL::Long1.new(7), context, pointer_to(zeros(8))].each do |value|
      expect { samples.store(queue, [1], value, 1) }.to raise_naming(TypeError, "store", "out", /int\*/)
    end
  end

  it "takes nil with a pointer's size as NULL" do
    answers = [[nil, 8], buffer_of(ints(0))].map do |pointer|
      samples.is_null(queue, [1], out, pointer)
      ints_in(out).first
    end
    expect(answers).to eq([1, 0])
  end

  describe "local memory" do
    let(:values) { buffer_of(ints(0..7)) }

    it "is reserved by nil and a size, in a call by name" do
      samples.reverse_groups(queue, [8], values, [nil, 16], local_work_size: [4])
      expect(ints_in(values)).to eq([3, 2, 1, 0, 7, 6, 5, 4])
    end

    it "is not a buffer, nor more than the device has" do
      kernel = samples.create_kernel("reverse_groups")
      expect { kernel.set_arg(1, values) }.to raise_naming(TypeError, "scratch")
      expect { kernel.enqueue_with_args(queue, [8], values, [nil, 2**40]).wait }
        .to raise_error(OpenCL::Error, /local/)
    end
  end

  it_recorded "takes only wrappers where the driver withholds the types", version: "1.1" do
    kernel = samples.create_kernel("saxpy")
    expect { kernel.set_arg(0, 2.0) }.to raise_naming(TypeError, "saxpy", "OpenCL::Float1")
    expect(Recorder.calls { kernel.set_arg(0, OpenCL::Float1.new(2)) })
      .to eq([["clSetKernelArg", address_of(kernel), 0, 4, "00000040"]])
  end
end
