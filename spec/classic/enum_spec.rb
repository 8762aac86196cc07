# frozen_string_literal: true

RSpec.describe OpenCL::Enum do
  let(:linear) { OpenCL::FilterMode.new(OpenCL::FILTER_LINEAR) }

  it "has a name and a number" do
    expect(linear).to have_attributes(name: "LINEAR", to_s: "LINEAR", inspect: "#<OpenCL::FilterMode: LINEAR>",
                                      to_i: 0x1141, to_int: 0x1141)
  end

  it "equals its Integer, in either order and in a case" do
    expect([linear == 0x1141, OpenCL::FILTER_LINEAR == linear, linear.is?(0x1141)]).to all(be(true))
    expect([linear == 0x1140, linear.is?(0x1140), linear == "LINEAR"]).to all(be(false))
    expect([linear].grep(OpenCL::FILTER_LINEAR)).to eq([linear])
    expect(linear.coerce(1).map(&:to_i)).to eq([1, 0x1141])
  end

  it "is a value, and so a Hash key" do
    twin = OpenCL::FilterMode.new(0x1141)
    expect(linear).to eq(twin).and eql(twin)
    expect({ linear => :found }[twin]).to eq(:found)
  end

  it "refuses a value that it does not list" do
    expect { OpenCL::FilterMode.new(7) }.to raise_cl(:INVALID_VALUE)
  end

  it "checks and stores a new value" do
    linear.val = OpenCL::FILTER_NEAREST
    expect { linear.val = 7 }.to raise_cl(:INVALID_VALUE)
    expect(linear.name).to eq("NEAREST")
  end

  it "lists its codes" do
    expect(OpenCL::FilterMode.codes).to eq(0x1140 => "NEAREST", 0x1141 => "LINEAR")
  end

  {
    OpenCL::BuildStatus => { -2 => "ERROR", 0 => "SUCCESS" },
    OpenCL::ChannelOrder => { 0x10B5 => "RGBA", 0x10C1 => "sRGBA" },
    OpenCL::CommandType => { 0x11F0 => "NDRANGE_KERNEL", 0x4204 => "MEMFILL_INTEL" },
    OpenCL::Context::Properties => { 0x1084 => "PLATFORM", 0x2026 => "ADAPTER_D3D9EX_KHR",
                                     0x2027 => "ADAPTER_DXVA_KHR" },
    OpenCL::GLContextInfo => { 0x2006 => "CURRENT_DEVICE_FOR_GL_CONTEXT_KHR", 0x2007 => "DEVICES_FOR_GL_CONTEXT_KHR" }
  }.each do |enum, names|
    it "names the values of #{enum}" do
      expect(names.keys.map { |value| enum.new(value).name }).to eq(names.values)
    end
  end
end
