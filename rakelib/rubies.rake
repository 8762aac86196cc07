# frozen_string_literal: true

# A Ruby that need not be the one running Rake.
OtherRuby = Struct.new(:path) do
  # Those that RUBIES lists, with commas between.
  def self.listed = ENV.fetch("RUBIES", "").split(",").map { |path| new(path.strip) }

  def series
    @series ||= IO.popen([path, "--disable-gems", "-e", "print RUBY_VERSION"], &:read)[/\A\d+\.\d+/] or
      abort "#{path} is not a Ruby"
  rescue SystemCallError => e
    abort "Cannot run a Ruby of RUBIES: #{e.message}"
  end

  # Builds the library into the folder of `lib` where this Ruby looks first, and gives that folder.
  def compile(lib)
    target = path == RbConfig.ruby ? "target" : "target/ruby-#{series}"
    File.join(lib, "opencl_rust", series).tap do |folder|
      system(path, "-r./ext/opencl_rust/cargo_build", "-e", "CargoBuild.run(*ARGV)", target, folder) or abort
    end
  end
end

namespace :spec do
  desc "Run the specs on other Rubies, each with its own ffi and RSpec: RUBIES=/path/to/ruby,..."
  task :rubies do
    abort "Name them: rake spec:rubies RUBIES=/path/to/ruby,..." if OtherRuby.listed.empty?
    OtherRuby.listed.each do |ruby|
      folder = ruby.compile("lib")
      sh ruby.path, "-r./rakelib/parallel/parallel_specs", "-e", "exit ParallelSpecs.new(ARGV).run", "spec"
    ensure
      rm_rf folder if folder # Left there, it would hide what `rake compile` builds later.
    end
  end
end
