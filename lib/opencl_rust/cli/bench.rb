# frozen_string_literal: true

module OpenCL
  module CLI
    # `opencl-rust bench`: measures the cost of a launch and the speed of transfers.
    class Bench
      SUMMARY = "Measure what a launch costs, and how fast data moves"
      OPERANDS = [].freeze
      OPTIONS = [["--seconds N", /\A\d*\.?\d+\z/, "How long each measurement runs (default 0.5)"],
                 Devices::CHOICE].freeze

      SOURCE = "kernel void touch(global float *x, global float *y, float a) { y[0] = a * x[0]; }"
      SIZES = [4 << 10, 1 << 20, 64 << 20].freeze
      BATCH = 100

      def run(seconds: 0.5)
        @seconds = seconds.to_f
        @queue = OpenCL.compute.queue
        puts "#{@queue.device.name} (#{@queue.platform.name}); each figure is a median"
        jobs = launches.merge(*SIZES.select { _1 <= @queue.device.max_mem_alloc_size }.map { |size| transfers(size) })
        jobs.each.with_index(1) do |(label, job), number|
          print "[#{number.to_s.rjust(2)}/#{jobs.size}] #{label.ljust(34)}"
          puts job.call
        end
        true
      end

      private

      def context = @queue.context

      def launches
        program = context.create_program_with_source(SOURCE).build
        arguments = [@queue, [1], context.create_buffer(4), context.create_buffer(4), 2.0]
        { "Launch" => -> { duration(median { BATCH.times { program.touch(*arguments) } } / BATCH) },
          "Launch and finish" => -> { duration(median { program.touch(*arguments) && @queue.finish }) } }
      end

      def transfers(size)
        hosts = { "a String" => -> { "\1".b * size } }
        hosts["pinned memory"] = -> { context.create_host_buffer(size) } if size == SIZES.last
        hosts.flat_map do |kind, host|
          [["Write #{Table.bytes(size)} from #{kind}", lambda {
                                                         rate(@queue.method(:enqueue_write_buffer), host.call, size)
                                                       }],
           ["Read #{Table.bytes(size)} into #{kind}", lambda {
                                                        rate(@queue.method(:enqueue_read_buffer), host.call, size)
                                                      }]]
        end.to_h
      end

      def rate(command, host, size)
        buffer = context.create_buffer(size)
        @queue.enqueue_write_buffer(buffer, host, blocking: true)
        seconds = median { command.call(buffer, host, blocking: true) }
        duration(seconds) + format("%10.2f GB/s", size / seconds / 1e9)
      ensure
        buffer&.release
      end

      def duration(seconds) = format("%10.1f us", seconds * 1e6)

      # The median time of the block, in seconds. The first run is left out, since drivers compile and allocate on first
      # use.
      def median(&)
        time(&)
        deadline = now + @seconds
        times = [time(&)]
        times << time(&) while now < deadline
        times.sort[times.size / 2]
      end

      def time
        start = now
        yield
        (now - start).tap { @queue.finish }
      end

      def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)
    end
  end
end
