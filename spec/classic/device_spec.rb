# frozen_string_literal: true

require "support/device_queries"

RSpec.describe OpenCL::Device do
  # The status and the bytes of a query, straight from the driver.
  def ask(name)
    size = FFI::MemoryPointer.new(:size_t)
    bytes = FFI::MemoryPointer.new(1 << 16)
    status = OpenCL.clGetDeviceInfo(device, DeviceQueries.number_of(name), bytes.size, bytes, size)
    [status, bytes.read_bytes(status.zero? ? size.read(:size_t) : 0)]
  end

  DeviceQueries::KINDS.each do |kind|
    kind.names.each do |name|
      it "gives the driver's answer to #{name}, or its error" do
        skip_on(/NVIDIA/, "answers with arbitrary bytes where the LUID is not valid") if name.match?(/\Aluid(_khr)?\z/)
        status, bytes = ask(name)
        next expect { device.public_send(name) }.to raise_error(OpenCL::Error.error_class(status)) if status.nonzero?

        expect(device.public_send(name)).to match(kind.decode.call(bytes))
      end
    end

    it_recorded "decodes #{kind.names.first} and its kin, whichever vendor's they are" do
      device
      kind.names.each do |name|
        Recorder.answer(DeviceQueries.number_of(name), kind.sample)
        expect(name => device.public_send(name)).to match(name => kind.decode.call(kind.sample))
      end
    end
  end

  it_recorded "gives 0 or 1 for a boolean, and false or true with a question mark" do
    DeviceQueries::BOOLEANS.product([[0, false], [1, true]]) do |name, (number, truth)|
      Recorder.answer(DeviceQueries.number_of(name), [number].pack("L"))
      expect([device.public_send(name), device.public_send("#{name}?")]).to eql([number, truth])
    end
  end

  it "prints its name" do
    expect(device).to have_attributes(to_s: device.name,
                                      inspect: "#<OpenCL::Device: #{device.name} (#{address_of(device)})>")
  end

  it "has its versions as Floats" do
    expect(device).to have_attributes(version_number: device.version[/\d\.\d/].to_f,
                                      opencl_c_version_number: device.opencl_c_version[/\d\.\d/].to_f)
  end

  it "has a numbered version", needs: 3.0 do
    expect(device.numeric_version.to_s).to start_with(device.version_number.to_s)
  end

  it "has the version of its intermediate language, or nil", needs: 2.1 do
    expect(device.il_version_number).to eq(device.il_version[/\d\.\d/]&.to_f)
  end

  it "has the versions of SPIR as Floats", needs: "cl_khr_spir" do
    expect(device.spir_versions_number).to eq(device.spir_versions.map(&:to_f))
  end

  it "gives scalars that also act as a list of one, where opencl_ruby_ffi gave Arrays", needs: 2.1 do
    expect(device.svm_capabilities).to be_a(OpenCL::Device::SVMCapabilities)
    [device.svm_capabilities, device.max_num_sub_groups].each do |scalar|
      expect([scalar.first, scalar.last, scalar[0], *scalar.to_a]).to eq([scalar.to_i] * 4)
    end
  end

  it_recorded "reads device_enqueue_support from all 64 bits of the capabilities" do
    { 0 => [0, false], 3 => [1, true], 1 << 40 => [1, true] }.each do |bits, answers|
      Recorder.answer(OpenCL::DEVICE_DEVICE_ENQUEUE_CAPABILITIES, [bits].pack("Q"))
      expect([device.device_enqueue_support, device.device_enqueue_support?]).to eq(answers)
    end
  end

  it "lists what it takes in SPIR-V", needs: [3.1, :spirv] do
    expect(device.spirv_extended_instruction_sets).to include("OpenCL.std")
    count = ask(:spirv_extensions).last.bytesize / FFI::Pointer.size
    expect(device.spirv_extensions).to all(start_with("SPV_")).and have_attributes(size: count)
  end

  it_recorded "follows the pointers of SPIR-V's lists of names" do
    names = %w[first second].map { |name| FFI::MemoryPointer.from_string(name) }
    %i[spirv_extensions spirv_extended_instruction_sets].each do |query|
      Recorder.answer(DeviceQueries.number_of(query), names.map(&:address).pack("Q*"))
      expect(device.public_send(query)).to eq(names.map(&:read_string))
    end
  end

  in_both_forms do
    it "reads the device's and the host's clock", needs: :host_timer do
      device_time, host_time = via(device).get_device_and_host_timer
      expect(device_time).to be_positive
      expect(via(device).get_host_timer).to be >= host_time
    end

    it_recorded "gives the device's time before the host's" do
      Recorder.answer(OpenCL::PLATFORM_HOST_TIMER_RESOLUTION, [1].pack("Q"))
      expect([*via(device).get_device_and_host_timer, via(device).get_host_timer]).to eq([11, 22, 33])
    end
  end
end
