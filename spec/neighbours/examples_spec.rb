# frozen_string_literal: true

RSpec.describe "the examples beside other libraries" do
  it "move a Numo::NArray in and out" do
    needs_library("numo/narray")
    expect(run_example("neighbours/numo"))
      .to print_lines("[[1.0, 3.0, 5.0], [7.0, 9.0, 11.0]]", "[[0.0, 1.0, 4.0], [9.0, 16.0, 25.0]]")
  end

  it "multiply matrices with CLBlast", :thorough do
    result = run_example("neighbours/clblast")
    skip "CLBlast is not installed" if result.err.include?("Could not open library")
    expect(result).to print_lines("[[58.0, 64.0], [139.0, 154.0]]")
  end

  it "split one job over two devices" do
    skip_on(/Oclgrind/, "would take hours over this job")
    result = run_example("neighbours/two_devices")
    skip result.err.chomp if result.err.start_with?("This needs two devices")
    expect(result).to print_lines("Device 0: 410011 takes 448 steps", "Device 1: 837799 takes 524 steps",
                                  "The longest up to 1000000 is 837799")
  end
end
