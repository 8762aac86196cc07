# frozen_string_literal: true

RSpec.describe "host memory" do
  let(:bytes) { ints(1..4) }

  pair = Class.new(FFI::Struct) { layout :first, :int64, :second, :int64 }
  holder = Struct.new(:to_ptr)
  through_pointer = ->(host) { host.to_ptr.read_bytes(16) }

  # How to make each kind from bytes, how to read it, and the library that it needs.
  {
    "a String" => [->(bytes) { bytes.dup }, :b.to_proc],
    "an IO::Buffer" => [->(bytes) { IO::Buffer.new(16).tap { _1.set_string(bytes) } }, :get_string.to_proc],
    "a slice of an IO::Buffer" => [->(bytes) { IO::Buffer.new(32).tap { _1.set_string(bytes, 8) }.slice(8, 16) },
                                   :get_string.to_proc],
    "an FFI::MemoryPointer" => [->(bytes) { pointer_to(bytes) }, through_pointer],
    "part of an FFI::MemoryPointer" => [->(bytes) { pointer_to(zeros(8) + bytes) + 8 }, through_pointer],
    "an FFI::Struct" => [->(bytes) { pair.new(pointer_to(bytes)) }, through_pointer],
    "a vector" => [->(bytes) { OpenCL::Int4.new(*bytes.unpack("l*")) }, through_pointer],
    "an object with to_ptr" => [->(bytes) { holder.new(pointer_to(bytes)) }, through_pointer],
    "a Fiddle::Pointer" => [->(bytes) { Fiddle::Pointer.malloc(16, Fiddle::RUBY_FREE).tap { _1[0, 16] = bytes } },
                            ->(host) { host[0, 16] }, "fiddle"],
    "an NArray" => [->(bytes) { NArray.to_na(bytes, NArray::INT) }, :to_s.to_proc, "narray"],
    "a Numo::NArray" => [->(bytes) { Numo::Int32.from_binary(bytes.dup, [2, 2]) }, :to_binary.to_proc, "numo/narray"],
    "a row of a Numo::NArray" => [->(bytes) { Numo::Int32.from_binary(zeros(16) + bytes, [2, 4])[1, true] },
                                  :to_binary.to_proc, "numo/narray"]
  }.each do |kind, (make, read, library)|
    context "in #{kind}" do
      before { needs_library library if library }

      define_method(:host_with) { |contents| instance_exec(contents, &make) }

      it "is written to a buffer" do
        queue.enqueue_write_buffer(buffer = buffer_of(zeros(16)), host_with(bytes))
        expect(bytes_in(buffer)).to eq(bytes)
      end

      it "is read into" do
        queue.enqueue_read_buffer(buffer_of(bytes), host = host_with(zeros(16))).wait
        expect(read.call(host)).to eq(bytes)
      end

      it "is the contents of a new buffer, copied or in place" do
        [OpenCL::MEM_COPY_HOST_PTR, OpenCL::MEM_USE_HOST_PTR].each do |flags|
          expect(bytes_in(context.create_buffer(16, flags:, host_ptr: host_with(bytes)))).to eq(bytes)
        end
      end

      it "is a fill pattern" do
        queue.enqueue_fill_buffer(buffer = context.create_buffer(32), host_with(bytes), pattern_size: 16)
        expect(bytes_in(buffer)).to eq(bytes * 2)
      end

      it "is measured in bytes" do
        expect { queue.enqueue_read_buffer(context.create_buffer(17), host_with(bytes)) }
          .to raise_cl(:INVALID_VALUE, /17/, /16/)
      end
    end
  end

  it "is taken on trust from a pointer of unknown size" do
    memory = pointer_to(zeros(16))
    queue.enqueue_read_buffer(buffer_of(bytes), FFI::Pointer.new(memory.address), blocking: true)
    expect(memory.read_bytes(16)).to eq(bytes)
  end

  it "leaves a String that knows its new contents" do
    text = +"abcd"
    expect(text).to be_ascii_only
    queue.enqueue_read_buffer(buffer_of("éé"), text, blocking: true)
    expect(text).to eq("éé").and have_attributes(length: 2, ascii_only?: false)
  end

  it "is a mapped pointer" do
    buffer = buffer_of(bytes)
    _, pointer = queue.enqueue_map_buffer(buffer, OpenCL::MAP_READ, blocking: true)
    queue.enqueue_write_buffer(copy = context.create_buffer(16), pointer, blocking: true)
    queue.enqueue_unmap_mem_object(buffer, pointer)
    expect(bytes_in(copy)).to eq(bytes)
  end

  [4096, [1, 2, 3, 4], :symbol, Object.new].each do |wrong|
    it "is not #{wrong.class}" do
      expect { queue.enqueue_write_buffer(buffer_of(bytes), wrong) }.to raise_naming(ArgumentError, "not host memory")
    end
  end

  it "is not nil or a null pointer" do
    buffer = buffer_of(bytes)
    expect { queue.enqueue_read_buffer(buffer, nil) }.to raise_naming(ArgumentError, "not host memory")
    expect { queue.enqueue_read_buffer(buffer, FFI::Pointer::NULL) }.to raise_cl(:INVALID_VALUE, "NULL")
  end

  it "is only read if it is a frozen FFI pointer or struct" do
    [pointer_to(bytes), OpenCL::Int4.new(*bytes.unpack("l*"))].map(&:freeze).each do |frozen|
      expect { queue.enqueue_read_buffer(buffer_of(zeros(16)), frozen) }.to raise_error(FrozenError)
      home = context.create_buffer(16, flags: OpenCL::MEM_USE_HOST_PTR | OpenCL::MEM_READ_ONLY, host_ptr: frozen)
      expect(bytes_in(home)).to eq(bytes)
      queue.enqueue_write_buffer(home, zeros(16), blocking: true)
      expect(frozen.to_ptr.read_bytes(16)).to eq(bytes)
    end
  end

  {
    "an NArray of objects" => ["narray", -> { NArray.object(4) }],
    "a Numo array of objects" => ["numo/narray", -> { Numo::RObject.zeros(4) }],
    "a Numo array of bits" => ["numo/narray", -> { Numo::Bit.zeros(256) }],
    "a column of a Numo::NArray" => ["numo/narray", -> { Numo::Int32.zeros(4, 4)[true, 0] }]
  }.each do |kind, (library, make)|
    it "is not #{kind}" do
      needs_library library
      expect { queue.enqueue_read_buffer(buffer_of(bytes), make.call) }.to raise_error(ArgumentError)
    end
  end
end
