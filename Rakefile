# frozen_string_literal: true

require_relative "ext/opencl_rust/cargo_build"

desc "Build the native library into lib/opencl_rust"
task :compile do
  CargoBuild.run("target", "lib/opencl_rust")
end

namespace :compile do
  desc "Build it unoptimised and with overflow checks, in a fraction of the time, as `bin/test` does"
  task(:debug) { CargoBuild.run("target", "lib/opencl_rust", profile: "dev") }
end

task default: :spec
