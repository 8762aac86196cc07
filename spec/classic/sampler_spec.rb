# frozen_string_literal: true

RSpec.describe OpenCL::Sampler, needs: :images do
  it "is normalized, clamped and nearest by default" do
    expect(context.create_sampler).to have_attributes(
      normalized_coords: 1, normalized_coords?: true,
      addressing_mode: OpenCL::AddressingMode.new(OpenCL::ADDRESS_CLAMP),
      filter_mode: OpenCL::FilterMode.new(OpenCL::FILTER_NEAREST), context:, reference_count: 1,
      inspect: "#<OpenCL::Sampler: CLAMP NEAREST normalized: 1>"
    )
  end

  { true => 1, 1 => 1, nil => 1, false => 0, 0 => 0 }.each do |given, answer|
    it "takes normalized_coords: #{given.inspect} as #{answer}" do
      expect(context.create_sampler(normalized_coords: given).normalized_coords).to eq(answer)
    end
  end

  in_both_forms do
    it "takes its modes" do
      modes = { addressing_mode: OpenCL::ADDRESS_REPEAT, filter_mode: OpenCL::FilterMode.new(OpenCL::FILTER_LINEAR) }
      expect(via(context).create_sampler(modes)).to have_attributes(modes)
    end
  end

  it "reports the properties that it was made with", needs: 3.0 do
    expect(context.create_sampler(filter_mode: OpenCL::FILTER_LINEAR).properties.each_slice(2))
      .to include([OpenCL::SAMPLER_FILTER_MODE, OpenCL::FILTER_LINEAR], [0])
  end

  it_recorded "hands mipmap options to the driver, and reads properties back", extensions: %w[cl_khr_mipmap_image] do
    options = { mip_filter_mode: OpenCL::FILTER_LINEAR, lod_min: 1.0, lod_max: 2.0 }
    properties = Recorder.calls(/CreateSampler/) { context.create_sampler(options) }.dig(0, 2)
    expect(properties.each_slice(2)).to include([0x1155, 0x1141], [0x1156, 0x3F800000], [0x1157, 0x40000000])
    Recorder.answer(OpenCL::SAMPLER_PROPERTIES, properties.pack("Q*"))
    expect(context.create_sampler.properties).to eq(properties)
  end
end
