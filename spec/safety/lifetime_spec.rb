# frozen_string_literal: true

require "weakref"

RSpec.describe "lifetimes" do
  let(:contents) { noise(4096) }

  {
    "a String" => :dup.to_proc,
    "an FFI::MemoryPointer" => ->(bytes) { pointer_to(bytes) },
    "part of an FFI::MemoryPointer" => ->(bytes) { pointer_to(bytes * 2) + bytes.size },
    "an IO::Buffer" => ->(bytes) { IO::Buffer.new(bytes.size).tap { _1.set_string(bytes) } },
    "an NArray" => ->(bytes) { needs_library("narray").then { NArray.to_na(bytes, NArray::BYTE) } }
  }.each do |kind, make|
    context "with #{kind} that the caller has dropped" do
      define_method(:host) { instance_exec(contents, &make) }
      before { host }

      it "keep the source of a pending write" do
        buffer = context.create_buffer(4096)
        gated do |gate|
          dropping { queue.enqueue_write_buffer(buffer, host, event_wait_list: gate) }
          churn
        end
        expect(bytes_in(buffer)).to eq(contents)
      end

      it "keep the destination of a pending read, and then let it go" do
        destination = nil
        # Whatever handles the object leaves it on its thread's stack, where the collector could go on finding it.
        dropping do
          gated do |gate|
            dropping do
              destination = WeakRef.new(memory = host)
              queue.enqueue_read_buffer(buffer_of(contents), memory, event_wait_list: gate)
            end
            churn
            expect(destination).to be_weakref_alive
          end
          queue.finish
        end
        expect(eventually { !Thread.new { destination.weakref_alive? }.value }).to be(true)
      end

      it "keep the memory of a buffer, for a sub-buffer of it" do
        part = nil
        dropping do
          whole = context.create_buffer(4096, flags: OpenCL::MEM_USE_HOST_PTR, host_ptr: host)
          part = whole.create_sub_buffer(OpenCL::BUFFER_CREATE_TYPE_REGION, OpenCL::BufferRegion.new(0, 64))
        end
        churn
        expect(bytes_in(part)).to eq(contents[0, 64])
      end
    end
  end

  it "keep a short String, whose bytes lie inside the object, from moving" do
    hosts = Array.new(20) do
      500.times { Object.new }
      zeros(8)
    end
    gated do |gate|
      hosts.each { |host| queue.enqueue_read_buffer(buffer_of("12345678"), host, event_wait_list: gate) }
      churn
    end
    queue.finish
    expect(hosts).to all(eq("12345678"))
  end

  it "keep an IO::Buffer from being resized or freed under a pending read, also of a slice" do
    host = IO::Buffer.new(8192)
    gated do |gate|
      queue.enqueue_read_buffer(buffer_of(contents), host.slice(4096, 4096), event_wait_list: gate)
      expect { host.resize(1) }.to raise_error(IO::Buffer::LockedError)
      expect { host.free }.to raise_error(IO::Buffer::LockedError)
    end
    queue.finish
    expect(host.get_string(4096)).to eq(contents)
  end

  describe "of a kernel's argument" do
    let(:kernel) { samples.create_kernel("saxpy") }
    let(:out) { buffer_of([1].pack("f")) }

    def result
      churn
      queue.enqueue_ndrange_kernel(kernel, [1])
      bytes_in(out).unpack1("f")
    end

    it "last as long as the kernel" do
      dropping { kernel.set_args(2, buffer_of([3].pack("f")), out) }
      expect(result).to eq(7)
    end

    it "last past the buffer's release" do
      kernel.set_args(2, input = buffer_of([3].pack("f")), out)
      input.release
      expect(result).to eq(7)
    end

    it "end with a call by name" do
      skip_on(/rusticl/, "keeps a kernel's last arguments alive")
      destroyed = Queue.new
      dropping { samples.store(queue, [1], context.create_buffer(4).set_destructor_callback { destroyed << true }, 1) }
      queue.finish
      is_destroyed = eventually do
        queue.enqueue_marker.wait
        !destroyed.empty?
      end
      expect(is_destroyed).to be(true)
    end
  end

  it "let a command outlive its buffer, kernel, program and queue" do
    out = buffer_of([1].pack("f"))
    event = nil
    gated do |gate|
      dropping do
        input = buffer_of([3].pack("f"))
        event = samples.create_kernel("saxpy").enqueue_with_args(new_queue, [1], 2, input, out, event_wait_list: gate)
        input.release
      end
      churn
    end
    event.wait
    expect(bytes_in(out).unpack1("f")).to eq(7)
  end

  it "let objects outlive the wrapper of their context" do
    buffer = through = event = nil
    dropping do
      own = OpenCL.create_context(device)
      buffer = own.create_buffer(4)
      through = own.create_command_queue(device)
      event = own.create_command_queue(device).enqueue_fill_buffer(buffer, ints(5)).wait
    end
    churn
    expect([ints_in(buffer, through:), event.context]).to eq([[5], buffer.context])
  end

  it_alone "let an event name its queue after the caller has dropped that, or raise" do
    event = nil
    dropping { event = new_queue.enqueue_marker.wait }
    3.times do
      sleep(0.02)
      churn
    end
    expect(event.command_queue.device).to eq(device)
  rescue OpenCL::Error => e
    expect(e).to be_a(OpenCL::Error::INVALID_COMMAND_QUEUE) # Not every driver's events keep their queue.
  end

  describe "of a released buffer" do
    let(:buffer) { buffer_of(contents) }

    it "are over, and a second release is harmless" do
      2.times { buffer.release }
      %i[size context to_ptr dup].each do |use|
        expect { buffer.public_send(use) }.to raise_error(OpenCL::Error, /released/)
      end
      expect(buffer.inspect).to include("released")
    end

    it "go on in its copies" do
      copies = [buffer.dup, buffer.clone]
      buffer.release
      expect(copies.map { |copy| bytes_in(copy) }).to all(eq(contents))
    end

    it "leave it usable as a Hash key" do
      table = { buffer => :found }
      buffer.release
      expect(table.delete(buffer)).to eq(:found)
    end
  end

  describe "of a mapping" do
    it "keep its buffer, also through a part of the pointer" do
      part = handle = nil
      dropping do
        handle = FFI::Pointer.new(address_of(buffer = buffer_of(contents)))
        part = queue.enqueue_map_buffer(buffer, OpenCL::MAP_READ, blocking: true).last.slice(0, 64)
      end
      churn
      expect(part.read_bytes(64)).to eq(contents[0, 64])
      queue.enqueue_unmap_mem_object(OpenCL::Buffer.new(handle), part).wait
    end

    it "end at unmap, for the pointer and its parts" do
      buffer = buffer_of(contents)
      _, pointer = queue.enqueue_map_buffer(buffer, OpenCL::MAP_READ, blocking: true)
      views = [pointer, pointer + 8, pointer.slice(8, 8), pointer.dup]
      queue.enqueue_unmap_mem_object(buffer, pointer).wait
      views.each { |view| expect { view.read_int }.to raise_cl(:INVALID_VALUE, "unmapped") }
      accesses = pointer.public_methods.grep(/\A(get|put|read|write)(_|\z)|\A(clear|order|slice|dup|clone)\z/)
      expect(accesses).to include(:get_int, :put_bytes, :slice)
      accesses.each do |access|
        expect { pointer.public_send(access, *([0, 1] if access == :slice)) }.to raise_error(OpenCL::Error, /unmapped/)
      end
      expect { queue.enqueue_write_buffer(buffer, pointer) }.to raise_error(OpenCL::Error, /unmapped/)
      expect { queue.enqueue_unmap_mem_object(buffer, pointer) }.to raise_error(OpenCL::Error, /unmapped/)
    end
  end

  describe "of shared virtual memory", needs: :svm do
    let(:memory) { context.svm_alloc(4096) }

    it "end at free, for the pointer and its parts, and a second free is harmless" do
      views = [memory, memory + 8]
      2.times { memory.free }
      context.svm_free(memory)
      views.each do |view|
        expect { view.read_int }.to raise_cl(:INVALID_VALUE, "freed")
        expect { samples.store(queue, [1], view, 1) }.to raise_error(OpenCL::Error, /freed/)
      end
    end

    it "stop a kernel that still holds it" do
      kernel = samples.create_kernel("store").put_args(memory, 1)
      memory.free
      expect { queue.enqueue_ndrange_kernel(kernel, [1]) }.to raise_error(OpenCL::Error, /freed/)
    end

    it "last for the commands that were pending at free" do
      host = zeros(4096)
      gated do |gate|
        queue.enqueue_svm_memcpy(memory, contents, event_wait_list: gate)
        queue.enqueue_svm_memcpy(host, memory)
        memory.free
        churn
      end
      queue.finish
      expect(host).to eq(contents)
    end

    it "last for a kernel's argument that the caller has dropped" do
      kernel = samples.create_kernel("store")
      dropping { kernel.set_args(context.svm_alloc(4096), 1) }
      churn
      expect(queue.enqueue_ndrange_kernel(kernel, [1024]).wait.command_execution_status).to eq(OpenCL::COMPLETE)
    end
  end

  it "never begin for a handle that was only allocated" do
    [OpenCL::Buffer, OpenCL::CommandQueue, OpenCL::Event, OpenCL::Kernel].each do |handle_class|
      expect { handle_class.allocate.context }.to raise_naming(OpenCL::Error, handle_class.name)
    end
  end

  it "hold through a round trip under GC.stress", :alone do
    expect(in_child(<<~RUBY)).to print_only("[4, 5]")
      program = samples
      under_gc_stress do
        buffer = buffer_of(ints(1, 2))
        program.add(new_queue, [2], buffer, OpenCL::Int1.new(3), local_work_size: [1]).wait
        p ints_in(buffer.dup)
      end
    RUBY
  end

  it_alone "hold when every object has been moved" do
    skip "this Ruby cannot compact" unless GC.respond_to?(:verify_compaction_references)
    kernel = samples.create_kernel("add").put_args(buffer = buffer_of(ints(1)), 1)
    GC.verify_compaction_references(toward: :empty, (RUBY_VERSION < "3.2" ? :double_heap : :expand_heap) => true)
    queue.enqueue_ndrange_kernel(kernel, [1])
    samples.add(queue, [1], buffer, OpenCL::Int1.new(1))
    expect([ints_in(buffer), buffer.flags.to_s, kernel.args.last.name]).to match([[3], /COPY_HOST_PTR/, "amount"])
    expect { context.create_buffer(0) }.to raise_cl(:INVALID_BUFFER_SIZE)
  end
end
