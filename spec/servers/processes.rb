# frozen_string_literal: true

require "socket"
require "timeout"
require "tmpdir"

# Starts programs in a folder of their own, and stops them after the example. Servers listen on the loopback address.
RSpec.shared_context "with servers" do
  let(:folder) { Dir.mktmpdir("opencl-servers") }
  let(:started) { [] }
  let(:gpu) { OpenCL::Compute.new(queue) }

  before { skip_on(/Oclgrind/, "would take hours over this job") }

  after do
    started.reverse_each { |pid| stop(pid) }
    FileUtils.rm_rf(folder)
  end

  def example(name) = File.expand_path("../../examples/servers/#{name}", __dir__)
  def free_port = TCPServer.open("127.0.0.1", 0) { _1.addr[1] }
  def log(name) = File.read(File.join(folder, "#{name}.log"), encoding: "BINARY")
  def ruby_command(*arguments) = [RbConfig.ruby, "-I", ChildProcess::LIB, *arguments]

  def gem_command(name, *arguments)
    ruby_command(Gem.bin_path(name, name), *arguments)
  rescue Gem::Exception
    skip "#{name} is not installed"
  end

  def start(name, *command, env: {})
    output = File.join(folder, "#{name}.log")
    started << spawn(env, *command, chdir: folder, pgroup: true, in: File::NULL, %i[out err] => [output, "w"])
    started.last
  rescue Errno::ENOENT
    skip "#{command.first} is not installed"
  end

  def stop(pid)
    Process.kill(:KILL, -pid)
    Process.wait(pid)
  rescue Errno::ESRCH, Errno::ECHILD
    nil
  end

  def ends_of_logs = Dir.glob("#{folder}/*.log").map { "#{_1}:\n#{File.readlines(_1).uniq.last(15).join}" }.join

  # What the block gives, once that is true.
  def wait_for(what, seconds: 90)
    deadline = Time.now + seconds
    until (found = yield)
      raise "#{what} did not happen.\n#{ends_of_logs}" if Time.now > deadline

      sleep 0.005
    end
    found
  end
end
