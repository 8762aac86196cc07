# frozen_string_literal: true

RSpec.describe OpenCL::Buffer do
  let(:buffer) { buffer_of(ints(0..7)) }
  let(:alignment) { device.mem_base_addr_align / 8 }

  it "describes itself" do
    expect(context.create_buffer(256, flags: OpenCL::MEM_READ_ONLY)).to have_attributes(
      size: 256, flags: OpenCL::Mem::Flags.new(4), type: OpenCL::Mem::Type.new(OpenCL::MEM_OBJECT_BUFFER), context:,
      platform:, offset: 0, map_count: 0, reference_count: 1, associated_memobject: nil, host_ptr: be_null,
      inspect: "#<OpenCL::Buffer: 256 (READ_ONLY)>"
    )
  end

  it "has no properties and no SVM unless asked", needs: 3.0 do
    expect(buffer).to have_attributes(properties: [], uses_svm_pointer: 0, uses_svm_pointer?: false)
  end

  it_recorded "hands its properties to a 3.0 driver" do
    expect(Recorder.calls(/CreateBuffer/) { context.create_buffer(8, properties: [0x2051, 7]) })
      .to eq([["clCreateBufferWithProperties", address_of(context), [0x2051, 7, 0], 0, 8, 0]])
  end

  it "takes numbers through to_int, and nil or false for a default" do
    expect(context.create_buffer(8.7, flags: nil, host_ptr: false).size).to eq(8)
  end

  it "works in the host's memory with USE_HOST_PTR" do
    memory = pointer_to(ints(1, 2))
    shared = context.create_buffer(8, flags: OpenCL::MEM_USE_HOST_PTR, host_ptr: memory)
    expect([shared.host_ptr.address, ints_in(shared)]).to eq([memory.address, [1, 2]])
  end

  %i[blocking blocking_read].product([true, OpenCL::FALSE]) do |key, value|
    it "blocks for #{key}: #{value}, as for any truthy value" do
      samples.add(queue, [8], buffer, 1)
      expect(queue.enqueue_read_buffer(buffer, zeros(32), key => value).command_execution_status).to eq(0)
    end
  end

  it "takes a transfer's size from the buffer, never from the host" do
    queue.enqueue_read_buffer(buffer, host = ints([-1] * 10), blocking: true)
    expect(host).to eq(ints(0..7, -1, -1))
  end

  in_both_forms do
    it "is made as a copy of host memory, with flags in a list" do
      flags = [OpenCL::MEM_READ_ONLY, OpenCL::Mem::Flags.new(OpenCL::MEM_COPY_HOST_PTR)]
      made = via(context).create_buffer(8, flags:, host_ptr: host = ints(1, 2))
      host.replace(zeros(8))
      expect([made.flags.names, ints_in(made)]).to eq([%w[READ_ONLY COPY_HOST_PTR], [1, 2]])
    end

    { {} => [*0..7], { offset: 24 } => [6, 7], { offset: 4, size: 8 } => [1, 2] }.each do |options, expected|
      it "is read with #{options}" do
        host = zeros(expected.size * 4)
        via(queue).enqueue_read_buffer(buffer, host, options).wait
        expect(host.unpack("l*")).to eq(expected)
      end
    end

    {
      {} => [9] * 8, { offset: 24, blocking_write: true } => [*0..5, 9, 9], { offset: 4, size: 8 } => [0, 9, 9, *3..7]
    }.each do |options, expected|
      it "is written with #{options}" do
        expect(via(queue).enqueue_write_buffer(buffer, ints([9] * 8), options)).to be_a(OpenCL::Event)
        expect(ints_in(buffer)).to eq(expected)
      end
    end

    {
      {} => [0, 1, 2, 3], { src_offset: 24 } => [6, 7, 0, 0], { dst_offset: 12 } => [0, 0, 0, 0],
      { src_offset: 8, dst_offset: 4, size: 8 } => [0, 2, 3, 0]
    }.each do |options, expected|
      it "is copied with #{options}" do
        via(queue).enqueue_copy_buffer(buffer, target = buffer_of(zeros(16)), options)
        expect(ints_in(target)).to eq(expected)
      end
    end

    {
      {} => [8, 9] * 4, { offset: 8, size: 8 } => [0, 1, 8, 9, *4..7],
      { pattern_size: 4, offset: 20 } => [*0..4, 8, 8, 8]
    }.each do |options, expected|
      it "is filled with #{options}" do
        via(queue).enqueue_fill_buffer(buffer, OpenCL::Int2.new(8, 9), options)
        expect(ints_in(buffer)).to eq(expected)
      end
    end

    it "is filled with whole patterns only" do
      via(queue).enqueue_fill_buffer(odd = buffer_of(ints(1, 2, 3)), ints(8, 9))
      expect(ints_in(odd)).to eq([8, 9, 3])
    end

    it "is migrated with its contents" do
      via(queue).enqueue_migrate_mem_objects([buffer, [buffer_of(ints(1))]]).wait
      via(queue).enqueue_migrate_mem_objects(buffer, flags: OpenCL::MIGRATE_MEM_OBJECT_HOST).wait
      expect(ints_in(buffer)).to eq([*0..7])
    end

    it "has sub-buffers that share its memory" do
      whole = buffer_of(zeros(alignment + 16))
      part = via(whole).create_sub_buffer(OpenCL::BUFFER_CREATE_TYPE_REGION, OpenCL::BufferRegion.new(alignment, 8),
                                          flags: OpenCL::MEM_READ_WRITE)
      expect(part).to be_a(described_class).and have_attributes(size: 8, offset: alignment, associated_memobject: whole)
      samples.store(queue, [2], part, 7)
      expect(ints_in(whole).last(5)).to eq([0, 7, 7, 0, 0])
    end

    it "is mapped for reading, within the size asked for" do
      event, pointer = via(queue).enqueue_map_buffer(buffer, OpenCL::MAP_READ, offset: 8, size: 8, blocking_map: true)
      expect([event, pointer]).to match([be_a(OpenCL::Event), be_a(FFI::Pointer) & have_attributes(size: 8)])
      expect(pointer.read_array_of_int(2)).to eq([2, 3])
      expect { pointer.get_int(8) }.to raise_error(IndexError)
      via(queue).enqueue_unmap_mem_object(buffer, pointer).wait
    end

    it "is mapped for writing, from an offset to its end" do
      event, pointer = via(queue).enqueue_map_buffer(buffer, [OpenCL::MAP_READ, OpenCL::MAP_WRITE], offset: 24)
      event.wait
      pointer.write_array_of_int([9] * (pointer.size / 4))
      via(queue).enqueue_unmap_mem_object(buffer, pointer)
      expect(ints_in(buffer)).to eq([*0..5, 9, 9])
    end

    it "calls its destructor block after collection, with its address and the user data" do
      seen = Queue.new
      address = nil
      block = proc { |pointer, data| seen << [pointer.address, data.read_bytes(4)] }
      dropping do
        address = address_of(made = context.create_buffer(8))
        expect(via(made).set_destructor_callback(user_data: pointer_to("mine"), &block)).to be(made)
      end
      expect(eventually { seen.pop unless seen.empty? }).to eq([address, "mine"])
    end
  end

  it "says what alignment a sub-buffer needs" do
    skip_on(/Oclgrind|NVIDIA|rusticl/, "takes any origin")
    expect { buffer.create_sub_buffer(OpenCL::BUFFER_CREATE_TYPE_REGION, OpenCL::BufferRegion.new(1, 4)) }
      .to raise_cl(:MISALIGNED_SUB_BUFFER_OFFSET, alignment.to_s)
  end

  it "gives its memory back on release, without waiting for collection" do
    seen = Queue.new
    context.create_buffer(8).set_destructor_callback { seen << :destroyed }.release
    expect(seen.pop).to eq(:destroyed)
  end
end
