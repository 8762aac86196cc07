# frozen_string_literal: true

RSpec.describe "raw functions" do
  extensions = %w[cl_ext_device_fission] + %w[
    d3d10_sharing d3d11_sharing dx9_media_sharing egl_event egl_image gl_event gl_sharing subgroups terminate_context
  ].map { |name| "cl_khr_#{name}" }

  it "take handles and ffi pointers, and return the driver's status" do
    name = FFI::MemoryPointer.new(256)
    expect(OpenCL.clGetPlatformInfo(platform, OpenCL::PLATFORM_NAME, 256, name, nil)).to eq(OpenCL::SUCCESS)
    expect(name.read_string).to eq(platform.name)
    expect(OpenCL.clGetPlatformInfo(platform, 0, 256, name, nil)).to eq(OpenCL::INVALID_VALUE)
  end

  it "enqueue commands that finish then waits for" do
    buffer = buffer_of(ints(1, 2))
    own = new_queue.finish
    OpenCL.clEnqueueReadBuffer(own, buffer, OpenCL::FALSE, 0, 8, host = FFI::MemoryPointer.new(8), 0, nil, nil)
    own.finish
    expect(host.read_array_of_int(2)).to eq([1, 2])
  end

  it_recorded("each reach the C function of their name, with every argument whole", version: "3.1", extensions:) do
    names = OpenCL.singleton_methods.grep(/\Acl[A-Z]/).grep_v(/\Acl(Release|SVMFree|EnqueueSVMFree)/)
    expect(names).to include(:clFinish, :clCreateFromEGLImageKHR, :clCreateFromD3D11BufferKHR)
    names.each do |name|
      arguments, logged = distinct_arguments(name)
      # The call is made to fail, so the library follows none of the pointers.
      calls = Recorder.calls(/\A#{name}\z/) do
        Recorder.failing(-1, function: name.to_s) { OpenCL.public_send(name, *arguments) }
      end
      expect(calls).to eq([[name.to_s, *logged]])
    end
  end

  it_recorded("release what they retained", extensions:) do
    { Device: device, DeviceEXT: device, Context: context, CommandQueue: queue, MemObject: context.create_buffer(4),
      Sampler: context.create_sampler, Program: samples, Kernel: samples.create_kernel("saxpy"),
      Event: queue.enqueue_marker }.each do |kind, handle|
      names = ["clRetain#{kind}", "clRelease#{kind}"]
      expect(Recorder.calls(/#{kind}\z/) { names.each { OpenCL.public_send(_1, handle) } })
        .to include(*names.map { [_1, address_of(handle)] })
    end
  end

  it_recorded "free shared virtual memory" do
    pointer = OpenCL.clSVMAlloc(context, 0, 8, 0)
    calls = Recorder.calls(/Free/) do
      OpenCL.clEnqueueSVMFree(queue, 0, nil, nil, nil, 0, nil, nil)
      OpenCL.clSVMFree(context, pointer)
    end
    expect(calls).to match([start_with("clEnqueueSVMFree"), ["clSVMFree", address_of(context), pointer.address]])
  end

  it_recorded("make EGL objects that the classic API takes", extensions:) do
    made = OpenCL.clCreateFromEGLImageKHR(context, FFI::Pointer.new(16), FFI::Pointer.new(32), 4, nil, nil)
    expect(OpenCL::Image.new(made, false)).to have_attributes(width: 4, context:, reference_count: 1)
  end

  it_recorded "refuse an extension that the driver does not list" do
    expect { OpenCL.clCreateFromD3D11BufferKHR(context, 0, nil, nil) }
      .to raise_cl(:INVALID_OPERATION, "cl_khr_d3d11_sharing")
  end

  describe "of extensions" do
    let(:signature) { ["clTerminateContextKHR", :cl_int, [OpenCL::Context]] }

    it "are nil when the loader does not know them" do
      expect(OpenCL.get_extension_function("clNoSuchFunctionKHR", :cl_int, [])).to be_nil
    end

    it_recorded "are found for any platform or for one" do
      [OpenCL, platform].map { |owner| owner.get_extension_function(*signature) }.each do |function|
        expect(function).to be_a(OpenCL::Function)
        expect(Recorder.calls(/Terminate/) { function.call(context) }).to eq([[signature[0], address_of(context)]])
      end
    end

    it_recorded "are attached to the module" do
      OpenCL.attach_extension_function("clMemBlockingFreeINTEL", :cl_int, [OpenCL::Context, :pointer])
      expect(Recorder.calls(/Free/) { OpenCL.clMemBlockingFreeINTEL(context, nil) })
        .to eq([["clMemBlockingFreeINTEL", address_of(context), 0]])
    end
  end

  # Arguments that fill each parameter's width, and how the log must show them. Lists and outputs are null.
  def distinct_arguments(name)
    word = Class.new(FFI::Pointer) { alias_method :to_int, :address }
    kinds = Recorder.signature(name).chars
    bases = { "h" => 2**40, "w" => 2**41, "u" => 2**31, "i" => -99 }
    numbers = kinds.map.with_index { |kind, index| bases[kind]&.+(index) }
    [numbers.map { |number| number&.positive? ? word.new(number) : number },
     numbers.reject.with_index { |_, index| kinds[index] == "o" }]
  end
end
