# frozen_string_literal: true

require_relative "command_line"

RSpec.describe "opencl-rust build" do
  include_context "with the command"

  def build_file(name, source, *options)
    file(name, source)
    opencl_rust("build", name, *options)
  end

  it "prints each kernel's signature" do
    result = build_file("two.cl", <<~C)
      kernel void saxpy(float a, global const float *restrict x, global float *y) { y[0] += a * x[0]; }
      kernel void tile(local int4 *scratch, uint count) { scratch[0] = count; }
    C
    expect(result).to exit_with(0).and have_attributes(
      lines: contain_exactly("kernel void saxpy(float a, global const float *restrict x, global float *y)",
                             "kernel void tile(local int4 *scratch, uint count)")
    )
  end

  it "prints a pointer to rows" do
    expect(build_file("rows.cl", "kernel void k(global const float (*const rows)[2][3]) {}").lines)
      .to eq ["kernel void k(global const float (*rows)[2][3])"]
  end

  it "prints an image's access", needs: :images do
    signature = "kernel void copy(read_only image2d_t from, write_only image2d_t to, sampler_t how)"
    expect(build_file("image.cl", "#{signature} {}").lines).to eq [signature]
  end

  it "names the file and the line of an error" do
    expect(build_file("bad.cl", "kernel void k(global int *x) {\n\n  x[0] = missing;\n}\n"))
      .to exit_with(1).and complain_of("bad.cl:3:", "missing")
  end

  it "prints the warnings of a file that compiles" do
    skip_on(/rusticl/, "keeps no log of a build that succeeds")
    expect(build_file("warns.cl", "\n#warning mind this\nkernel void k() {}\n"))
      .to exit_with(0).and complain_of("warns.cl:2:", "mind this").and print_out("kernel void k()")
  end

  it "passes options on" do
    expect(build_file("typed.cl", "kernel void k(T x) {}", "--options", "-D T=short").lines)
      .to eq ["kernel void k(short x)"]
  end

  it "finds includes beside the file, whatever its folder is called" do
    file("mes données/types.h", "#define T long\n")
    expect(build_file("mes données/é.cl", "// café\n#include \"types.h\"\nkernel void k(T x) {}").lines)
      .to eq ["kernel void k(long x)"]
  end

  it "reads a file as Windows editors save it" do
    expect(build_file("dos.cl", "\uFEFFkernel void k(int x)\r\n{\r\n}\r\n").lines).to eq ["kernel void k(int x)"]
  end

  it "says when there is no kernel" do
    expect(build_file("none.cl", "int f(void) { return 1; }")).to exit_with(0).and complain_of("has no kernel")
  end

  it "names a file that is not there" do
    expect(opencl_rust("build", "absent.cl")).to exit_with(1).and complain_of("No such file", "absent.cl")
  end
end
