# frozen_string_literal: true

RSpec.describe "OpenGL sharing" do
  extensions = %w[cl_khr_gl_sharing cl_khr_gl_event]
  texture2d = 0x0DE1
  let(:texture) { context.create_from_gl_texture(texture2d, 9) }

  it "is refused by name where the driver lacks it" do
    skip "#{platform.name} has it" if supports?("cl_khr_gl_sharing")
    buffer = context.create_buffer(4)
    [-> { context.create_from_gl_buffer(1) }, -> { texture }, -> { buffer.gl_mimap_level },
     -> { buffer.gl_object_type }, -> { queue.enqueue_acquire_gl_objects(buffer) },
     -> { context.get_gl_info_khr(0x2006) }].each do |call|
      expect(&call).to raise_cl(:INVALID_OPERATION, "cl_khr_gl_sharing")
    end
    expect { context.create_event_from_glsync_khr(FFI::Pointer.new(8)) }
      .to raise_cl(:INVALID_OPERATION, "cl_khr_gl_event")
  end

  describe "on a device that lists only cl_khr_gl_event" do
    it_recorded("is left to the driver in a context that was made for OpenGL", extensions: %w[cl_khr_gl_event]) do
      Recorder.answer(OpenCL::CONTEXT_PROPERTIES, [OpenCL::GL_CONTEXT_KHR, 64, 0].pack("Q*"))
      expect(context.create_from_gl_buffer(1)).to be_a(OpenCL::Buffer)
      expect(context.get_gl_info_khr(0x2007)).to eq([device])
    end

    it_recorded("is refused in any other context, with the way to make one", extensions: %w[cl_khr_gl_event]) do
      expect { context.create_from_gl_buffer(1) }.to raise_cl(:INVALID_OPERATION, "GL_CONTEXT_KHR")
    end
  end

  in_both_forms do
    # The names, their arguments, the function that they reach, what it gets after the flags, and the result.
    [
      [%w[gl_buffer GL_buffer], [9], "clCreateFromGLBuffer", [9], OpenCL::Buffer],
      [%w[gl_renderbuffer GL_renderbuffer gl_render_buffer GL_render_buffer], [9], "clCreateFromGLRenderbuffer", [9]],
      [%w[gl_texture GL_texture], [texture2d, 9], "clCreateFromGLTexture", [texture2d, 2, 9]],
      [%w[gl_texture_2d GL_texture_2D], [texture2d, 9], "clCreateFromGLTexture2D", [texture2d, 2, 9]],
      [%w[gl_texture_3d GL_texture_3D], [0x806F, 9], "clCreateFromGLTexture3D", [0x806F, 2, 9]]
    ].each do |names, arguments, function, expected, result|
      result ||= OpenCL::Image
      # From OpenCL 1.2 on, one function serves textures of every rank.
      it_recorded("reaches #{function}", version: function.end_with?("D") ? "1.1" : "3.0", extensions:) do
        options = { flags: OpenCL::MEM_READ_ONLY, **(arguments.one? ? {} : { miplevel: 2 }) }
        names.each do |name|
          calls = Recorder.calls(/FromGL/) do
            expect(via(context).public_send("create_from_#{name}", *arguments, options)).to be_a(result)
          end
          expect(calls).to eq([[function, address_of(context), 4, *expected]])
        end
      end
    end

    %w[acquire release].product(%w[gl GL]) do |verb, spelling|
      it_recorded("hands objects over by enqueue_#{verb}_#{spelling}_objects", extensions:) do
        objects = [texture, context.create_from_gl_buffer(1)]
        earlier = queue.enqueue_marker
        calls = Recorder.calls do
          expect(via(queue).public_send("enqueue_#{verb}_#{spelling}_objects", objects, event_wait_list: earlier))
            .to be_a(OpenCL::Event)
        end
        expect(calls).to eq([["clEnqueue#{verb.capitalize}GLObjects", address_of(queue), 2,
                              objects.map { address_of(_1) }, 1, [address_of(earlier)]]])
      end
    end

    it_recorded("makes an event of a fence, when only the device lists the extension", extensions:) do
      %i[create_event_from_glsync_khr create_event_from_GLsync_KHR].product([FFI::Pointer.new(64)]) do |name, fence|
        calls = Recorder.calls(/GLsync/) { expect(via(context).public_send(name, fence)).to be_a(OpenCL::Event) }
        expect(calls).to eq([["clCreateEventFromGLsyncKHR", address_of(context), 64]])
      end
    end
  end

  it_recorded("takes a fence as a GLsync", extensions:) do
    fence = OpenCL::GLsync.new(FFI::Pointer.new(64))
    expect(fence.pointer.address).to eq(64)
    expect(Recorder.calls(/GLsync/) { context.create_event_from_glsync_khr(fence) }.dig(0, 2)).to eq(64)
  end

  it_recorded("describes the OpenGL object, under each spelling", extensions:) do
    Recorder.answer(OpenCL::GL_TEXTURE_TARGET, ints(texture2d))
    Recorder.answer(OpenCL::GL_MIPMAP_LEVEL, ints(2))
    answers = { object_type: OpenCL::GLObjectType.new(0x2001), object_name: 77, texture_target: texture2d,
                mimap_level: 2 }
    %w[gl GL].each { |prefix| expect(texture).to have_attributes(answers.transform_keys { :"#{prefix}_#{_1}" }) }
    expect(texture.gl_mipmap_level).to eq(2)
  end

  it_recorded("finds the devices of an OpenGL context", extensions:) do
    properties = [OpenCL::GL_CONTEXT_KHR, 64, OpenCL::CONTEXT_PLATFORM, address_of(platform), 0]
    Recorder.answer(OpenCL::CONTEXT_PROPERTIES, properties.pack("Q*"))
    calls = Recorder.calls(/GLContextInfo/) do
      given = [OpenCL::GL_CONTEXT_KHR, FFI::Pointer.new(64), OpenCL::CONTEXT_PLATFORM, platform]
      expect(OpenCL.get_gl_context_info_khr(given, 0x2007)).to eq([device])
      expect(context.get_gl_info_khr(0x2007)).to eq([device])
    end
    expect(calls).to all(start_with("clGetGLContextInfoKHR", properties, 0x2007)).and have_attributes(size: be >= 2)
  end
end
