# frozen_string_literal: true

# A kernel moves particles inside an OpenGL buffer, and OpenGL draws them: ruby particles.rb [OUTPUT.png [FRAMES]]
# The particles never leave the GPU. It needs an X display on that GPU.
require "chunky_png"
require "opencl_rust"
require_relative "support/open_gl"

count = 400_000
side = 768
frames = Integer(ARGV.fetch(1, 300))

device = OpenCL.compute.device
context = OpenCL.create_context(device, properties: [*GL.open(side), OpenCL::CONTEXT_PLATFORM, device.platform])
gpu = OpenCL::Compute.new(context.create_command_queue(device))
kernels = gpu.load("#{__dir__}/particles.cl")

vertices = GL.generate(:glGenBuffers)
GL.glBindBuffer(GL::ARRAY_BUFFER, vertices)
GL.glBufferData(GL::ARRAY_BUFFER, count * OpenCL::Float4.size, nil, GL::DYNAMIC_DRAW)
GL.glVertexPointer(2, GL::FLOAT, OpenCL::Float4.size, nil)
GL.glEnableClientState(GL::VERTEX_ARRAY)
GL.glEnable(GL::BLEND)
GL.glBlendFunc(GL::ONE, GL::ONE)
GL.glColor3f(0.06, 0.1, 0.2)
particles = context.create_from_gl_buffer(vertices)

frames.times do |frame|
  # Each side finishes with the buffer before the other takes it.
  GL.glFinish
  gpu.queue.enqueue_acquire_gl_objects(particles)
  kernels.place(particles, gpu.random(seed: 1).normal([count, 2]), global: count) if frame.zero?
  kernels.move(particles, 0.005, global: count)
  gpu.queue.enqueue_release_gl_objects(particles).wait

  GL.glClear(GL::COLOR_BUFFER_BIT)
  GL.glDrawArrays(GL::POINTS, 0, count)
end

pixels = "\0".b * (side * side * 3)
GL.glReadPixels(0, 0, side, side, GL::RGB, GL::UNSIGNED_BYTE, pixels)
ChunkyPNG::Image.from_rgb_stream(side, side, pixels).flip.save(ARGV.fetch(0, "particles.png"))
