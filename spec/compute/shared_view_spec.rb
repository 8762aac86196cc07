# frozen_string_literal: true

require_relative "support/setup"

RSpec.describe "a view that no sub-buffer can start at, as a kernel's argument", :compute do
  source = <<~C
    kernel void weave(global int *even, global int *odd) {
      even[2 * get_global_id(0)] = 1;
      odd[2 * get_global_id(0)] = 2;
    }
    kernel void add(global int *values, int amount) { values[get_global_id(0)] += amount; }
    kernel void pick(constant int *from, global const int *same, global int *to) { *to = *from + *same; }
    kernel void twice(global int4 *quads) { quads[get_global_id(0)] *= 2; }
    typedef struct { int base; short step; } Ramp;
    kernel __attribute__((reqd_work_group_size(2, 1, 1)))
    void ramp(global int (*rows)[2], local int4 *scratch, Ramp ramp, global int *absent) {
      scratch[get_local_id(0)] = ramp.base + ramp.step * (int)get_local_id(0) + (absent != 0);
      barrier(CLK_LOCAL_MEM_FENCE);
      rows[0][get_local_id(0)] = scratch[1 - get_local_id(0)].x;
    }
    kernel void swap(global int *pair) {
      local int both[2];
      both[get_local_id(0)] = pair[get_local_id(0)];
      barrier(CLK_LOCAL_MEM_FENCE);
      pair[get_local_id(0)] = both[1 - get_local_id(0)];
    }
  C

  let(:kernels) { gpu.compile(source) }
  let(:x) { gpu.arange(9) }

  # A binary has no source to build an offset kernel from, so its kernels get copies.
  let(:binary) { context.create_program_with_binary(device, kernels.program.binaries.dig(-1, 1)).first.build }

  def int(number) = OpenCL::Int1.new(number)

  it "shares memory with its array, and with a view that overlaps it" do
    kernels.weave(x, x[1..], global: 4)
    expect(x.to_a).to eq([1, 2, 1, 2, 1, 2, 1, 2, 8])
    kernels.weave(x[2..], x[1..], global: 3)
    expect(x.to_a).to eq([1, 2, 1, 2, 1, 2, 1, 2, 8])
  end

  it "shares it through a Kernel object, a recording and a linked program" do
    linked = context.link_program(context.create_program_with_source(source).compile)
    queue.enqueue_ndrange_kernel(linked.create_kernel("weave").put_args(x, x[1..]), [1])
    queue.record { kernels.weave(x[2..], x[3..], global: 1) }.enqueue
    expect(x.to_a).to eq([1, 2, 1, 2, 4, 5, 6, 7, 8])
  end

  it "goes with every other kind of argument, and keeps the kernel's required size" do
    skip_on(/rusticl/, "refuses a struct by value")
    kernels.ramp(x[1..2], gpu.local(:int4, 2), [100, 5, 0].pack("ls2"), [nil, 8], global: 2, local: 2)
    kernels.pick(x[3..], x[4..], x[8..], global: 1)
    expect(x.to_a).to eq([0, 105, 100, 3, 4, 5, 6, 7, 7])
    expect { kernels.ramp(x[1..], gpu.local(:int4, 2), zeros(8), [nil, 8], global: 1, local: 1) }
      .to raise_cl(:INVALID_WORK_GROUP_SIZE, "kernel ramp", "[2, 1, 1]")
  end

  it "suits a kernel with local variables of its own" do
    kernels.swap(x[1..2], global: 2, local: 2)
    expect(x[0..3].to_a).to eq([0, 2, 1, 3])
  end

  it "is aligned for a vector type that the kernel declares, or casts to" do
    kernels.twice(x[1..4], global: 1)
    gpu.compile("kernel void k(global int *x) { *(global int4 *)x *= 10; }").k(x[5..], global: 1)
    expect(x.to_a).to eq([0, 2, 4, 6, 8, 50, 60, 70, 80])
  end

  it "runs the code that was built, though a header has changed since" do
    with_files("k.cl" => "#include \"n.h\"\nkernel void k(global int *x) { *x = N; }",
               "n.h" => "#define N 41") do |root|
      loaded = gpu.load("#{root}/k.cl")
      File.write("#{root}/n.h", "#define N 42")
      File.utime(0, 0, "#{root}/n.h") # A file's time proves nothing: a copy can keep an old one.
      loaded.k(x[1..], global: 1)
    end
    expect(x[1]).to eq(41)
  end

  it "is profiled under the kernel's own name" do
    profiled = OpenCL::Compute.new(new_queue(properties: OpenCL::QUEUE_PROFILING_ENABLE))
    view = profiled.zeros(9, :int)[1..]
    report = profiled.profile { %i[twice swap].each { kernels.program.send(_1, profiled.queue, [1], view) } }
    expect(report.rows.map { _1[:name] }).to contain_exactly("twice", "swap")
  end

  describe "where only a copy can serve" do
    it "is copied beside a part of the array that it does not overlap" do
      binary.weave(queue, [1], x[..1], x[3..4])
      binary.weave(queue, [1], x[7..], x[7..])
      expect(x.to_a).to eq([1, 1, 2, 2, 4, 5, 6, 2, 8])
    end

    it "raises for an overlap, and changes nothing" do
      [x, x[..3], x[2..], x.buffer].each do |other|
        expect { binary.weave(queue, [1], other, x[1..]) }.to raise_cl(:MEM_COPY_OVERLAP, "weave", "overlaps")
      end
      expect(x.to_a).to eq([*0..8])
    end
  end

  { "shared" => -> { kernels.program }, "copied" => -> { binary } }.each do |way, program|
    it "loses no launch of another thread when it is #{way}" do
      skip_on(/Oclgrind/, "cannot run commands for two threads at once")
      adder = instance_exec(&program)
      sums = gpu.zeros(4, :int)
      [sums, sums[1..], sums[2..]].map do |view|
        Thread.new do
          300.times do
            adder.add(queue, [2], view, int(1))
            Thread.pass
          end
        end
      end.each(&:join)
      expect(sums.to_a).to eq([300, 600, 600, 300])
    end

    it "is written even if a Timeout ends the launch's wait for the backlog, when it is #{way}" do
      skip_on(/Oclgrind/, "cannot be interrupted")
      adder = instance_exec(&program)
      launched = 0
      sums = gpu.zeros(2, :int).tap { adder.add(queue, [1], _1[1..], int(0)) }
      gated do |gate|
        queue.enqueue_marker(gate)
        launch = lambda do
          adder.add(queue, [1], sums[1..], int(1))
          launched += 1
        end
        expect { Timeout.timeout(0.05) { loop(&launch) } }.to raise_error(Timeout::Error)
      end
      expect(sums[1]).to be_between(launched, launched + 1)
    end
  end
end
