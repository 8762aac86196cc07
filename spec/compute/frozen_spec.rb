# frozen_string_literal: true

require_relative "support/setup"

RSpec.describe "a frozen array in the classic API", :compute do
  let(:x) { gpu.array([1, 2, 3, 4]).freeze }
  let(:out) { gpu.zeros(4, :int) }
  let(:kernels) { gpu.compile("kernel void copy(global const int *from, global int *to) { to[0] = from[0] + 8; }") }
  let(:commands) { gpu.queue }

  {
    "a write" => ->(array) { commands.enqueue_write_buffer(array, ints(9)) },
    "a fill" => ->(array) { commands.enqueue_fill_buffer(array, ints(9)) },
    "a copy" => ->(array) { commands.enqueue_copy_buffer(out, array) },
    "a write of a rectangle" => ->(array) { commands.enqueue_write_buffer_rect(array, ints(9), [4]) },
    "a copy of one" => ->(array) { commands.enqueue_copy_buffer_rect(out, array, [4]) },
    "a mapping to write" => ->(array) { commands.enqueue_map_buffer(array, OpenCL::MAP_WRITE) },
    "a pointer that is not const" => ->(array) { kernels.copy(out, array, global: 1) }
  }.each do |name, write|
    it "refuses #{name}, also through a view" do
      [x, x[1..], x.reverse].each { |array| expect { instance_exec(array, &write) }.to raise_error(FrozenError) }
      expect(x.to_a).to eq([1, 2, 3, 4])
    end
  end

  it "is read by transfers, copies, mappings and const pointers" do
    commands.enqueue_read_buffer(x, bytes = zeros(16), blocking: true)
    _, mapped = commands.enqueue_map_buffer(x, OpenCL::MAP_READ, blocking: true)
    expect([bytes, mapped.read_bytes(16)]).to all(eq(ints(1, 2, 3, 4)))
    commands.enqueue_unmap_mem_object(x, mapped)
    commands.enqueue_copy_buffer(x, out)
    kernels.copy(x, out, global: 1)
    expect(out.to_a).to eq([9, 2, 3, 4])
  end

  describe "that was not frozen when it was given" do
    let(:x) { gpu.array([1, 2, 3, 4]) }
    let(:kernel) { kernels.program.create_kernel("copy") }

    # A recording takes no upload.
    before { [x, out, kernel] }

    {
      "a recorded fill" => -> { commands.record { commands.enqueue_fill_buffer(x, ints(9)) } },
      "a recorded copy to a view" => -> { commands.record { commands.enqueue_copy_buffer(out[2..], x[1..][1..]) } },
      "a recorded launch" => -> { commands.record { kernels.copy(out, x.reverse, global: 1) } },
      "a recorded Kernel" => -> { commands.record { commands.enqueue_task(kernel.put_args(out, x)) } }
    }.each do |name, record|
      it "refuses a replay of #{name}" do
        recording = instance_exec(&record).tap(&:enqueue)
        x[true] = [5, 6, 7, 8]
        x.freeze
        expect { recording.enqueue }.to raise_naming(FrozenError, "frozen since")
        expect(x.to_a).to eq([5, 6, 7, 8])
      end
    end

    it "refuses a launch of a Kernel that has kept it" do
      kernel.put_args(out, x)
      x.freeze
      expect { commands.enqueue_task(kernel) }.to raise_naming(FrozenError, "copy")
      expect(x.to_a).to eq([1, 2, 3, 4])
    end

    it "is still read, and a frozen view stops no replay that writes its array" do
      recording = commands.record { kernels.copy(x, out, global: 1) }
      x.freeze
      view = out[true].freeze
      recording.enqueue
      expect(view[0]).to eq(9)
    end
  end

  describe "and a kernel that casts const away" do
    let(:kernels) { gpu.compile(<<~C, options: "-w -DWRITABLE=global") }
      typedef global int *ints;
      void set(global int *place) { *place = 5; }
      kernel void cast(global const int *a) { ((global int *)a)[get_global_id(0)] = 5; }
      kernel void named(global const int *b) { ((ints)&b[get_global_id(0)])[0] = 5; }
      kernel void passed(global const int *c) { set((WRITABLE int *)(c + get_global_id(0))); }
    C

    %i[cast named passed].each do |name|
      it "keeps its values, and another array gets the write of the kernel #{name}" do
        strided, unaligned = Array.new(2) { x.dup }
        earlier = (whole = x.dup) * 10
        [x, whole, strided[(0..) % 2], unaligned[1..2]].each { kernels[name].call(_1, global: 2) }
        expect([x, earlier, whole, strided, unaligned].map(&:to_a))
          .to eq([[1, 2, 3, 4], [10, 20, 30, 40], [5, 5, 3, 4], [5, 2, 5, 4], [1, 5, 5, 4]])
      end
    end
  end

  it "gives a copy as its buffer" do
    commands.enqueue_write_buffer(buffer = x.buffer, ints(9), size: 4)
    expect([ints_in(buffer), x.to_a]).to eq([[9, 2, 3, 4], [1, 2, 3, 4]])
  end
end
