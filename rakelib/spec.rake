# frozen_string_literal: true

require "tmpdir"

def rspec(*arguments, env: {}, &on_exit)
  arguments = ["spec"] if arguments.empty?
  sh(env, FileUtils::RUBY, "-e", "require 'rspec/core'; RSpec::Core::Runner.invoke", "--", *arguments, &on_exit)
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

desc "Run the specs on the first device"
task(spec: :compile) { rspec }

namespace :spec do
  desc "Run the specs, and fail if a public method is never called"
  task(coverage: :compile) { rspec(env: { "METHOD_COVERAGE" => "1" }) }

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
