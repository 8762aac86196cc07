# frozen_string_literal: true

require "open3"
require "tmpdir"

namespace :lint do
  desc "Check the Rust source with rustfmt and Clippy"
  task :rust do
    sh CargoBuild.cargo, "fmt", "--check"
    sh CargoBuild.environment("target"), CargoBuild.cargo, "clippy", "--locked", "--all-targets", "--", "-D", "warnings"
  end

  desc "Check that a call of Ruby without the GVL does not compile"
  task :misuse do
    check = [CargoBuild.cargo, "check", "--locked", "--features", "misuse", "--message-format", "short"]
    log, = Open3.capture2e(CargoBuild.environment("target"), *check)
    found = log.scan(/misuse\.rs:\d+:\d+: error\[(E\d+)\]/).flatten.sort
    # One call needs `unsafe`, and two lack a trait.
    abort "#{log}\nEach mistake in misuse.rs must be refused." unless found == %w[E0133 E0277 E0277]
  end

  desc "Check the Ruby source with RuboCop"
  task(:ruby) { ruby "-S", "rubocop" }

  desc "Check that sig/ is valid, current and complete, and that the calls of the quicker specs fit it"
  task rbs: :compile do
    Dir.mktmpdir do |fresh|
      ruby "rakelib/signatures/generate.rb", fresh
      stale = Dir.children(fresh).reject { |name| File.read("#{fresh}/#{name}") == File.read("sig/generated/#{name}") }
      abort "sig/generated is out of date (#{stale.join(", ")}). Run `rake sig`." if stale.any?
    end
    ruby "-e", "load Gem.bin_path('rbs', 'rbs')", "--", "-I", "sig", "validate", "--silent"
    ruby "rakelib/signatures/compare.rb"
    # The examples' specs only start other programs, whose calls are not checked.
    files = Dir["spec/classic/*_spec.rb"].grep_v(/examples_spec/) +
            Dir["spec/compute/**/{array,expression,fusion,image,index,kernels,profile,random,scope,view}_spec.rb"]
    parallel_rspec(*files, options: %w[--require ./rakelib/signatures/runtime_check])
  end
end

desc "Run every linter and type check"
task lint: %w[lint:ruby lint:rust lint:misuse lint:rbs]
