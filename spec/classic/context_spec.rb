# frozen_string_literal: true

RSpec.describe OpenCL::Context do
  it "is made for one device or a list of them" do
    [device, [device], [[device]]].each do |devices|
      made = OpenCL.create_context(devices)
      expect(made).to have_attributes(devices: [device], num_devices: 1, platform:, reference_count: be_positive)
      expect(made.reference_count).to eq(driver_number(:clGetContextInfo, made, OpenCL::CONTEXT_REFERENCE_COUNT))
    end
  end

  it "is refused for no device" do
    expect { OpenCL.create_context([]) }.to raise_cl(:INVALID_VALUE)
  end

  it "is made for a type of device" do
    expect(platform.create_context_from_type(device.type).devices).to include(device)
    expect(OpenCL.create_context_from_type(device.type, properties: [OpenCL::CONTEXT_PLATFORM, platform]).devices)
      .to include(device)
  end

  it "reports its properties, with the closing 0" do
    made = OpenCL.create_context(device, properties: [OpenCL::Context::Properties::PLATFORM, platform])
    expect(made.properties).to match([be_a(described_class::Properties) & eq(OpenCL::CONTEXT_PLATFORM), platform, 0])
    expect(OpenCL.create_context(device, properties: made.properties).properties).to eq(made.properties)
    expect(context.properties).to eq([])
  end

  it "prints its devices" do
    expect(context.inspect).to eq("#<OpenCL::Context: #{devices.inspect}>")
  end

  it "is made with a block for the driver's reports" do
    made = [OpenCL.create_context(device) { nil }, platform.create_context_from_type(device.type) { nil }]
    expect(made.map(&:devices)).to all(include(device))
  end

  it_recorded "gives that block each report" do
    reports = Queue.new
    data = pointer_to("mine")
    made = OpenCL.create_context(device, user_data: data) do |message, info, size, user_data|
      reports << [message, info.read_bytes(size), user_data.address]
    end
    churn
    %w[first second].each { |message| Recorder.notify(message) }
    expect([reports.pop, reports.pop]).to eq(%w[first second].map { [_1, "\1\2\3", data.address] })
    expect(made.num_devices).to eq(1)
  end

  in_both_forms do
    it_alone "calls its destructor block after collection, with a context that is safe to hold" do
      needs 3.0
      seen = Queue.new
      block = proc { |dead, data| seen << [dead, data.read_bytes(4)] }
      dropping do
        made = OpenCL.create_context(device)
        expect(via(made).set_destructor_callback(user_data: pointer_to("mine"), &block)).to be(made)
      end
      expect(eventually { !seen.empty? }).to be(true)
      dead, data = seen.pop
      expect([dead, data]).to match([be_a(described_class), "mine"])
      expect { dead.devices }.to raise_error(OpenCL::Error, /released/)
    end

    it_recorded "is terminated", extensions: %w[cl_khr_terminate_context] do
      expect(Recorder.calls(/Terminate/) { via(context).terminate_context_khr })
        .to eq([["clTerminateContextKHR", address_of(context)]])
    end
  end
end
