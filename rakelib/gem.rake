# frozen_string_literal: true

require "rubygems/package"
require "tmpdir"

# Makes a precompiled gem. `gem build` makes the source gem.
module Packaging
  SERIES = %w[3.1 3.2 3.3 3.4 4.0].freeze
  KNOWS_GNU = Gem::Requirement.new(">= 3.3.22")

  class << self
    def precompiled(rubies, folder)
      spec = specification
      spec.required_ruby_version = requirement(rubies.map(&:series))
      spec.platform = platform
      spec.required_rubygems_version = KNOWS_GNU if spec.platform.version == "gnu"
      spec.extensions = []
      Dir.mktmpdir do |stage|
        spec.files.grep_v(%r{\A(ext/|Cargo\.)}).each { |file| copy(file, File.join(stage, file)) }
        rubies.each { |ruby| ruby.compile(File.join(stage, "lib")) }
        spec.files = Dir.glob("**/*", base: stage).select { |file| File.file?(File.join(stage, file)) }
        build(spec, stage, File.expand_path(folder))
      end
    end

    private

    def specification = Gem::Specification.load("opencl_rust.gemspec").dup

    def platform
      cpu, os, version = Gem::Platform.local.to_a
      version = nil if os == "darwin"
      version ||= c_library if os == "linux"
      Gem::Platform.new([cpu, os, version])
    end

    # RubyGems gives a gem for plain `linux` to Alpine too, whose C library is another.
    def c_library
      return "musl" if RbConfig::CONFIG["host_os"].include?("musl")
      return "gnu" if KNOWS_GNU.satisfied_by?(Gem.rubygems_version)

      warn "RubyGems #{Gem::VERSION} cannot install a gem for linux-gnu, so this one is for any linux. " \
           "To publish one that Alpine does not take, build it with RubyGems #{KNOWS_GNU}."
    end

    # Other Rubies then get the source gem. A requirement cannot leave a gap, so `series` must have none.
    def requirement(series)
      unknown = series - SERIES
      abort "Add Ruby #{unknown.first} to Packaging::SERIES first" if unknown.any?
      covered = SERIES[Range.new(*series.map { |one| SERIES.index(one) }.minmax)]
      abort "RUBIES must also name a Ruby #{(covered - series).join(", ")}" if (covered - series).any?
      [">= #{covered.first}", "< #{covered.last.succ}.dev"]
    end

    def copy(file, destination)
      FileUtils.mkdir_p(File.dirname(destination))
      FileUtils.cp(file, destination, preserve: true)
    end

    def build(spec, root, folder)
      FileUtils.mkdir_p(folder)
      Dir.chdir(root) { Gem::Package.build(spec, false, false, File.join(folder, spec.file_name)) }
    end
  end
end

namespace :gem do
  desc "Build this system's precompiled gem into pkg/, for this Ruby or for RUBIES=/path/to/ruby,..."
  task :native, [:folder] do |_task, arguments|
    rubies = OtherRuby.listed
    Packaging.precompiled(rubies.empty? ? [OtherRuby.new(RbConfig.ruby)] : rubies, arguments[:folder] || "pkg")
  end
end
