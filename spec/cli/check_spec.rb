# frozen_string_literal: true

require_relative "command_line"

RSpec.describe "opencl-rust check" do
  include_context "with the command"

  # The script's own lines begin at line 3.
  def check(code, *arguments)
    file("script.rb", "require 'opencl_rust'\ngpu = OpenCL.compute\n#{code}")
    opencl_rust("check", "script.rb", *arguments).tap do |result|
      skip "Oclgrind is not installed" if result.err.include?("check needs Oclgrind")
    end
  end

  def findings(result) = result.err.split("\n\n").map(&:strip)[0...-1]

  it "reports an overrun once, with the kernel, its line and the line that launched it" do
    result = check(<<~RUBY)
      kernels = gpu.compile(<<~C)
        kernel void fine(global float *x) {
          x[get_global_id(0)] = 1;
        }
        kernel void wide(global float *x) {
          x[get_global_id(0)] = 1;
        }
      C
      x = gpu.zeros(4)
      kernels.fine(x, global: 4)
      2.times { kernels.wide(x, global: 3000) }
      kernels.fine(x, global: 5)
    RUBY
    expect(result).to exit_with(1).and have_attributes(err: end_with("2 findings.\n"))
    wide, fine = findings(result)
    expect(wide).to start_with("Overrun in kernel wide: work-item (")
      .and end_with("\n  at script.rb:8\n    x[get_global_id(0)] = 1;\n  launched at script.rb:13")
    expect(fine).to include("work-item (4, 0, 0) writes 4 bytes", "byte 16", "script.rb:5\n")
  end

  it "catches a step from a view or a sub-buffer into its neighbour, and keeps what is written inside" do
    result = check(<<~RUBY)
      kernels = gpu.compile(%w[first middle before part].map { |name|
        "kernel void \#{name}(global int *x, int at) { x[0] = 7; x[at] = 9; }" }.join("\\n"))
      rows = gpu.zeros([3, 32], :int)
      kernels.first(rows[0], 32, global: 1)
      kernels.middle(rows[1, 1..4], 4, global: 1)
      kernels.before(rows[2], -1, global: 1)
      kernels.part(rows[1].buffer, 32, global: 1)
      p rows.flatten.to_a.each_with_index.reject { _1.first.zero? }
    RUBY
    expect(findings(result).map { _1.match(/kernel (\w+).* byte (\S+)/).captures })
      .to eq([%w[first 128], %w[middle 16], %w[before -4], %w[part 128]])
    expect(result.lines).to eq(["[[7, 0], [7, 32], [7, 33], [7, 64]]"])
  end

  it "reports a race once, in a file as Windows editors save it, and names a header" do
    file("café/add.h", "\n\n\n\nvoid add(global int *x) { *x += 1 + get_global_id(0); }\n")
    file("café/k.cl", "\uFEFF#include \"add.h\"\r\nkernel void total(global int *x) {\r\n  add(x); x[9] = 0;\r\n}\r\n")
    result = check("gpu.load('café/k.cl').total(gpu.zeros(1, :int), global: 64)")
    expect(findings(result)).to contain_exactly(
      start_with("Race in kernel total").and(include("at café/add.h:5\n", "launched at script.rb:3")),
      start_with("Overrun in kernel total").and(include("at café/k.cl:3\n    add(x); x[9] = 0;\n"))
    )
  end

  it "follows the classic API, and recordings" do
    file("peek.cl", "kernel void peek(global int *x) {\n  x[0] = x[2];\n}\n")
    result = check(<<~RUBY)
      kernel = gpu.context.create_program_with_source(File.read("peek.cl")).build.create_kernel("peek")
      kernel.set_arg(0, gpu.context.create_buffer(8))
      steps = gpu.queue.record { gpu.queue.enqueue_ndrange_kernel(kernel, [1]) }
      steps.enqueue.wait
    RUBY
    expect(findings(result)).to match([include("reads 4 bytes", "at peek.cl:2\n", "launched at script.rb:5")])
  end

  it "passes a sound program, with its arguments and its output" do
    expect(check("p ARGV, (gpu.arange(4) * 2).sum", "--size", "two words"))
      .to exit_with(0)
      .and have_attributes(lines: ['["--size", "two words"]', "12"], err: "\nNo overrun and no race was found.\n")
  end

  it "fails when the program does" do
    expect(check("exit 3")).to exit_with(1).and complain_of("ended with status 3")
  end

  it "names a script that is not there" do
    expect(opencl_rust("check", "absent.rb")).to exit_with(1).and complain_of("No such file", "absent.rb")
  end

  it "says how to install Oclgrind" do
    file("script.rb", "")
    expect(opencl_rust("check", "script.rb", env: { "PATH" => folder }))
      .to exit_with(1).and complain_of("apt install oclgrind")
  end
end
