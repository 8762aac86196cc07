# frozen_string_literal: true

RSpec.describe "handles" do
  {
    OpenCL::Platform => -> { platform }, OpenCL::Device => -> { device },
    OpenCL::Context => -> { OpenCL.create_context(device) }, OpenCL::CommandQueue => -> { new_queue },
    OpenCL::Buffer => -> { context.create_buffer(4) }, OpenCL::Event => -> { queue.enqueue_marker.wait },
    OpenCL::Image => -> { context_with(:images).create_image_2d(rgba, 1, 1) },
    OpenCL::Sampler => -> { context_with(:images).create_sampler },
    OpenCL::Program => -> { context.create_program_with_source("// nothing") },
    OpenCL::Kernel => -> { samples.create_kernel("store") }
  }.each do |handle_class, make|
    describe handle_class do
      define_method(:fresh) { instance_exec(&make) }
      let(:handle) { fresh }

      it "is a pointer to ffi" do
        expect(handle.to_ptr).to be_a(FFI::Pointer).and eq(handle.pointer)
        expect(handle_class.size).to eq(FFI::Pointer.size)
        expect(FFI::MemoryPointer.new(handle_class).write_pointer(handle).read_pointer).to eq(handle.to_ptr)
      end

      it "equals another wrapper of the same object, also as a Hash key" do
        twin = handle_class.new(FFI::Pointer.new(address_of(handle)))
        expect(twin).to eq(handle).and eql(handle).and have_attributes(inspect: handle.inspect)
        expect({ handle => :found }[twin]).to eq(:found)
        expect([nil, address_of(handle), context.create_buffer(4)]).not_to include(handle)
      end

      it "holds instance variables" do
        noted = handle.dup.tap { |copy| copy.instance_variable_set(:@note, :kept) }
        expect(noted.instance_variable_get(:@note)).to eq(:kept)
      end

      %i[dup clone].each do |copy|
        it "gives a #{copy} that outlives it" do
          twin = nil
          dropping { twin = fresh.public_send(copy) }
          GC.start
          expect(twin).to be_a(handle_class).and have_attributes(inspect: start_with("#<#{handle_class}"))
        end
      end

      it "refuses Marshal" do
        expect { Marshal.dump(handle) }.to raise_error(TypeError)
      end

      it "is not made from an Integer, a null pointer or nothing" do
        expect { handle_class.new(address_of(handle)) }.to raise_error(TypeError)
        expect { handle_class.new(FFI::Pointer::NULL) }.to raise_error(OpenCL::Error, /null/i)
        expect { handle_class.new }.to raise_error(ArgumentError)
      end
    end
  end

  it "retain a foreign reference, or adopt it" do
    raw = OpenCL.clCreateBuffer(context, 0, 16, nil, nil)
    retained = OpenCL::Buffer.new(raw)
    expect(retained).to have_attributes(reference_count: 2, size: 16)
    OpenCL::Buffer.new(raw, false).release
    expect(retained.reference_count).to eq(1)
  end

  it "give their reference back at once through to_ptr.free" do
    kernel = samples.create_kernel("store")
    kernel.to_ptr.free
    expect { kernel.name }.to raise_error(OpenCL::Error, /released/)
  end

  it "give their reference back when collected" do
    buffer = context.create_buffer(4)
    dropping { 5.times { OpenCL::Buffer.new(buffer.to_ptr) } }
    expect(eventually { buffer.reference_count == 1 }).to be(true)
  end

  it "are argument types of a user's own ffi function" do
    library = Module.new do
      extend FFI::Library
      ffi_lib FFI::Library::LIBC
      attach_function :address, :labs, [OpenCL::CommandQueue], :long
    end
    expect([library.address(queue), library.address(nil)]).to eq([address_of(queue), 0])
    expect { library.address(context) }.to raise_error(TypeError)
  end

  it "are its return types too, and fields of a struct" do
    library = Module.new do
      extend FFI::Library
      ffi_lib FFI::Library::LIBC
      attach_function :same, :labs, [OpenCL::Context.by_ref], OpenCL::Context.ptr
    end
    holder = Class.new(FFI::Struct) { layout :flag, :char, :context, OpenCL::Context }.new
    holder[:context] = library.same(context)
    expect([holder[:context], holder.offset_of(:context)]).to eq([context, OpenCL::Context.alignment])
  end

  it_alone "can be reopened and subclassed" do
    OpenCL::Device.class_eval { def label = @label ||= name.upcase }
    expect(context.devices.first.label).to eq(device.name.upcase)
    labelled = Class.new(OpenCL::Buffer)
    expect(labelled.new((buffer = buffer_of(ints(1))).to_ptr)).to be_a(labelled).and eq(buffer)
  end
end
