# frozen_string_literal: true

require "tmpdir"
require_relative "parallel/parallel_specs"
require_relative "../spec/support/method_coverage"

def rspec(*arguments, env: {}, &on_exit)
  arguments = ["spec"] if arguments.empty?
  sh(env, *ParallelSpecs::RSPEC, *arguments, &on_exit)
end

def parallel_rspec(*files, **settings)
  abort "The specs failed" unless ParallelSpecs.new(files, **settings).run
end

# The `.icd` text of each driver: the system's, those in the folders of OPENCL_VENDORS, and Oclgrind.
def installed_drivers
  folders = ["/etc/OpenCL/vendors", *ENV.fetch("OPENCL_VENDORS", "").split(File::PATH_SEPARATOR)]
  registered = folders.flat_map { |folder| Dir[File.join(folder, "*.icd")] }.map { |file| File.read(file).strip }
  registered | Dir["/usr/{,local/}lib{,/oclgrind}/liboclgrind-rt-icd.so"]
end

# Yields the environment in which the loader sees that driver alone.
def with_driver(library)
  Dir.mktmpdir do |folder|
    File.write(File.join(folder, "only.icd"), "#{library}\n")
    # Rusticl offers no device until it is told which. llvmpipe is the CPU.
    yield "OCL_ICD_VENDORS" => folder, "RUSTICL_ENABLE" => ENV.fetch("RUSTICL_ENABLE", "llvmpipe")
  end
end

def device?(env)
  system(env, FileUtils::RUBY, "-Ilib", "-ropencl_rust", "-e", "OpenCL.platforms.each(&:devices)", err: File::NULL)
end

desc "Run the quick and the thorough specs on the first device, in one process"
task(spec: :compile) { rspec }

namespace :spec do
  desc "Run the specs that are not tagged :thorough, on every core; METHOD_COVERAGE=1 also traces the public methods"
  task quick: "compile:debug" do
    Dir.mktmpdir do |reports|
      parallel_rspec("spec", options: %w[--tag ~thorough], env: { "METHOD_COVERAGE_REPORTS" => reports })
      MethodCoverage.verify_reports(reports) if ENV["METHOD_COVERAGE"]
    end
  end

  desc "Run the specs that are tagged :thorough, on every core"
  task(thorough: :compile) { parallel_rspec("spec", options: %w[--tag thorough]) }

  desc "Run the classic specs, and the array specs that take a queue, on the second of two devices in one context"
  task second_device: :compile do
    arrays = Dir["spec/compute/**/*_spec.rb"].grep_v(/examples_spec/).select { File.read(_1).match?(/queue\b/) }
    env = { "SECOND_DEVICE" => "1", "POCL_DEVICES" => ENV.fetch("POCL_DEVICES", "pthread pthread") }
    parallel_rspec("spec/classic", "spec/speed_paths", *arrays, options: %w[--tag ~thorough --tag ~alone], env:)
  end

  desc "Run the specs on each installed driver; OPENCL_VENDORS lists more folders of .icd files"
  task drivers: :compile do
    verdicts = installed_drivers.to_h do |library|
      verdict = with_driver(library) do |env|
        if device?(env)
          rspec(env:) { |passed, _| break passed ? :passed : :failed }
        else
          :"has no device"
        end
      end
      [library, verdict]
    end
    verdicts.each { |library, verdict| puts "#{library}: #{verdict}" }
    abort "The specs must pass on every driver" if verdicts.value?(:failed) || !verdicts.value?(:passed)
  end
end
