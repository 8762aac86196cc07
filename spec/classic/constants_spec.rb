# frozen_string_literal: true

RSpec.describe "constants" do
  it "are plain Integers, under the module and under their class" do
    expect([OpenCL::MEM_READ_ONLY, OpenCL::Mem::READ_ONLY, OpenCL::Mem::Flags::READ_ONLY]).to all(eql(4))
    expect([OpenCL::DEVICE_NAME, OpenCL::Device::NAME]).to all(eql(0x102B))
    expect([OpenCL::TRUE, OpenCL::FALSE, OpenCL::INVALID_VALUE]).to eql([1, 0, -30])
  end

  { sRGB: 0x10BF, sRGBx: 0x10C0, sRGBA: 0x10C1, sBGRA: 0x10C2 }.each do |name, value|
    it "include #{name}, as a method" do
      expect([OpenCL, OpenCL::ChannelOrder].map(&name)).to all(eql(value))
    end
  end

  it "give CONTEXT_MEMORY_INITIALIZE_KHR the registry's value" do
    expect([OpenCL::CONTEXT_MEMORY_INITIALIZE_KHR, OpenCL::Context::MEMORY_INITIALIZE_KHR]).to all(eql(0x2030))
  end

  it "keep the older names of queue hints" do
    expect(OpenCL::CommandQueue::PriorityKHR::PRIORITY_LOW_KHR).to eq(OpenCL::CommandQueue::PriorityKHR::LOW_KHR)
    expect(OpenCL::CommandQueue::ThrottleKHR::THROTTLE_MED_KHR).to eq(OpenCL::CommandQueue::ThrottleKHR::MED_KHR)
  end

  describe "against the Khronos registry" do
    let(:registry) do
      path = ENV.fetch("OPENCL_REGISTRY") { skip "set OPENCL_REGISTRY to the path of cl.xml" }
      File.read(path).scan(/<enum\s[^>]*>/).filter_map { |tag| entry(tag) }.to_h
    end

    def entry(tag)
      name = tag[/name="CL_(\w+)"/, 1]
      shift = tag[/bitpos="(\d+)"/, 1] || tag[/value="\(1 &lt;&lt; (\d+)\)"/, 1]
      value = shift ? 1 << shift.to_i : Integer(tag[/value="([^"]*)"/, 1], exception: false)
      [name.to_sym, value] if name && value
    end

    it "have its values" do
      shared = OpenCL.constants & registry.keys
      expect(shared.size).to be > 650
      expect(shared.reject { |name| OpenCL.const_get(name) == registry[name] }).to be_empty
    end

    it "include every one of the core versions" do
      features = File.read(ENV.fetch("OPENCL_REGISTRY", File::NULL)).scan(%r{<feature .*?</feature>}m).join
      core = features.scan(/<enum name="CL_([A-Z]\w*)"/).flatten.map(&:to_sym) & registry.keys
      expect((core - OpenCL.constants).grep_v(/\A(\w+_(MAX|MIN|BIT)|FLT_|DBL_|VERSION_)/)).to be_empty
    end
  end
end
