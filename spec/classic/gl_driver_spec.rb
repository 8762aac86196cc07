# frozen_string_literal: true

require "tmpdir"

# These need a GPU whose driver shares with GLX, and an X display on it.
RSpec.describe "OpenGL sharing on a real driver" do
  array_buffer = 0x8892
  texture2d = 0x0DE1
  texture3d = 0x806F
  renderbuffer = 0x8D41
  rgba8 = 0x8058
  pixel_format = [0x1908, 0x1401].freeze # GL_RGBA, GL_UNSIGNED_BYTE

  functions = {
    glBindFramebuffer: [%i[uint uint], :void], glBindRenderbuffer: [%i[uint uint], :void],
    glBindTexture: [%i[uint uint], :void], glFenceSync: [%i[uint uint], :pointer], glFlush: [[], :void],
    glFramebufferRenderbuffer: [%i[uint uint uint uint], :void], glGenFramebuffers: [%i[int pointer], :void],
    glGenRenderbuffers: [%i[int pointer], :void], glGenTextures: [%i[int pointer], :void],
    glGetBufferSubData: [%i[uint long long pointer], :void], glGetTexImage: [%i[uint int uint uint pointer], :void],
    glRenderbufferStorage: [%i[uint uint int int], :void], glTexParameteri: [%i[uint uint int], :void],
    glTexImage2D: [%i[uint int int int int int uint uint pointer], :void],
    glTexImage3D: [%i[uint int int int int int int uint uint pointer], :void]
  }

  def needs_gl
    skip "there is no X display" if ENV.fetch("DISPLAY", "").empty?
    needs "cl_khr_gl_event" unless supports?("cl_khr_gl_sharing")
  end

  let(:gl_properties) do
    needs_gl
    needs_library File.expand_path("../../examples/support/open_gl", __dir__)
    functions.each { |name, (parameters, result)| GL.attach_function(name, parameters, result) }
    [*GL.open(16), OpenCL::CONTEXT_PLATFORM, platform]
  end

  def shared = @shared ||= OpenCL.create_context(device, properties: gl_properties)
  def own = @own ||= shared.create_command_queue(device)
  def kernels = shared.create_program_with_source(File.read(SharedObjects::SAMPLES)).build

  define_method(:gl_buffer) do |bytes|
    shared
    GL.glBindBuffer(array_buffer, name = GL.generate(:glGenBuffers))
    GL.glBufferData(array_buffer, bytes.bytesize, bytes, GL::DYNAMIC_DRAW)
    name
  end

  def gl_texture(target)
    shared
    GL.glBindTexture(target, name = GL.generate(:glGenTextures))
    [0x2800, 0x2801].each { |filter| GL.glTexParameteri(target, filter, 0x2600) } # GL_NEAREST
    name
  end

  def holding(*objects)
    GL.glFinish
    own.enqueue_acquire_gl_objects(objects)
    yield
    own.enqueue_release_gl_objects(objects).wait
  end

  def read_from_gl(size) = zeros(size).tap { yield _1 }

  it_alone "lets a kernel change a buffer that OpenGL filled" do
    name = gl_buffer(ints(1..4))
    buffer = shared.create_from_gl_buffer(name)
    holding(buffer) { kernels.add(own, [4], buffer, 10) }
    expect(read_from_gl(16) { GL.glGetBufferSubData(array_buffer, 0, 16, _1) }).to eq(ints(11..14))
    expect(buffer).to have_attributes(size: 16, gl_object_name: name, gl_object_type: OpenCL::GL_OBJECT_BUFFER)
  end

  { "2D" => [texture2d, :glTexImage2D, [4, 2]], "3D" => [texture3d, :glTexImage3D, [4, 2, 3]] }
    .each do |rank, (target, define, size)|
    it_alone "reads and writes a #{rank} texture" do
      before, after = [1, 2].map { noise(4 * size.reduce(:*), _1) }
      name = gl_texture(target)
      GL.public_send(define, target, 0, rgba8, *size, 0, *pixel_format, before)
      image = shared.public_send("create_from_GL_texture_#{rank}", target, name)
      seen = zeros(before.size)
      holding(image) do
        own.enqueue_read_image(image, seen)
        own.enqueue_write_image(image, after)
      end
      expect([seen, read_from_gl(after.size) { GL.glGetTexImage(target, 0, *pixel_format, _1) }]).to eq([before, after])
      expect(image).to have_attributes(width: 4, height: 2, gl_texture_target: target, gl_mipmap_level: 0,
                                       gl_object_type: OpenCL.const_get("GL_OBJECT_TEXTURE#{rank}"))
    end
  end

  it_alone "writes a renderbuffer" do
    shared
    GL.glBindRenderbuffer(renderbuffer, name = GL.generate(:glGenRenderbuffers))
    GL.glRenderbufferStorage(renderbuffer, rgba8, 4, 2)
    GL.glBindFramebuffer(0x8D40, GL.generate(:glGenFramebuffers))
    GL.glFramebufferRenderbuffer(0x8D40, 0x8CE0, renderbuffer, name) # As the first colour attachment.
    image = shared.create_from_gl_renderbuffer(name)
    holding(image) { own.enqueue_write_image(image, noise(32)) }
    expect(read_from_gl(32) { GL.glReadPixels(0, 0, 4, 2, *pixel_format, _1) }).to eq(noise(32))
    expect(image.gl_object_type).to eq(OpenCL::GL_OBJECT_RENDERBUFFER)
  end

  it_alone "finds the device of an OpenGL context" do
    expect(OpenCL.get_gl_context_info_khr(gl_properties, OpenCL::CURRENT_DEVICE_FOR_GL_CONTEXT_KHR)).to eq([device])
    expect(shared.get_gl_info_khr(OpenCL::DEVICES_FOR_GL_CONTEXT_KHR)).to include(device)
  end

  it_alone "waits for an OpenGL fence" do
    name = gl_buffer(ints(1))
    buffer = shared.create_from_gl_buffer(name)
    fence = shared.create_event_from_glsync_khr(GL.glFenceSync(0x9117, 0)) # GL_SYNC_GPU_COMMANDS_COMPLETE
    GL.glFlush
    own.enqueue_acquire_gl_objects(buffer, event_wait_list: fence)
    expect([ints_in(buffer, through: own), fence.command_type]).to eq([[1], OpenCL::COMMAND_GL_FENCE_SYNC_OBJECT_KHR])
    own.enqueue_release_gl_objects(buffer).wait
  end

  it_alone "raises for a name that OpenGL does not have, and for an object that is not shared" do
    plain = shared.create_buffer(4)
    expect { shared.create_from_gl_buffer(999) }.to raise_naming(OpenCL::Error, "OpenGL object 999")
    expect { shared.create_from_gl_texture(texture2d, 999) }.to raise_error(OpenCL::Error)
    expect { shared.create_from_gl_renderbuffer(999) }.to raise_error(OpenCL::Error)
    expect { plain.gl_object_name }.to raise_error(OpenCL::Error)
    expect { own.enqueue_acquire_gl_objects(plain) }.to raise_error(OpenCL::Error)
    expect { shared.create_event_from_glsync_khr(FFI::Pointer::NULL) }.to raise_cl(:INVALID_GL_OBJECT)
  end

  it "draws the example's particles as a spiral that has left its bar" do
    needs_gl
    needs_library "chunky_png"
    Dir.mktmpdir do |folder|
      lit = [1, 300].map do |frames|
        expect(run_example(:particles, "frame.png", frames, folder:)).to have_attributes(err: "", success?: true)
        ChunkyPNG::Image.from_file("#{folder}/frame.png").crop(0, 0, 768, 300).pixels.count { _1 > 0xff }
      end
      expect(lit).to match([0, be > 5000])
    end
  end
end
