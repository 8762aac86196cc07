# frozen_string_literal: true

require_relative "ext/opencl_rust/cargo_build"

desc "Build the native library into lib/opencl_rust"
task :compile do
  CargoBuild.run("target", "lib/opencl_rust")
end

task default: :spec
