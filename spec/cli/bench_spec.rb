# frozen_string_literal: true

require_relative "command_line"

RSpec.describe "opencl-rust bench" do
  include_context "with the command"

  it "numbers each measurement, and gives it a figure" do
    result = opencl_rust("bench", "--seconds", "0.01")
    expect(result).to exit_with(0).and print_out("Launch and finish", "Write 4 KiB from a String", "Read 1 MiB into")
    rows = result.lines.drop(1)
    expect(rows.map { |row| row[/\d+/].to_i }).to eq [*1..rows.size]
    expect(rows).to all match(%r{/#{rows.size}\] .* \d+\.\d us})
    expect(rows.grep(/Read|Write/)).to all end_with("GB/s")
  end

  it "lists the devices when none is the one asked for" do
    expect(opencl_rust("bench", "--device", "no such device")).to exit_with(1).and complain_of(device.name.strip)
  end
end
