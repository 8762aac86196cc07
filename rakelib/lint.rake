# frozen_string_literal: true

namespace :lint do
  desc "Check the Rust source with rustfmt and Clippy"
  task :rust do
    sh CargoBuild.cargo, "fmt", "--check"
    sh CargoBuild.environment("target"), CargoBuild.cargo, "clippy", "--locked", "--all-targets", "--", "-D", "warnings"
  end

  desc "Check the Ruby source with RuboCop"
  task(:ruby) { ruby "-S", "rubocop" }
end

desc "Run every linter and type check"
task lint: %w[lint:ruby lint:rust]
