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

  it "gives a copy as its buffer" do
    commands.enqueue_write_buffer(buffer = x.buffer, ints(9), size: 4)
    expect([ints_in(buffer), x.to_a]).to eq([[9, 2, 3, 4], [1, 2, 3, 4]])
  end
end
