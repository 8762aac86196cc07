# frozen_string_literal: true

require "ffi"

# Just enough of OpenGL and GLX to draw off screen. A real program would use a gem such as opengl-bindings.
module GL
  extend FFI::Library
  ffi_lib "libGL.so.1", "libX11.so.6"

  {
    XOpenDisplay: [%i[pointer], :pointer],
    glXChooseFBConfig: [%i[pointer int pointer pointer], :pointer],
    glXCreateNewContext: [%i[pointer pointer int pointer int], :pointer],
    glXCreatePbuffer: [%i[pointer pointer pointer], :ulong],
    glXMakeContextCurrent: [%i[pointer ulong ulong pointer], :int],
    glBindBuffer: [%i[uint uint], :void],
    glBlendFunc: [%i[uint uint], :void],
    glBufferData: [%i[uint long pointer uint], :void],
    glClear: [%i[uint], :void],
    glColor3f: [%i[float float float], :void],
    glDrawArrays: [%i[uint int int], :void],
    glEnable: [%i[uint], :void],
    glEnableClientState: [%i[uint], :void],
    glFinish: [[], :void],
    glGenBuffers: [%i[int pointer], :void],
    glReadPixels: [%i[int int int int uint uint pointer], :void],
    glVertexPointer: [%i[int uint int pointer], :void]
  }.each { |name, (parameters, result)| attach_function(name, parameters, result) }

  ARRAY_BUFFER = 0x8892
  BLEND = 0x0BE2
  COLOR_BUFFER_BIT = 0x4000
  DYNAMIC_DRAW = 0x88E8
  FLOAT = 0x1406
  ONE = 1
  POINTS = 0
  RGB = 0x1907
  UNSIGNED_BYTE = 0x1401
  VERTEX_ARRAY = 0x8074

  GLX_DRAWABLE_TYPE = 0x8010
  GLX_PBUFFER_BIT = 4
  GLX_PBUFFER_HEIGHT = 0x8040
  GLX_PBUFFER_WIDTH = 0x8041
  GLX_RED_SIZE = 8
  GLX_RGBA_TYPE = 0x8014

  def self.ints(*values) = FFI::MemoryPointer.new(:int, values.size).write_array_of_int(values)

  # The name of a new object, from a function such as glGenBuffers.
  def self.generate(function) = ints(0).tap { |name| public_send(function, 1, name) }.read_uint

  # Makes a context current on a square surface, and gives the properties that name it to OpenCL.
  def self.open(side)
    display = XOpenDisplay(nil)
    raise IOError, "there is no X display; set DISPLAY" if display.null?

    wanted = ints(GLX_DRAWABLE_TYPE, GLX_PBUFFER_BIT, GLX_RED_SIZE, 8, 0)
    config = glXChooseFBConfig(display, 0, wanted, ints(0)).read_pointer
    context = glXCreateNewContext(display, config, GLX_RGBA_TYPE, nil, 1)
    surface = glXCreatePbuffer(display, config, ints(GLX_PBUFFER_WIDTH, side, GLX_PBUFFER_HEIGHT, side, 0))
    raise IOError, "GLX gave no context" if glXMakeContextCurrent(display, surface, surface, context).zero?

    [OpenCL::GL_CONTEXT_KHR, context, OpenCL::GLX_DISPLAY_KHR, display]
  end
end
