# frozen_string_literal: true

require "json"
require "rbconfig"
require "tmpdir"

module OpenCL
  module CLI
    class Doctor
      # Asks the questions of probe.rb, each in a separate child process.
      class Child
        PROBE = File.join(__dir__, "probe.rb")

        # An answer has either a `value` or a `complaint`. It is `fatal` if the process crashed or hung.
        Answer = ::Struct.new(:value, :complaint, :fatal, keyword_init: true)

        def initialize(seconds)
          @seconds = seconds
        end

        # Returns the Answer. The child writes it to a file, since drivers print to both stdout and stderr.
        def ask(question, *arguments, env: {})
          Dir.mktmpdir do |folder|
            file = File.join(folder, "answer")
            status = finish(start(env, file, question.to_s, *arguments))
            next Answer.new(complaint: ending(status), fatal: true) unless status&.success? && File.size?(file)

            Answer.new(**JSON.parse(File.binread(file), symbolize_names: true))
          end
        end

        private

        def start(env, *arguments)
          no_core = Process.const_defined?(:RLIMIT_CORE) ? { rlimit_core: 0 } : {}
          spawn({ "RUBYLIB" => $LOAD_PATH.join(File::PATH_SEPARATOR), **env }, RbConfig.ruby, PROBE, *arguments,
                in: File::NULL, out: File::NULL, err: File::NULL, **no_core)
        end

        # Waits for the child and returns its status, or kills it after the timeout and returns nil.
        def finish(pid)
          waiter = Process.detach(pid)
          waiter.join(@seconds)&.value
        ensure
          Process.kill(:KILL, pid) if waiter&.alive?
        end

        def ending(status)
          return "hangs: there was no answer in #{@seconds} s" unless status

          cause = status.signaled? ? "SIG#{Signal.signame(status.termsig)}" : "status #{status.exitstatus}"
          "crashes: the process ended with #{cause}"
        end
      end
    end
  end
end
