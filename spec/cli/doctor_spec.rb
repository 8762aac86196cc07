# frozen_string_literal: true

require "etc"
require_relative "command_line"

RSpec.describe "opencl-rust doctor" do
  include_context "with the command"

  def doctor(env = {}, *options) = opencl_rust("doctor", *options, env:)

  it "runs a kernel on each device" do
    expect(doctor).to exit_with(0).and have_attributes(out: /ok +#{Regexp.escape(device.name.strip)} .* ran a kernel/)
  end

  describe "--arrays", :thorough, hang_limit: 600 do
    it "passes each family but one whose kernel is broken, and names that and the call" do
      broken = { "LIBOPENCL_SO" => CLibrary.posing, "POSE_OLD" => "0xD2511F53", "POSE_NEW" => "0xD2511F55" }
      expect(doctor(broken, "--arrays")).to exit_with(1).and print_out(
        device.name.strip, "ok       solvers", "doubles is not for", "random fails: uniform gives", "Wrong: random."
      )
    end

    it "says when there is no such device" do
      expect(doctor({}, "--arrays", "--device", "abacus")).to exit_with(1).and print_out("Choosing a device", "abacus")
    end
  end

  it "names the linker when PoCL finds none" do
    skip "only PoCL links with ld" unless platform.name.start_with?("Portable")
    answer = doctor("PATH" => folder, "POCL_CACHE_DIR" => folder)
    skip "this PoCL finds its linker without the PATH" if answer.success?
    expect(answer).to print_out("no `ld` on the PATH", "binutils")
  end

  it "says how to get the library" do
    broken = %w[libOpenCL.so.1 libOpenCL.so].map { |name| file("lib/#{name}", "not a library") }
    path = [File.dirname(broken.first), *ENV.fetch("LD_LIBRARY_PATH", nil)].join(":") # Ruby itself may need the rest.
    expect(doctor(vendors.merge("LD_LIBRARY_PATH" => path, "LIBOPENCL_SO" => nil)))
      .to exit_with(1).and print_out("no OpenCL library", *broken, "apt install ocl-icd-libopencl1")
  end

  it "notices a LIBOPENCL_SO that is passed over" do
    expect(doctor("LIBOPENCL_SO" => "/nowhere/libOpenCL.so"))
      .to exit_with(0).and print_out("LIBOPENCL_SO names /nowhere/libOpenCL.so", "unset it")
  end

  it "says how to get a driver when there is no ICD file" do
    expect(doctor(vendors))
      .to exit_with(1).and print_out("no .icd file in #{folder}/vendors (from OCL_ICD_VENDORS)", "pocl-opencl-icd")
  end

  it "names an ICD file that points nowhere" do
    expect(doctor(vendors(gone: "/nowhere/libgone.so\n")))
      .to exit_with(1).and print_out("gone.icd", "it names /nowhere/libgone.so", "No such file", "Reinstall the driver")
  end

  it "names an ICD file that is empty, has a Windows line ending, or is a broken link" do
    env = vendors(blank: "", dos: "libpocl.so.2\r\n")
    File.symlink("/nowhere", File.join(folder, "vendors/link.icd"))
    expect(doctor(env)).to exit_with(1).and print_out("is empty", '"libpocl.so.2\r"', "cannot be read", "Problems: 3")
  end

  it "names a driver that has no device" do
    expect(doctor(vendors(empty: faulty_driver(:empty))))
      .to exit_with(1).and print_out("Empty Platform has no device", "kernel module")
  end

  it "outlives a driver that crashes" do
    expect(doctor(vendors(bad: faulty_driver(:crash))))
      .to exit_with(1).and print_out("bad.icd\n  PROBLEM  the driver crashes", "remove its .icd file")
  end

  it "gives up on a driver that hangs", :thorough do
    expect(doctor(vendors(stuck: faulty_driver(:hang)), "--timeout", "10"))
      .to exit_with(1).and print_out("stuck.icd\n  PROBLEM  the driver hangs")
  end

  it "finds the device that works beside a driver that crashes" do
    expect(doctor(vendors(bad: faulty_driver(:crash), **real_drivers)))
      .to exit_with(0).and print_out("the driver crashes", "stops every OpenCL program", "ran a kernel")
  end

  it "follows OCL_ICD_VENDORS to a single file" do
    expect(doctor(vendors.merge("OCL_ICD_VENDORS" => file("one.icd", faulty_driver(:empty)))))
      .to exit_with(1).and print_out("one.icd", "Empty Platform has no device")
  end

  it "names a device that cannot run the kernel, in a library that is not a loader" do
    expect(doctor(vendors.merge("LIBOPENCL_SO" => CLibrary.recording)))
      .to exit_with(1).and print_out("The library's own drivers", "a small kernel on Recording fails")
  end

  it "names a device node that the user cannot open, and its group" do
    File.chmod(0o755, folder)
    File.chmod(0o666, file("kfd", ""))
    File.chmod(0o000, node = file("dri/renderD128", ""))
    group = Etc.getgrgid(File.stat(node).gid).name
    expect(in_child(<<~RUBY)).to print_out("ok       #{folder}/kfd", "may not read and write #{node}", "-aG #{group} ")
      require "opencl_rust/cli"
      doctor = OpenCL.const_get(:CLI)::Doctor
      nodes = doctor::DeviceNodes.all(#{folder.dump})
      Process::UID.change_privilege(65_534) if Process.uid.zero?
      doctor.new.send(:check_device_nodes, nodes)
    RUBY
  end
end
