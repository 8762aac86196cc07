# frozen_string_literal: true

require "socket"

# Examples that need a process of their own: another OpenCL library, a fresh driver, or process-wide changes.
#
# Drivers do not survive a fork. So a server is forked before the first OpenCL call, and forks again for each example.
module Isolation
  BODIES = [] # rubocop:disable Style/MutableConstant

  # These define examples whose bodies can use `let` and helpers. Hooks do not run in the child.
  module Examples
    def it_alone(description, hang_limit: Integer(ENV.fetch("HANG_LIMIT", 120)), **metadata, &body)
      index = BODIES.push([self, body, hang_limit]).size - 1
      location = caller.grep_v(/#{__FILE__}/o)
      it(description, :alone, caller: location, hang_limit: hang_limit + 30, **metadata) do
        outcome, text = Isolation.run(index)
        skip text if outcome == :skipped
        raise RSpec::Expectations::ExpectationNotMetError, text unless outcome == :passed
      end
    end

    # Runs on the CPU driver in the pose of a lesser GPU. posing_library.c lists the variables of `pose`.
    def it_posing(description, pose: {}, **metadata, &body)
      it_alone(description, **metadata) do
        skip "only Linux's loader can be stood in front of" unless RUBY_PLATFORM.include?("linux")
        ENV.update("LIBOPENCL_SO" => CLibrary.posing, **pose)
        skip "only PoCL and Intel's runtime can pose" unless platform.name.match?(/Portable|Intel/)
        instance_exec(&body)
      end
    end

    # Runs against the recording library, which then must have seen no misuse.
    def it_recorded(description, version: "3.0", extensions: [], **metadata, &body)
      it_alone(description, recorded: true, **metadata) do
        Recorder.start(version:, extensions:)
        instance_exec(&body)
        expect(Recorder.misuses).to be_empty
      end
    end
  end

  class << self
    def start
      return if BODIES.empty? || !Process.respond_to?(:fork)

      @socket, served = UNIXSocket.pair
      @server = fork do
        @socket.close
        served.each_line { |index| Marshal.dump(supervise(*BODIES[index.to_i]), served) }
      ensure
        exit!
      end
      served.close
    end

    # Waiting for the server makes its children's CPU time count as this process's.
    def stop
      return unless @server

      @socket.close_write
      Process.wait(@server)
    end

    def run(index)
      return [:skipped, "this system cannot fork"] unless @server

      @socket.puts(index)
      outcome, text, called = Marshal.load(@socket) # rubocop:disable Security/MarshalLoad
      MethodCoverage.credit(called) if called
      [outcome, text]
    end

    private

    def supervise(group, body, hang_limit)
      reader, writer = IO.pipe
      pid = fork { report(writer) { group.new.instance_exec(&body) } }
      writer.close
      Process.kill(:KILL, pid) unless (ended = reader.wait_readable(hang_limit))
      answer = reader.read
      status = Process.wait2(pid).last
      return Marshal.load(answer) unless answer.empty? # rubocop:disable Security/MarshalLoad

      [:failed, ended ? "the process died: #{status}" : "still running after #{hang_limit} s"]
    ensure
      reader.close
    end

    def report(writer, &)
      writer.write(Marshal.dump([*outcome_of(&), MethodCoverage.called]))
    ensure
      exit!
    end

    def outcome_of
      yield
      [:passed, nil]
    rescue RSpec::Core::Pending::SkipDeclaredInExample => e
      [:skipped, e.argument]
    rescue Exception => e # rubocop:disable Lint/RescueException
      [:failed, ["#{e.class}: #{e.message}", *e.backtrace.grep_v(%r{/rspec|#{__FILE__}}o).first(6)].join("\n")]
    end
  end
end
