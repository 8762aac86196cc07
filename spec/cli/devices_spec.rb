# frozen_string_literal: true

require "json"
require_relative "command_line"

RSpec.describe "opencl-rust devices" do
  include_context "with the command"

  it "prints a table under each platform" do
    row = /^  \d+:0 +#{Regexp.escape(device.name.strip)} .* #{device.max_compute_units} +[\d.]+ [MGT]iB/
    expect(opencl_rust("devices")).to exit_with(0).and print_out(platform.name).and have_attributes(out: match(row))
  end

  it "prints JSON" do
    platforms = JSON.parse(opencl_rust("devices", "--json").out)
    expect(platforms.map { _1["name"] }).to eq OpenCL.platforms.map(&:name)
    expect(platforms.flat_map { _1["devices"] }.first).to include(
      "id" => "#{OpenCL.platforms.index(platform)}:0", "name" => device.name.strip, "extensions" => device.extensions,
      "type" => /CPU|GPU|ACCELERATOR/, "max_compute_units" => device.max_compute_units,
      "global_mem_size" => be_an(Integer).and(be_within(10).percent_of(device.global_mem_size))
    )
  end

  it "lists a platform that has no device beside the others" do
    result = opencl_rust("devices", env: vendors(empty: faulty_driver(:empty), **real_drivers))
    expect(result).to exit_with(0).and print_out("Empty Platform (OpenCL 1.2 faulty)\n  No device", device.name.strip)
  end

  it "says what to install when there is no driver" do
    expect(opencl_rust("devices", env: vendors)).to exit_with(1).and complain_of("no working driver", "pocl-opencl-icd")
  end
end
