# frozen_string_literal: true

RSpec.describe "launching" do
  let(:out) { buffer_of(zeros(40)) }
  let(:kernel) { samples.create_kernel("describe_range").put_arg(out) }

  def range
    dimensions, *axes = ints_in(out)
    %i[global local offset].zip(axes.each_slice(3).map { |sizes| sizes.first(dimensions) }).to_h
  end

  it "runs a kernel by name with plain arguments" do
    x, y = [[1, 2, 3], [10, 20, 30]].map { |values| buffer_of(values.pack("f*")) }
    expect(samples.saxpy(queue, [3], 2.0, x, y).command_type).to eq(OpenCL::COMMAND_NDRANGE_KERNEL)
    expect(bytes_in(y).unpack("f*")).to eq([12, 24, 36])
  end

  it "takes options after the arguments" do
    kernel.enqueue_with_args(queue, [6], out, local_work_size: [3], global_work_offset: [5])
    expect(range).to eq(global: [6], local: [3], offset: [5])
  end

  it "takes exactly the kernel's arguments" do
    [[out], [out, 1, 2], [out, 1, 2, {}]].each do |arguments|
      expect { samples.store(queue, [1], *arguments) }.to raise_cl(:INVALID_KERNEL_ARGS, "store")
    end
  end

  it "waits for its events" do
    gated do |gate|
      event = samples.store(queue, [1], out, 1, event_wait_list: [[gate]])
      expect(event.command_execution_status.to_i).to be_positive
    end
    expect(ints_in(out).first).to eq(1)
  end

  it "gives the sizes when the driver refuses them" do
    local = device.max_work_group_size * 2
    expect { queue.enqueue_ndrange_kernel(kernel, [local], local_work_size: [local]) }
      .to raise_error(OpenCL::Error, /INVALID_WORK_(GROUP|ITEM)_SIZE.*describe_range.*#{local}/)
  end

  in_both_forms do
    %i[enqueue_ndrange_kernel enqueue_NDrange_kernel enqueue_nd_range_kernel].each.with_index(1) do |name, rank|
      it "runs #{rank} dimensions by #{name}" do
        global, local, offset = [[4, 6, 2], [2, 3, 1], [7, 8, 9]].map { |sizes| sizes.first(rank) }
        via(queue).public_send(name, kernel, global, local_work_size: local, global_work_offset: offset)
        expect(range).to eq(global:, local:, offset:)
      end
    end

    it "runs a task as one work-item" do
      via(queue).enqueue_task(kernel)
      expect(range).to eq(global: [1], local: [1], offset: [0])
    end
  end
end
