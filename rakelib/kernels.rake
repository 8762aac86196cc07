# frozen_string_literal: true

require "etc"
require_relative "kernels/foreign_compilers"
require_relative "../spec/support/c_library"

KERNEL_SOURCES = File.expand_path("../tmp/kernels", __dir__)

def thorough? = !ENV.fetch("THOROUGH", "").empty?
def installed?(program) = ENV.fetch("PATH").split(File::PATH_SEPARATOR).any? { File.executable?("#{_1}/#{program}") }

def specs_posing(kind, options, env = {})
  mkdir_p(folder = "#{KERNEL_SOURCES}/#{kind}")
  parallel_rspec("spec/compute", options:, env: { "LIBOPENCL_SO" => CLibrary.posing, "POSE_SOURCES" => folder, **env })
end

# Gives whether every source passes, using every core.
def passes?(check, sources)
  shares = sources.group_by.with_index { |_, index| index % Etc.nprocessors }.values
  threads = shares.map { |share| Thread.new { share.to_h { [_1.path, _1.public_send(check)] }.compact } }
  complaints = {}.merge(*threads.map(&:value))
  complaints.first(5).each { |path, complaint| puts "#{path}: #{complaint}" }
  puts "#{check}: #{sources.size - complaints.size} of #{sources.size} sources pass"
  complaints.empty?
end

namespace :spec do
  desc "Run the quick array specs on a CPU that poses as a lesser GPU; THOROUGH=1 runs all, and then with doubles"
  task posing: :compile do
    rm_rf KERNEL_SOURCES
    specs_posing("floats", thorough? ? [] : %w[--tag ~thorough])
    specs_posing("doubles", %w[--tag ~alone], "POSE_DOUBLES" => "1") if thorough?
  end
end

namespace :lint do
  desc "Check the sources that spec:posing has kept for other makers' compilers; THOROUGH=1 compiles every one"
  task :kernels do
    floats, doubles = %w[floats doubles].map do |kind|
      Dir["#{KERNEL_SOURCES}/#{kind}/*.cl"].map { ForeignCompilers.new(_1, doubles: kind == "doubles") }
                                           .select(&:generated?)
    end
    abort "There are no sources. Run `rake spec:posing` first." if floats.empty?

    all = floats + doubles
    templates = floats.group_by(&:template).values.map { _1.max_by(&:size) }
    checks = { reserved_names: all, strict: all, gfx1030: thorough? ? all : templates }
    if installed?("ocloc")
      checks[:tgllp] = thorough? ? floats : templates
    else
      puts("tgllp: ocloc is not installed")
    end
    abort "Some sources do not pass" unless checks.map { |check, sources| passes?(check, sources) }.all?
  end
end
