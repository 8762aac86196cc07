# frozen_string_literal: true

RSpec.describe "shared virtual memory" do
  let(:memory) { context.svm_alloc(32).tap { queue.enqueue_svm_memcpy(_1, ints(0..7), blocking: true) } }

  def ints_at(pointer) = zeros(pointer.size).tap { queue.enqueue_svm_memcpy(_1, pointer, blocking: true) }.unpack("l*")

  it "is refused by name where the device has none" do
    skip "#{platform.name} has SVM" if supports?(:svm)
    expect { context.svm_alloc(32) }.to raise_cl(:INVALID_OPERATION, /SVM/)
  end

  context "on a device that has it", needs: :svm do
    it "is a sized pointer, and so are its parts" do
      expect(memory).to be_a(FFI::Pointer).and have_attributes(size: 32, inspect: start_with("#<OpenCL::SVMPointer"))
      expect([memory + 24, memory.slice(8, 8)]).to all(be_a(OpenCL::SVMPointer))
      expect([ints_at(memory + 24), ints_at(memory.slice(8, 8))]).to eq([[6, 7], [2, 3]])
      expect { memory.slice(8, 32) }.to raise_error(IndexError)
    end

    {
      "a call by name" => ->(_, pointer) { samples.add(queue, [2], pointer, 10) },
      "set_arg" => ->(kernel, pointer) { kernel.set_arg(0, pointer) },
      "set_args" => ->(kernel, pointer) { kernel.set_args(pointer, 10) },
      "Arg#set" => ->(kernel, pointer) { kernel.args[0].set(pointer) }
    }.each do |way, pass|
      it "is a kernel's argument through #{way}" do
        kernel = samples.create_kernel("add").tap { _1.set_arg(1, 10) }
        instance_exec(kernel, memory + 8, &pass)
        queue.enqueue_ndrange_kernel(kernel, [2]) unless way == "a call by name"
        expect(ints_at(memory)).to eq([0, 1, 12, 13, *4..7])
      end
    end

    it "is reached by a kernel through another pointer, once declared" do
      kernel = build("kernel void follow(ulong address) { *(global int *)address = 9; }").create_kernel("follow")
      expect(kernel.set_svm_ptrs([memory])).to be(kernel)
      kernel.enqueue_with_args(queue, [1], memory.address)
      expect(ints_at(memory).first).to eq(9)
    end

    it "backs a buffer" do
      buffer = context.create_buffer(32, flags: OpenCL::MEM_USE_HOST_PTR, host_ptr: memory)
      expect(ints_in(buffer)).to eq([*0..7])
    end

    it "is used with no mapping when it is fine-grained", needs: :fine_grain_svm do
      fine = context.svm_alloc(4, flags: [OpenCL::MEM_READ_WRITE, OpenCL::MEM_SVM_FINE_GRAIN_BUFFER])
      fine.write_int(1)
      samples.add(queue, [1], fine, 2).wait
      expect(fine.read_int).to eq(3)
    end

    it "is freed through its pointer" do
      expect(memory.free).to be_nil
      expect(memory.size).to eq(0)
      expect { queue.enqueue_svm_memcpy(zeros(32), memory) }.to raise_error(OpenCL::Error, /freed/)
    end

    in_both_forms do
      it "is allocated with an alignment, and freed" do
        aligned = via(context).svm_alloc(64, alignment: 128, flags: OpenCL::MEM_READ_WRITE)
        expect(aligned.address % 128).to eq(0)
        expect(via(context).svm_free(aligned)).to be_nil
      end

      it "is a kernel's argument through set_arg_svm_pointer" do
        kernel = samples.create_kernel("store").tap { _1.set_arg(1, 5) }
        via(kernel).set_arg_svm_pointer(0, memory)
        queue.enqueue_ndrange_kernel(kernel, [8])
        expect(ints_at(memory)).to eq([5] * 8)
      end

      {
        "the smaller size" => [], "a size option" => [{ size: 8 }], "a positional size" => [8, {}]
      }.each do |size, rest|
        it "is copied with #{size}" do
          via(queue).enqueue_svm_memcpy(memory, ints([9] * (rest.empty? ? 2 : 4)), *rest)
          expect(ints_at(memory)).to eq([9, 9, *2..7])
        end
      end

      %i[enqueue_svm_memfill enqueue_svm_mem_fill].product([[], [{ size: 8 }], [8]]) do |name, rest|
        it "is filled by #{name} with #{rest}" do
          via(queue).public_send(name, memory, OpenCL::Int1.new(9), *rest)
          expect(ints_at(memory)).to eq(rest.empty? ? [9] * 8 : [9, 9, *2..7])
        end
      end

      [[], [32]].each do |size|
        it "is mapped#{" with a positional size" if size.any?}, and unmapped" do
          event = via(queue).enqueue_svm_map(memory, *size, [OpenCL::MAP_READ, OpenCL::MAP_WRITE], blocking: true)
          expect([event, memory.get_int(28)]).to match([be_a(OpenCL::Event), 7])
          memory.write_int(9)
          via(queue).enqueue_svm_unmap(memory)
          expect(ints_at(memory)).to eq([9, *1..7])
        end
      end

      it "is migrated with its contents", needs: [:svm, 2.1] do
        via(queue).enqueue_svm_migrate_mem([memory], sizes: [32]).wait
        expect(ints_at(memory)).to eq([*0..7])
      end

      it "is freed by a command" do
        via(queue).enqueue_svm_free([memory]).wait
        expect { queue.enqueue_svm_memcpy(zeros(32), memory) }.to raise_error(OpenCL::Error, /freed/)
      end
    end

    it "is handed to a block in place of being freed" do
      seen = Queue.new
      queue.enqueue_svm_free(memory, user_data: pointer_to("mine")) do |owner, count, pointers, data|
        seen << [owner, count, pointers.read_pointer.address, data.read_bytes(4)]
      end
      churn
      queue.finish
      expect(seen.pop).to eq([queue, 1, memory.address, "mine"])
    end
  end

  it_recorded "is migrated with every option" do
    gate = context.create_user_event
    options = { sizes: [16], flags: OpenCL::MIGRATE_MEM_OBJECT_HOST, event_wait_list: gate }
    expect(Recorder.calls(/Migrate/) { queue.enqueue_svm_migrate_mem(memory, options) })
      .to eq([["clEnqueueSVMMigrateMem", address_of(queue), 1, [memory.address], [16], 1, 1, [address_of(gate)]]])
  end

  it_recorded "is opened to the whole system by a boolean or a number" do
    kernel = samples.create_kernel("saxpy")
    calls = Recorder.calls { [true, 1, false, 0].each { |flag| kernel.set_svm_fine_grain_system(flag) } }
    expect(calls).to eq(%w[01 01 00 00].map { ["clSetKernelExecInfo", address_of(kernel), 0x11B7, 4, "#{_1}000000"] })
  end
end
