# frozen_string_literal: true

require "opencl_rust"
require_relative "host_blur"
require_relative "picture"

RADIUS = 6
FOLDER = File.expand_path("../../tmp", __dir__)

def milliseconds = Process.clock_gettime(Process::CLOCK_MONOTONIC, :float_millisecond)

def timed(step)
  start = milliseconds
  yield.tap { puts format("%<step>-28s %<time>9.2f ms", step:, time: milliseconds - start) }
end

def blur(picture, device)
  context = OpenCL.create_context(device)
  queue = context.create_command_queue(device)
  program = timed("Build") { context.create_program_with_source(File.read("#{__dir__}/blur.cl")).build }
  source, target = Array.new(2) { context.create_buffer(picture.pixels.bytesize) }
  pixels = "\0".b * target.size

  timed("Upload") { queue.enqueue_write_buffer(source, picture.pixels, blocking: true) }
  # Some drivers finish compiling at the first launch.
  ["Blur, first launch", "Blur"].each do |step|
    timed(step) { program.blur(queue, [picture.width, picture.height], source, target, RADIUS).wait }
  end
  timed("Download") { queue.enqueue_read_buffer(target, pixels, blocking: true) }
  Picture.new(picture.width, picture.height, pixels)
end

abort "usage: bin/demo [INPUT.png [OUTPUT.png]]" if ARGV.size > 2 || ARGV.any?(/\A-/)
input = ARGV.fetch(0) { File.join(FOLDER, "demo.png").tap { |path| Picture.draw.write(path) } }
output = ARGV.fetch(1, File.join(FOLDER, "blurred.png"))
picture = Picture.read(input)

begin
  device = OpenCL.compute.device
  puts "Device:  #{device.name} (#{device.platform.name})"
  puts "Picture: #{input}, #{picture.width} x #{picture.height}"
  blurred = blur(picture, device)
rescue OpenCL::Error => e
  abort "bin/demo: #{e.message}"
end

expected = timed("The same blur in plain Ruby") { HostBlur.call(picture.pixels, picture.width, RADIUS) }
abort "bin/demo: the device's picture differs from the host's" unless blurred.pixels == expected
blurred.write(output)
puts "Every pixel matches the host's. Wrote #{output}"
