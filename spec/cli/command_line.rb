# frozen_string_literal: true

require "fileutils"
require "tmpdir"

RSpec.shared_context "with the command" do
  let(:folder) { Dir.mktmpdir("opencl-rust") }

  after { FileUtils.rm_rf(folder) }

  def opencl_rust(...) = run_program("exe/opencl-rust", ...)

  def run_program(path, *arguments, env: {})
    command = [RbConfig.ruby, "-I", ChildProcess::LIB, File.expand_path("../../#{path}", __dir__)]
    out, err, status = Open3.capture3(env, *command, *arguments, chdir: folder)
    ChildProcess::Result.new(*[out, err].map { |text| text.force_encoding(Encoding::UTF_8) }, status)
  end

  def file(name, text)
    File.join(folder, name).tap do |path|
      FileUtils.mkdir_p(File.dirname(path))
      File.binwrite(path, text)
    end
  end

  # The environment in which the loader sees only these drivers: the text of each .icd file, by name.
  def vendors(**files)
    skip "drivers are registered by files only on Linux" unless RUBY_PLATFORM.include?("linux")
    files.each { |name, text| file("vendors/#{name}.icd", text) }
    { "OCL_ICD_VENDORS" => FileUtils.mkdir_p(File.join(folder, "vendors")).first }
  end

  # The .icd text of each driver that the other specs may be using.
  def real_drivers
    Dir[File.join(ENV.fetch("OCL_ICD_VENDORS", "/etc/OpenCL/vendors"), "*.icd")].to_h do |path|
      [File.basename(path, ".icd").to_sym, File.read(path)]
    end
  end

  def faulty_driver(fault)
    File.join(folder, "lib#{fault}.so").tap do |library|
      system(ENV.fetch("CC", "cc"), "-shared", "-fPIC", "-Wl,-Bsymbolic", "-D#{fault.upcase}", "-o", library,
             File.join(__dir__, "faulty_driver.c"), exception: true)
    end
  end

  def exit_with(code) = have_attributes(status: have_attributes(exitstatus: code))
  def print_out(*texts) = have_attributes(out: include(*texts))
  def complain_of(*texts) = have_attributes(err: include(*texts).and(satisfy { |text| !text.include?(".rb:") }))
end
