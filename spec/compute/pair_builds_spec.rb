# frozen_string_literal: true

require "open3"
require_relative "support/setup"

# A driver takes half a second for each kernel, and a compiler alone a few milliseconds. So the recording library, which
# runs nothing, collects the sources.
RSpec.describe "the kernels of every operator, for every pair of types", :compute, :thorough do
  types = %i[bool char uchar short ushort int uint long ulong half float double complex double_complex]
  operators = %i[+ - * / % ** & | ^ << >> < eq maximum atan2 hypot]
  calls = [
    *operators.map { |name| ->(x, y) { x.public_send(name, y) } }, ->(x, y) { x.clamp(y, nil) },
    ->(x, y) { gpu.where(y, x, y) }, ->(x, y) { x.dup.fill(y) }, ->(x, y) { x.search_sorted(y) }
  ]

  let(:gpu) { OpenCL::Compute.new(queue) }
  let(:compiler) { %w[clang-15 -x cl -cl-std=CL1.2 -target spir64 -fsyntax-only -w] }

  # The types that have no such operation refuse it by name.
  def attempt
    yield.compute
  rescue TypeError, RangeError, ZeroDivisionError
    nil
  end

  it_recorded "compile", extensions: %w[cl_khr_fp64], hang_limit: 900 do
    skip "clang-15 is not installed" unless system(compiler.first, "--version", out: File::NULL)
    Recorder.answer(OpenCL::DEVICE_DOUBLE_FP_CONFIG, [0x3f].pack("Q"))
    with_files do |folder|
      ENV["RECORDING_SOURCES"] = folder
      arrays = types.map { gpu.zeros(2, _1).compute }
      arrays.product(arrays, calls) { |x, y, call| attempt { instance_exec(x, y, &call) } }
      arrays.product([3, 0.5, 2i], operators.first(6)) do |x, number, name|
        attempt { number.public_send(name, x) } if number.respond_to?(name)
      end
      sources = Dir["#{folder}/*.cl"]
      expect(sources.size).to be > 2500
      expect(sources.each_slice(500).map { Open3.capture2e(*compiler, *_1).first[0, 2000] }).to all(eq(""))
    end
  end
end
