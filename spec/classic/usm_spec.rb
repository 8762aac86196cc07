# frozen_string_literal: true

RSpec.describe "Intel's unified shared memory" do
  let(:memory) { context.shared_mem_alloc_intel(device, 32).tap { _1.write_array_of_int([*0..7]) } }

  it "is refused by name where the device has none" do
    skip "#{platform.name} has USM" if supports?(:usm)
    expect { context.host_mem_alloc_intel(32) }.to raise_cl(:INVALID_OPERATION, "cl_intel_unified_shared_memory")
  end

  context "on a device that has it", needs: :usm do
    { host: "HOST_INTEL", device: "DEVICE_INTEL", shared: "SHARED_INTEL" }.each do |place, type|
      it "is allocated as #{place} memory, filled, copied and freed" do
        pointer = context.public_send("#{place}_mem_alloc_intel", *(device unless place == :host), 16, alignment: 64)
        expect([pointer.size, pointer.alloc_size_intel, pointer.alloc_type_intel.name]).to eq([16, 16, type])
        queue.enqueue_mem_fill_intel(pointer, OpenCL::Int1.new(7))
        queue.enqueue_memcpy_intel(host = zeros(16), pointer, blocking: true)
        expect(host).to eq(ints([7] * 4))
        pointer.free
      end
    end

    it "has parts that know their allocation" do
      [memory + 8, memory.slice(8, 4)].each do |part|
        expect(part).to be_a(OpenCL::USMPointer).and have_attributes(read_int: 2, alloc_device_intel: device)
        expect(part.alloc_base_ptr_intel.address).to eq(memory.address)
      end
    end

    it "is a kernel's argument, by name and through each setter" do
      samples.add(queue, [8], memory, 10)
      kernel = samples.create_kernel("add").tap { _1.set_arg(1, 10) }
      [-> { kernel.set_arg_mem_pointer_intel(0, memory + 4) }, -> { kernel.args[0].set(memory + 8) }].each do |set|
        set.call
        queue.enqueue_ndrange_kernel(kernel, [1]).wait
      end
      expect(memory.read_array_of_int(4)).to eq([10, 21, 22, 13])
    end

    it "is migrated with its contents" do
      queue.enqueue_migrate_mem_intel(memory, flags: OpenCL::MIGRATE_MEM_OBJECT_HOST).wait
      expect(memory.read_array_of_int(8)).to eq([*0..7])
    end
  end

  describe "as the driver sees it" do
    extensions = %w[cl_intel_unified_shared_memory]
    let(:kernel) { samples.create_kernel("saxpy") }

    it_recorded("is allocated with properties and an alignment, and freed", extensions:) do
      own, home = [context, device].map { address_of(_1) }
      options = { properties: [0x4195, 1], alignment: 64 }
      pointers = nil
      made = Recorder.calls do
        pointers = [context.host_mem_alloc_intel(8, options), context.device_mem_alloc_intel(device, 8),
                    context.shared_mem_alloc_intel(device, 8)]
      end
      expect(made).to eq([["clHostMemAllocINTEL", own, [0x4195, 1, 0], 8, 64],
                          *%w[Device Shared].map { |place| ["cl#{place}MemAllocINTEL", own, home, nil, 8, 0] }])
      live = Recorder.live
      expect(context.mem_free_intel(pointers.pop)).to be(context)
      pointers.each(&:free)
      expect(eventually { Recorder.live == live - 3 }).to be(true)
    end

    it_recorded("answers queries through a context or a part of the pointer", extensions:) do
      {
        type: [ints(0x4199), eq(0x4199)], flags: [[1].pack("Q"), eq(1)], size: [[32].pack("Q"), eq(32)],
        base_ptr: [[memory.address].pack("Q"), have_attributes(address: memory.address)],
        device: [[address_of(device)].pack("Q"), eq(device)]
      }.each do |query, (bytes, answer)|
        Recorder.answer(OpenCL.const_get("MEM_ALLOC_#{query.upcase}_INTEL"), bytes)
        parts = [memory + 8, memory.slice(8, 4)].map { |part| part.public_send("alloc_#{query}_intel") }
        expect([context.public_send("mem_alloc_#{query}_intel", memory), *parts]).to all(answer)
      end
      expect(memory.inspect).to eq("#<OpenCL::USMPointer: 0x#{memory.address.to_s(16)} (32)>")
    end

    in_both_forms do
      it_recorded("is filled, copied, migrated and advised", extensions:) do
        head = [address_of(queue), memory.address]
        calls = Recorder.calls do
          via(queue).enqueue_mem_fill_intel(memory, ints(1), size: 8)
          via(queue).enqueue_memcpy_intel(memory.slice(0, 4), memory + 16)
          via(queue).enqueue_migrate_mem_intel(memory, flags: 1)
          expect(via(queue).enqueue_mem_advise_intel(memory, 0x4208, size: 16)).to be_a(OpenCL::Event)
        end
        expect(calls).to match([["clEnqueueMemFillINTEL", *head, be_positive, 4, 8, 0, nil],
                                ["clEnqueueMemcpyINTEL", head[0], 0, head[1], head[1] + 16, 4, 0, nil],
                                ["clEnqueueMigrateMemINTEL", *head, 32, 1, 0, nil],
                                ["clEnqueueMemAdviseINTEL", *head, 16, 0x4208, 0, nil]])
      end
    end

    it_recorded("is set as an argument, and declared to a kernel", extensions:) do
      handle = address_of(kernel)
      address = memory.address
      calls = Recorder.calls do
        kernel.set_arg_mem_pointer_intel(1, memory).set_usm_ptrs_intel(memory).set_indirect_host_access_intel(true)
              .set_indirect_device_access_intel(0).set_shared_device_access_intel(1).args[2].set(memory)
      end
      expect(calls).to eq([["clSetKernelArgMemPointerINTEL", handle, 1, address],
                           ["clSetKernelExecInfo", handle, 0x4203, 8, [address].pack("Q").unpack1("H*")],
                           *{ 0x4200 => "01", 0x4201 => "00", 0x4202 => "01" }
                             .map { |query, flag| ["clSetKernelExecInfo", handle, query, 4, "#{flag}000000"] },
                           ["clSetKernelArgMemPointerINTEL", handle, 2, address]])
    end

    it_recorded("holds a program's global variable", extensions:) do
      variable = nil
      expect(Recorder.calls(/GlobalVariable/) { variable = device.get_global_variable_pointer_intel(samples, "total") })
        .to eq([["clGetDeviceGlobalVariablePointerINTEL", address_of(device), address_of(samples), "total"]])
      Recorder.answer(OpenCL::MEM_ALLOC_SIZE_INTEL, [4].pack("Q"))
      expect(variable).to be_a(OpenCL::USMPointer).and have_attributes(size: 4, alloc_size_intel: 4)
    end

    it_recorded("has its raw functions on the objects that use them", extensions:) do
      {
        context => %w[DeviceMemAlloc GetMemAllocInfo HostMemAlloc MemFree SharedMemAlloc],
        queue => %w[EnqueueMemAdvise EnqueueMemFill EnqueueMemcpy EnqueueMigrateMem],
        device => %w[GetDeviceGlobalVariablePointer], kernel => %w[SetKernelArgMemPointer]
      }.each do |owner, stems|
        stems.map { |stem| "cl#{stem}INTEL" }.each do |name|
          expect(owner.public_send(name).address).to eq(platform.get_extension_function(name, :int, []).address)
        end
      end
    end
  end
end
