# frozen_string_literal: true

require "open3"
require "rbconfig"

# Runs Ruby code in a new process, for what depends on how a process starts or ends.
module ChildProcess
  LIB = File.expand_path("../../lib", __dir__)
  PRELUDE = <<~RUBY.tr("\n", ";").freeze
    require "opencl_rust"
    require #{File.join(__dir__, "shared_objects").dump}
    require #{File.join(__dir__, "fixtures").dump}
    extend SharedObjects, Fixtures
    $stdout.sync = true
  RUBY

  Result = Struct.new(:out, :err, :status) do
    def success? = status.success? || false
    def lines = out.lines(chomp: true)
  end

  # Returns the child's `out`, `err` and `status`, and raises if it is still running after `timeout` seconds.
  # Unless `bare`, the gem is loaded, and the code can use the methods of SharedObjects and Fixtures.
  def in_child(code, env: {}, timeout: 60, bare: false)
    command = [RbConfig.ruby, "-I", LIB, "-e", bare ? code : PRELUDE + code]
    Open3.popen3(env, *command, pgroup: true, rlimit_core: 0) do |input, *outputs, waiter|
      input.close
      readers = outputs.map { |output| Thread.new { output.read } }
      hung = !waiter.join(timeout) && Process.kill(:KILL, -waiter.pid)
      result = Result.new(*readers.map(&:value), waiter.value)
      raise "the child was still running after #{timeout} s: #{result.inspect}" if hung

      result
    end
  end

  # Runs a program of examples/ in `folder`. It sees the libraries that the specs do.
  def run_example(name, *arguments, folder: ".")
    path = File.expand_path("../../examples/#{name}.rb", __dir__)
    in_child("$LOAD_PATH.concat(#{$LOAD_PATH.map(&:to_s)}); Dir.chdir(#{folder.dump}); " \
             "ARGV.replace(#{arguments.map(&:to_s)}); load #{path.dump}", bare: true, timeout: 170)
  end
end
