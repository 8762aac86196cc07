# frozen_string_literal: true

require_relative "support/algebra"

RSpec.describe "pictures", :algebra, :compute do
  let(:picture) { digits([6, 8, 3], :float) }

  # A picture whose pixels are a linear function of their centres, which interpolation must keep.
  def ramp(rows, columns) = rows.map { |row| columns.map { (3 * row) - (2 * _1) } }

  it "enlarges between the pixels' centres, and is level at the edges" do
    centres = ->(old, new) { Array.new(new) { (((_1 + 0.5) * old / new) - 0.5).clamp(0, old - 1) } }
    expect(gpu.array(ramp(0..3, 0..4),
                     :float).resize([9, 15])).to be_close_to(ramp(centres[4, 9], centres[5, 15]), :float, 4)
  end

  it "shrinks to the mean of the area that each pixel covers" do
    expect(picture.resize([3, 2])).to be_close_to(picture.reshape(3, 2, 2, 4, 3).mean(axis: [1, 3]).to_a, :float, 4)
    areas = picture.repeat(4, axis: 0).repeat(3, axis: 1).reshape(4, 6, 3, 8, 3).mean(axis: [1, 3])
    expect(picture.resize([4, 3])).to be_close_to(areas.to_a, :float, 4)
  end

  it "gives floats for bytes, a copy at the same size, and keeps NaN to its own pixels", :thorough do
    expect(gpu.array([[255, 254]], :uchar).resize([1, 1])).to have_attributes(type: :float, to_a: [[254.5]])
    expect { picture.resize([6, 8]).fill(9) }.not_to(change { picture.to_a })
    expect(gpu.array([[1, 1, nil, 1]], :float).resize([1, 2]).isnan.to_a).to eq([[0, 1]])
  end

  it "samples between pixels, with the edges held" do
    rows = [-4.0, 0, 0.25, 2.5, 3, 1e9]
    columns = [-0.5, 1.75, 4, 4.5]
    found = gpu.array(ramp(0..3, 0..4), :float).sample(gpu.array(rows).expand_dims(1), columns)
    expect(found).to be_close_to(ramp(rows.map { _1.clamp(0, 3) }, columns.map { _1.clamp(0, 4) }), :float, 4)
  end

  it "samples every band, and NaN at a place that is NaN", :thorough do
    found = picture.sample([2, Float::NAN], 5)
    expect([found[0].to_a, found[1].isnan.to_a]).to eq([picture[2, 5].to_a, [1, 1, 1]])
  end

  it "convolves along the axes that it is given" do
    weights = digits([3, 2], :float)
    bands = Array.new(3) { picture[:rest, _1].convolve(weights, mode: :full) }
    expect(picture.convolve(weights, axis: [0, 1], mode: :full).to_a).to eq(gpu.stack(bands, axis: 2).to_a)
    expect(picture.convolve(weights.transpose, axis: [1, 0]).to_a).to eq(picture.convolve(weights, axis: [0, 1]).to_a)
    expect(picture.convolve([1, -1], axis: 0, mode: :valid).to_a).to eq(picture.diff(axis: 0).to_a)
  end

  it "goes to libvips and back", :thorough do
    needs_library "vips"
    colours = (picture + 2).astype(:uchar)
    image = colours.to_vips
    expect(image).to have_attributes(width: 8, height: 6, interpretation: :srgb)
    expect([image.getpoint(7, 2), gpu.array(image.flipver).to_a]).to eq([colours[2, 7].to_a, colours.to_a.reverse])
    expect(gpu.array((picture[:rest, 0] > 0).to_vips, :float).to_a).to eq(((picture[:rest, 0] > 0) * 255).to_a)
    expect { picture.astype(:long).to_vips }.to raise_naming(TypeError, ":long", "astype")
  end

  describe "from libvips", :thorough do
    before { needs_library "vips" }

    def plain(values, format, interpretation)
      Vips::Image.black(4, 4).cast(format).new_from_image(values).copy(interpretation:)
    end

    # The colour that a viewer shows once the image has been saved.
    def shown(image) = Vips::Image.new_from_buffer(image.pngsave_buffer, "").colourspace(:srgb).getpoint(0, 0)
    def look_like(image) = match(shown(image).map { be_within(2).of(_1) })

    it "has the pixels of a coded image, and not its packed bytes" do
      radiance = plain([2.0, 0.5, 0.25], :float, :scrgb).float2rad
      lab = plain([50.0, 20.0, -30.0], :float, :lab).Lab2LabQ
      expect(gpu.array(radiance)[0, 0].to_a).to match([2, 0.5, 0.25].map { be_within(0.02).of(_1) })
      expect(gpu.array(lab)[0, 0].to_a).to match([50, 20, -30].map { be_within(0.2).of(_1) })
    end

    it "keeps its colours when it is resized or blurred, and saved" do
      images = [plain([30_000, 9000, 200], :ushort, :rgb16), plain([200], :ushort, :grey16),
                plain([200, 30, 0, 20], :uchar, :cmyk), plain([0.5, 0.2, 0.1], :float, :scrgb),
                plain([50.0, 20.0, -30.0], :float, :lab)]
      images.each do |image|
        x = gpu.array(image)
        results = [x, x.resize([2, 2]), x.convolve([[1.0]], axis: [0, 1])]
        expect(results.map { shown(_1.to_vips) }).to all(look_like(image))
      end
    end

    it "keeps 16 bits and inks through arithmetic, and takes an overshoot for 8 bits" do
      [plain([30_000, 9000, 200], :ushort, :rgb16), plain([200, 30, 0, 20], :uchar, :cmyk)].each do |image|
        expect(shown((gpu.array(image).resize([2, 2]) * 1.0).round.to_vips)).to look_like(image)
      end
      expect(shown(gpu.array([[100.0, 900], [0, 0]]).to_vips).first).to eq(100)
    end
  end

  it_refuses(
    "weights that may cross the colours" => [-> { picture.convolve(gpu.ones(3, 3)) }, ArgumentError, "axis: [0, 1]"],
    "one axis for weights of two" => [-> { picture.convolve(gpu.ones(3, 3), axis: 0) }, ArgumentError, "[3, 3]"],
    "a size of 0" => [-> { picture.resize([0, 2]) }, ArgumentError, "[0, 2]"],
    "a vector for a picture" => [-> { gpu.ones(3).resize([2, 2]) }, ArgumentError, "resize", "[3]"],
    "a vector for libvips" => [-> { gpu.ones(3).to_vips }, ArgumentError, "to_vips", "[3]"]
  )
end
