# frozen_string_literal: true

require "stringio"

# Data, and small routines around it. This file does not need RSpec.
module Fixtures
  def zeros(size) = "\0".b * size
  def ints(*values) = values.flat_map { |value| Array(value) }.pack("l*")

  # Bytes that differ from their neighbours, so that a wrong offset shows.
  def noise(size, seed = 1) = Random.new(seed).bytes(size)

  def buffer_of(bytes) = context.create_buffer(bytes.bytesize, flags: OpenCL::MEM_COPY_HOST_PTR, host_ptr: bytes)

  def bytes_in(buffer, through: queue)
    zeros(buffer.size).tap { |bytes| through.enqueue_read_buffer(buffer, bytes, blocking: true) }
  end

  def ints_in(buffer, **options) = bytes_in(buffer, **options).unpack("l*")

  def pointer_to(bytes) = FFI::MemoryPointer.new(bytes.bytesize).put_bytes(0, bytes)

  def address_of(object) = object.to_ptr.address

  # Four bytes a pixel.
  def rgba = OpenCL::ImageFormat.new(OpenCL::RGBA, OpenCL::UNSIGNED_INT8)

  def new_queue(options = {}) = context.create_command_queue(device, options)

  # Yields a user event that holds commands back, and completes it afterwards unless the block has set it.
  def gated
    gate = context.create_user_event
    yield gate
  ensure
    gate.set_status(OpenCL::COMPLETE) if gate && gate.command_execution_status.to_i.positive?
  end

  # Runs the block on a thread of its own, so that no stale stack slot keeps its objects alive.
  def dropping(&block)
    Thread.new do
      Thread.current.report_on_exception = false
      block.call
      RSpec::Matchers.clear_generated_description if defined?(RSpec::Matchers) # It holds the last value matched.
    end.join
  end

  # Collects, moves what can be moved, and overwrites what was freed.
  def churn
    GC.start
    GC.compact if GC.respond_to?(:compact)
    [64, 256, 4096, 65_536].each { |size| Array.new(32) { "\xAA".b * size } }
    nil
  end

  # Polls until the block is truthy, collecting garbage in between. Gives the block's last value.
  def eventually(seconds = 10)
    deadline = Process.clock_gettime(Process::CLOCK_MONOTONIC) + seconds
    until (value = yield) || Process.clock_gettime(Process::CLOCK_MONOTONIC) > deadline
      GC.start
      sleep 0.005
    end
    value
  end

  def under_gc_stress
    GC.stress = true
    yield
  ensure
    GC.stress = false
  end

  def stderr_of
    original = $stderr
    $stderr = StringIO.new
    yield
    $stderr.string
  ensure
    $stderr = original
  end
end
