# frozen_string_literal: true

require "tmpdir"
%w[finding reader].each { |name| require_relative "check/#{name}" }

module OpenCL
  module CLI
    # `opencl-rust check SCRIPT.rb`: runs a program on the simulator Oclgrind, and reports overruns and races.
    class Check
      SUMMARY = "Run a program on the simulator Oclgrind, and report each overrun and race in its kernels"
      OPERANDS = ["SCRIPT.rb", "[ARGUMENTS...]"].freeze
      OPTIONS = [].freeze

      NO_OCLGRIND = "check needs Oclgrind, and there is no `oclgrind` on the PATH. Debian and Ubuntu: apt install " \
                    "oclgrind. Elsewhere, see https://github.com/jrprice/Oclgrind."
      # By default Oclgrind falls silent after a thousand reports, which a single kernel can cause.
      SETTINGS = %W[--data-races --max-errors #{(2**31) - 1} --global-mem-size #{2**31}].freeze

      def run(script, *arguments)
        File.open(script, &:getbyte)
        count = 0
        status = simulate(script, arguments) do |stream|
          Reader.new(stream).each_new_finding do |finding|
            $stderr.write("\n", finding.to_s, "\n")
            count += 1
          end
        end
        $stderr.write("\n", verdict(count, status), "\n")
        count.zero? && status.success?
      end

      private

      # Runs the script under Oclgrind, yields the stream of reports, and returns the script's exit status. The stream
      # is a named pipe, which keeps millions of reports off the disk.
      def simulate(script, arguments)
        Dir.mktmpdir("opencl-check") do |folder|
          File.mkfifo(journal = File.join(folder, "journal"))
          # The pipe is opened for writing too, so that it never reaches end of file. END_MARK ends it once the script
          # has exited.
          File.open(journal, "r+b") do |stream|
            program = start(journal, script, arguments)
            waiter = Thread.new { Process.wait2(program).last.tap { File.write(journal, "\n#{Reader::END_MARK}") } }
            yield stream
            waiter.value
          end
        end
      rescue NotImplementedError
        raise ArgumentError, "check needs named pipes, which this system lacks"
      end

      def start(journal, script, arguments)
        env = { "OPENCL_RUST_CHECK_JOURNAL" => journal, "OPENCL_DEVICE" => nil, "LIBOPENCL_SO" => nil }
        own_folders = $LOAD_PATH.map(&:to_s).select { File.directory?(File.join(_1, "opencl_rust")) }
        ruby = [RbConfig.ruby, *own_folders.map { "-I#{_1}" }]
        spawn(env, "oclgrind", *SETTINGS, "--log", journal, *ruby, "--", script, *arguments)
      rescue Errno::ENOENT
        raise ArgumentError, NO_OCLGRIND
      end

      def verdict(count, status)
        found = count.zero? ? "No overrun and no race was found" : "#{count} finding#{"s" if count > 1}"
        return "#{found}." if status.success?

        ending = status.signaled? ? "by SIG#{Signal.signame(status.termsig)}" : "with status #{status.exitstatus}"
        "#{found}, and the program ended #{ending}."
      end
    end
  end
end
