# frozen_string_literal: true

require_relative "support/setup"

RSpec.describe "images and samplers", :compute, needs: :images do
  let(:pixels) { noise(5 * 3 * 4) }
  let(:image) { gpu.image(pixels, shape: [5, 3], format: :rgba8) }

  # The red of a row of two pixels, 0 and 255, at `x`.
  def sample(x, **settings)
    kernels = gpu.compile(<<~C)
      kernel void probe(read_only image2d_t image, sampler_t sampler, float x, global float *out) {
        *out = read_imagef(image, sampler, (float2)(x, 0.5f)).x;
      }
    C
    row = gpu.image([0, 0, 0, 0, 255, 0, 0, 0].pack("C*"), shape: [2, 1], format: :rgba8)
    kernels.probe(row, gpu.sampler(**settings), x, out = gpu.zeros(1), global: 1)
    out[0]
  end

  it "keeps its pixels, and reads as a binary String" do
    expect(image).to be_a(OpenCL::Image).and have_attributes(width: 5, height: 3)
    expect(gpu.read(image)).to eq(pixels).and have_attributes(encoding: Encoding::BINARY)
  end

  it "is blank without bytes" do
    dropping { 8.times { gpu.image(noise(1024), shape: [16, 16], format: :rgba8).release } }
    expect(gpu.read(gpu.image(shape: [16, 16], format: :rgba8))).to eq(zeros(1024))
  end

  it "is written by a kernel" do
    kernels = gpu.compile(<<~C)
      kernel void flip(read_only image2d_t from, write_only image2d_t to) {
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        write_imagef(to, (int2)(at.x, 2 - at.y), read_imagef(from, at));
      }
    C
    kernels.flip(image, flipped = gpu.image(shape: [5, 3], format: :rgba8), global: [5, 3])
    expect(gpu.read(flipped)).to eq(pixels.unpack("a20" * 3).reverse.join)
  end

  it "samples the nearest pixel and clamps to the edge by default" do
    expect([-3.0, 0.9, 1.1, 9.0].map { sample(_1) }).to eq([0, 0, 1, 1])
  end

  { [1.0, { filter: :linear }] => 0.5, [9.0, { address: :clamp }] => 0, [0.75, { normalized: true }] => 1,
    [1.25, { address: :repeat, normalized: true }] => 0,
    [1.25, { address: :mirrored_repeat, normalized: true }] => 1 }.each do |(x, settings), red|
    it("samples with #{settings}") { expect(sample(x, **settings)).to be_within(0.01).of(red) }
  end

  it_refuses(
    "too few bytes" => [-> { gpu.image(zeros(59), shape: [5, 3], format: :rgba8) }, ArgumentError, "59", "60"],
    "too many bytes" => [-> { gpu.image(zeros(64), shape: [5, 3], format: :rgba8) }, ArgumentError, "64", "60"],
    "an unknown format" => [-> { gpu.image(shape: [1, 1], format: :jpeg) }, ArgumentError, "jpeg", "rgba8"],
    "no shape" => [-> { gpu.image(pixels, format: :rgba8) }, ArgumentError, "shape"],
    "four dimensions" => [-> { gpu.image(shape: [1] * 4, format: :rgba8) }, ArgumentError],
    "a width of 0" => [-> { gpu.image(shape: [0, 1], format: :rgba8) }, ArgumentError, "[0, 1]"],
    "an unknown address mode" => [-> { gpu.sampler(address: :wrap) }, ArgumentError, "wrap", "repeat"],
    "an unknown filter" => [-> { gpu.sampler(filter: :cubic) }, ArgumentError, "cubic", "linear"],
    "an unknown keyword" => [-> { gpu.sampler(normalised: true) }, ArgumentError, "normalised"]
  )
end
