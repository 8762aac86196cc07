# frozen_string_literal: true

require_relative "support/setup"

RSpec.describe "a kernel's parameters", :compute do
  source = <<~C
    typedef float Pair[2];
    kernel void rows(global const float (*const rows)[2], global float *out) { *out = rows[1][1]; }
    kernel void pairs(global Pair *rows, global float *out) { *out = rows[1][1]; }
    kernel void points(global const float3 *points, global float *out) { *out = points[1].x; }
    kernel void bytes(global const char *bytes, global float *out) { *out = *(global const float *)bytes; }
    kernel void count(uint count, global float *out) { *out = count; }
    kernel void step(global float *out) { *out = 1; }
    kernel void normalize(global float *out) { *out = 2; }
  C

  let(:kernels) { gpu.compile(source) }
  let(:out) { gpu.zeros(1) }

  def result(name, *arguments)
    kernels[name].call(*arguments, out, global: 1)
    out[0]
  end

  it "take rows of their own type, rows of four for a float3, and a buffer for bytes" do
    matrix = gpu.arange(8, :float).reshape(2, 4)
    expect(%i[rows pairs points].map { result(_1, matrix) }).to eq([3, 3, 4])
    expect(result(:bytes, gpu.array([1.5]).buffer)).to eq(1.5)
  end

  it_refuses(
    "other numbers for a pointer to rows" => [-> { result(:rows, gpu.arange(4)) }, TypeError, "float[2]* rows", ":int"],
    "other numbers for a typedef of rows" => [-> { result(:pairs, gpu.arange(4)) }, TypeError, ":float", ":int"],
    "rows of three for a float3" => [-> { result(:points, gpu.zeros([4, 3])) }, TypeError, "rows of 3", "vload3"],
    "floats for bytes" => [-> { result(:bytes, gpu.zeros(1)) }, TypeError, "buffer"],
    "a fraction for an integer" => [-> { result(:count, 1.5) }, RangeError, "1.5 is not a whole number"],
    "nil for a pointer" => [-> { result(:rows, nil) }, TypeError, "[nil, 8]"]
  )

  it "belong to the name in the source, even that of a built-in function" do
    expect(%i[step normalize].map { result(_1) }).to eq([1, 2])
    expect(kernels.program.create_kernel("step").name).to eq("step")
  end

  it "take a Sampler through a typedef, where the driver can", needs: :images do
    reader = gpu.compile(<<~C)
      typedef sampler_t How;
      kernel void k(read_only image2d_t image, How how, global float *out) {
        *out = read_imagef(image, how, (float2)(5, 0)).x;
      }
    C
    image = gpu.image([255, 0, 0, 0].pack("C*"), shape: [1, 1])
    expect { reader.k(image, zeros(8), out, global: 1) }.to raise_naming(TypeError, "Sampler")
    if platform.name.match?(/Portable|Oclgrind/)
      expect { reader.k(image, gpu.sampler, out, global: 1) }.to raise_naming(TypeError, "typedef", "sampler_t")
    else
      reader.k(image, gpu.sampler, out, global: 1)
      expect(out[0]).to eq(1)
    end
  end
end
