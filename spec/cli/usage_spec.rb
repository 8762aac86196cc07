# frozen_string_literal: true

require_relative "command_line"

RSpec.describe "opencl-rust" do
  include_context "with the command"

  it "lists its commands" do
    expect(opencl_rust("--help")).to exit_with(0).and print_out("devices", "doctor", "build", "check", "bench")
  end

  it "lists a command's options" do
    expect(opencl_rust("build", "--help")).to exit_with(0).and print_out("build FILE.cl", "--options", "--device")
  end

  it "prints its version" do
    expect(opencl_rust("--version")).to print_only("opencl-rust #{OpenCL::GEM_VERSION}")
  end

  { [] => "missing command", %w[device] => "unknown command: device", %w[devices --xml] => "invalid option: --xml",
    %w[build] => "usage: opencl-rust build FILE.cl", %w[devices all] => "usage: opencl-rust devices",
    %w[check] => "usage: opencl-rust check SCRIPT.rb",
    %w[bench --seconds soon] => "invalid argument: --seconds soon",
    %w[doctor --timeout 0] => "invalid argument: --timeout 0" }.each do |arguments, message|
    it "refuses #{arguments}" do
      expect(opencl_rust(*arguments)).to exit_with(2).and complain_of(message)
    end
  end

  it "is not loaded with the gem, and adds no public constant" do
    expect(in_child(<<~RUBY)).to print_only("false", "true", "[]")
      before = OpenCL.constants
      p OpenCL.const_defined?(:CLI), require("opencl_rust/cli"), OpenCL.constants - before
    RUBY
  end
end
