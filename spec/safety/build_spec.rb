# frozen_string_literal: true

require "support/sleep_scheduler"

RSpec.describe "a build" do
  # A source that no cache has seen, and that keeps a compiler busy and deep in its stack.
  def deep_source(terms = 2000) = "kernel void k(global int *x) { *x = #{"x[0] + " * terms}#{rand(1 << 20)}; }"

  it_alone "has the stack that it needs inside a Fiber" do
    program = Enumerator.new { |results| results << build(deep_source) }.next
    expect([program.kernel_names, build(deep_source(1)).kernel_names]).to all(eq(["k"]))
  end

  it_alone "lets other fibers run under a scheduler" do
    order = []
    Thread.new do
      Fiber.set_scheduler(SleepScheduler.new)
      Fiber.schedule { order << build(deep_source).class }
      Fiber.schedule { order << :other }
    end.join
    expect(order).to eq([:other, OpenCL::Program])
  end

  it_alone "is left to finish when its wait is interrupted, and can be asked for again" do
    program = context.create_program_with_source(deep_source)
    waiter = Thread.new { program.build }
    Thread.pass until program.build_status.dig(0, 1) == OpenCL::BUILD_IN_PROGRESS || !waiter.alive?
    expect(waiter.kill.value).to be_nil
    expect(program.build.kernel_names).to eq(["k"])
  end

  it "does not keep the process from ending" do
    child = in_child(<<~RUBY)
      program = context.create_program_with_source(#{deep_source.dump})
      Thread.new { program.build }
      sleep 0.05
      exit 3
    RUBY
    expect(child.status.exitstatus).to eq(3)
  end

  ["-I ", "-D", "-w -I\t"].each do |options|
    it_alone "refuses the options #{options.inspect}, which lack a value" do
      program = context.create_program_with_source("kernel void k(int a) {}")
      expect { program.build(options:) }.to raise_cl(:INVALID_BUILD_OPTIONS, "has no value")
      expect { program.compile(options:) }.to raise_cl(:INVALID_COMPILER_OPTIONS, "has no value")
      expect { context.link_program(program, options:) }.to raise_cl(:INVALID_LINKER_OPTIONS, "has no value")
    end
  end
end
