# frozen_string_literal: true

namespace :test do
  # A debug build has a folder of its own, so the release library is left as it is.
  desc "Run the Rust tests"
  task(:rust) { sh CargoBuild.environment("target"), CargoBuild.cargo, "test", "--locked", "--quiet" }
end

desc "Run the Rust tests and the quick specs"
task test: %w[compile test:rust spec:quick]
