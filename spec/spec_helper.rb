# frozen_string_literal: true

require "opencl_rust"
require "timeout"

# A spec file must make no OpenCL call while it loads: `it_alone` forks once all of them have loaded.
%w[
  capabilities child_process driver_answers fixtures forms isolation matchers method_coverage recorder shared_objects
].each { |name| require_relative "support/#{name}" }

Warning[:experimental] = false # IO::Buffer

RSpec.configure do |config|
  config.disable_monkey_patching!
  config.expect_with(:rspec) { |expectations| expectations.max_formatted_output_length = 1000 }
  config.fail_if_no_examples = true
  config.order = :random

  [Capabilities, ChildProcess, DriverAnswers, Fixtures, Matchers, SharedObjects].each { config.include _1 }
  [Forms, Isolation::Examples].each { |macros| config.extend macros }

  config.before(:suite) do
    MethodCoverage.start if ENV["METHOD_COVERAGE"]
    Isolation.start
  end
  config.after(:suite) { Isolation.stop }
  config.after(:suite) { MethodCoverage.finish if ENV["METHOD_COVERAGE"] }

  config.before { |example| needs(*example.metadata[:needs]) }
  config.around do |example|
    Timeout.timeout(example.metadata[:hang_limit] || Integer(ENV.fetch("HANG_LIMIT", 180))) { example.run }
  end
end
