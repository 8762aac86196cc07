# frozen_string_literal: true

RSpec.describe "a native kernel" do
  it "is refused by name where the device has none" do
    skip "#{platform.name} has native kernels" if supports?(:native_kernels)
    expect { queue.enqueue_native_kernel { nil } }.to raise_cl(:INVALID_OPERATION, "native kernels")
  end

  context "on a device that has them", needs: :native_kernels do
    in_both_forms do
      it "has run its block when the queue has finished" do
        runs = 0
        event = via(queue).enqueue_native_kernel { runs += 1 }
        queue.finish
        expect([runs, event.command_type]).to eq([1, OpenCL::COMMAND_NATIVE_KERNEL])
      end
    end

    it "gets its arguments packed one after another" do
      seen = nil
      arguments = [OpenCL::Int2.new(1, 2), OpenCL::Int1.new(3)]
      queue.enqueue_native_kernel(args: arguments) { |block| seen = block.read_array_of_int(3) }.wait
      expect(seen).to eq([1, 2, 3])
    end

    it "gets the memory of the buffers in its mem_list" do
      buffer = buffer_of(ints(1, 2))
      queue.enqueue_native_kernel(args: [OpenCL::Long1.new(9), buffer], mem_list: { buffer => 1 }) do |block|
        block.get_pointer(8).put_int(4, block.read_int64)
      end
      expect(ints_in(buffer)).to eq([1, 9])
    end

    it "refuses a mem_list that points outside its arguments" do
      buffer = buffer_of(ints(1))
      [[[], 0], [[OpenCL::Int1.new], 0], [[buffer], 1]].each do |args, index|
        expect { queue.enqueue_native_kernel(args:, mem_list: { buffer => index }) { nil } }.to raise_cl(:INVALID_VALUE)
      end
    end
  end
end
