# frozen_string_literal: true

# The program that the doctor's children run: probe.rb ANSWER_FILE QUESTION [ARGUMENT]

require "json"
require "opencl_rust"
require_relative "../inventory"
require_relative "array_probe"

module OpenCL
  # The namespace of the command, of which a child process loads only a few files.
  module CLI
    # The questions that the doctor asks in a child process, because a driver may crash or hang on them.
    module Probe
      extend ArrayProbe

      SOURCE = "kernel void square(global int *x) { x[get_global_id(0)] *= x[get_global_id(0)]; }"
      NUMBERS = [*1..64].freeze

      class << self
        def answer(question, *arguments)
          { value: public_send(question, *arguments) }
        rescue StandardError, LoadError => e
          { complaint: "fails: #{String.new(e.message, encoding: Encoding::UTF_8).scrub}" }
        end

        def library = String.new(Native.library_name, encoding: Encoding::UTF_8).scrub
        def opens(name) = !FFI::DynamicLibrary.open(name, FFI::DynamicLibrary::RTLD_LAZY).nil?

        def platforms
          Inventory.take
        rescue Error::PLATFORM_NOT_FOUND_KHR
          []
        end

        def kernel(id)
          platform, device = id.split(":").map(&:to_i)
          squares = squares_on(OpenCL.platforms.fetch(platform).devices.fetch(device))
          squares == NUMBERS.map { _1 * _1 } or raise "the result is wrong"
        end

        private

        def squares_on(device)
          context = OpenCL.create_context(device)
          queue = context.create_command_queue(device)
          bytes = NUMBERS.pack("l*")
          buffer = context.create_buffer(bytes.bytesize, flags: MEM_COPY_HOST_PTR, host_ptr: bytes)
          context.create_program_with_source(SOURCE).build.square(queue, [NUMBERS.size], buffer)
          queue.enqueue_read_buffer(buffer, bytes, blocking: true)
          bytes.unpack("l*")
        end
      end
    end

    File.binwrite(ARGV.first, JSON.generate(Probe.answer(*ARGV.drop(1))))
  end
end
