# frozen_string_literal: true

module OpenCL
  # The Ruby thread that runs the blocks of OpenCL callbacks. The native library starts such a thread whenever it needs
  # one.
  module Callbacks
    class << self
      def start(generation)
        Thread.new do
          Thread.current.name = "opencl-callbacks"
          # A new thread inherits its creator's interrupt mask, and a thread that cannot be killed would hang the exit.
          Thread.handle_interrupt(Object => :immediate) { nil while reporting(Exception) { _run_next(generation) } }
        ensure
          leave(generation)
        end
      end

      # Runs a block on the caller's thread. Only StandardError is caught, so that an interrupt still gets through.
      def call(block, *args) = reporting(StandardError) { block.call(*args) }

      private

      # Runs the block, and prints an exception of this `kind` instead of raising it.
      def reporting(kind)
        yield
      rescue kind => e
        $stderr.write("opencl_rust: a callback raised an exception\n#{e.full_message(highlight: false)}\n")
        true
      end

      def leave(generation)
        _leave(generation) if Thread.main.alive?
      rescue ThreadError
        nil # The process is exiting, so no thread can take over.
      end
    end
  end
  private_constant :Callbacks
end
