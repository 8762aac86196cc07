# frozen_string_literal: true

namespace :test do
  desc "Run the Rust tests"
  task(:rust) { sh CargoBuild.environment("target"), CargoBuild.cargo, "test", "--locked", "--quiet" }
end

desc "Run the Rust tests and the quick specs"
task test: %w[compile:debug test:rust spec:quick]
