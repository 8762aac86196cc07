# frozen_string_literal: true

RSpec.describe OpenCL::Platform do
  it "is listed by the module" do
    expect(OpenCL.platforms).to include(platform).and eq(OpenCL.get_platforms)
  end

  it "describes itself in binary Strings with no NUL" do
    expect(platform).to have_attributes(profile: /\A(FULL|EMBEDDED)_PROFILE\z/, version: /\AOpenCL \d\.\d /,
                                        to_s: platform.name, inspect: "#<OpenCL::Platform: #{platform.name}>")
    expect([platform.name, platform.vendor])
      .to all(match(/\A[^\0]+\z/).and(have_attributes(encoding: Encoding::BINARY)))
  end

  it "has its version as a Float" do
    expect(platform.version_number).to eql(platform.version[/\d\.\d/].to_f)
  end

  it "lists its extensions", needs: "cl_khr_icd" do
    expect(platform.extensions).to include("cl_khr_icd").and all(match(/\A\w+\z/))
    expect(platform.icd_suffix_khr).to match(/\A\w+\z/)
  end

  it "has numbered versions", needs: 3.0 do
    expect(platform.numeric_version.to_s).to start_with(platform.version_number.to_s)
    expect(platform.extensions_with_version.map(&:name)).to match_array(platform.extensions)
    expect(platform.host_timer_resolution)
      .to eq(driver_number(:clGetPlatformInfo, platform, OpenCL::PLATFORM_HOST_TIMER_RESOLUTION))
  end

  it "lists devices of a type" do
    expect([platform.devices, platform.devices(device.type), platform.devices(OpenCL::DEVICE_TYPE_ALL)])
      .to all(include(device))
  end

  it "raises when it has no device of a type" do
    skip "the device claims every type" if device.type.include?(OpenCL::DEVICE_TYPE_ACCELERATOR)
    expect { platform.devices(OpenCL::DEVICE_TYPE_ACCELERATOR) }.to raise_cl(:DEVICE_NOT_FOUND, platform.name)
  end

  in_both_forms do
    it_alone "unloads its compiler, and builds again afterwards" do
      needs 1.2
      expect(via(platform).unload_compiler).to eq(platform)
      expect(samples.kernel_names).to include("saxpy")
    end

    it "gives nil for an extension function that it lacks" do
      expect(via(platform).get_extension_function("clNoSuchFunctionKHR", :cl_int, [])).to be_nil
    end
  end

  it_alone "unloads every compiler through the module" do
    expect(OpenCL.unload_compiler).to be_nil
  end
end
