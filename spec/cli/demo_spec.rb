# frozen_string_literal: true

require_relative "command_line"

RSpec.describe "bin/demo" do
  include_context "with the command"

  let(:output) { File.join(folder, "out/blurred.png") }

  before { needs_library("chunky_png") }

  def demo(*arguments) = run_program("bin/support/demo.rb", *arguments)

  # Red on the left. The right is transparent, over a green that must not show.
  def halves = ChunkyPNG::Canvas.new(30, 1, ([0xff0000ff] * 15) + ([0x00ff0000] * 15))

  %i[truecolor_alpha indexed].each do |kind|
    it "blurs a PNG of the colour type #{kind}" do
      input = file("in.png", halves.to_blob(color_mode: ChunkyPNG.const_get("COLOR_#{kind.upcase}"), interlace: true))
      expect(demo(input, output)).to exit_with(0).and print_out("Device:", "30 x 1", "Every pixel matches")
      expect(ChunkyPNG::Canvas.from_file(output).pixels.values_at(0, 14, 29)).to eq [0xff0000ff, 0xff000089, 0]
    end
  end

  it "names a file that is missing, is no PNG, or is cut short" do
    expect(demo("absent.png")).to exit_with(1).and complain_of("cannot read absent.png: No such file")
    expect(demo(file("text.png", "just some text"))).to exit_with(1).and complain_of("text.png is not a PNG file")
    expect(demo(file("cut.png", halves.to_blob[0, 40]))).to exit_with(1).and complain_of("cut.png is a damaged PNG")
  end
end
