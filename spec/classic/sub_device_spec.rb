# frozen_string_literal: true

RSpec.describe "sub-devices" do
  let(:equally) { OpenCL::Device::Partition::EQUALLY }

  it "are not what a root device is", needs: 1.2 do
    expect(device).to have_attributes(parent_device: nil, partition_type: [])
  end

  it "are refused by a device that cannot be split" do
    skip "#{platform.name} can split its device" if supports?(:sub_devices)
    expect { device.partition_equally }.to raise_error(OpenCL::Error)
  end

  context "of a device that can be split", needs: :sub_devices do
    it "come in the ways that it lists" do
      expect(device.partition_properties).to all(be_a(OpenCL::Device::Partition)).and include(equally)
      expect(device.partition_properties_names).to eq(device.partition_properties.map(&:name))
    end

    in_both_forms do
      it "are made from a list of properties" do
        parts = via(device).create_sub_devices([equally, 1])
        expect(parts.size).to eq(device.max_compute_units)
        expect(parts).to all(have_attributes(max_compute_units: 1, parent_device: device, platform:))
      end
    end

    it "are made equally, of one compute unit by default" do
      expect(device.partition_equally.first.partition_type)
        .to match([be_a(OpenCL::Device::Partition) & eq(equally), 1, 0])
    end

    it "are refused where a count of 0 would end the list early" do
      expect { device.partition_by_counts(1, 0, 1) }.to raise_cl(:INVALID_VALUE, "0 ends")
    end

    %i[partition_by_counts partition_by_count].each do |name|
      it "are made by #{name}" do
        sizes = [[], [1, 1], [[1, 1]]].map { |counts| device.public_send(name, *counts).map(&:max_compute_units) }
        expect(sizes).to eq([[1], [1, 1], [1, 1]])
      end
    end

    it "are made by name", needs: "cl_intel_device_partition_by_names" do
      expect(device.partition_by_names_intel(0)).to match([have_attributes(max_compute_units: 1)])
    end

    it_alone "run commands" do
      part = device.partition_equally.first
      own = OpenCL.create_context(part)
      buffer = own.create_buffer(8)
      through = own.create_command_queue(part)
      through.enqueue_fill_buffer(buffer, ints(7))
      expect(ints_in(buffer, through:)).to eq([7, 7])
    end
  end

  {
    [:partition_by_affinity_domain] => ["clCreateSubDevices", [0x1088, 0x20, 0]],
    [:partition_by_names_intel, 3] => ["clCreateSubDevices", [0x4052, 3, -1]],
    [:partition_by_affinity_domain_ext] => ["clCreateSubDevicesEXT", [0x4053, 0x100, 0]],
    [:partition_by_counts_ext, 2] => ["clCreateSubDevicesEXT", [0x4051, 2, 0]],
    [:partition_by_names_ext, 3] => ["clCreateSubDevicesEXT", [0x4052, 3, -1]],
    [:partition_equally_ext] => ["clCreateSubDevicesEXT", [0x4050, 1, 0]]
  }.each do |call, (function, properties)|
    extensions = %w[cl_ext_device_fission cl_intel_device_partition_by_names]
    it_recorded("reach #{function} from #{call.first}", extensions:) do
      Recorder.answer(OpenCL::DEVICE_PARTITION_MAX_SUB_DEVICES, ints(4))
      expect(Recorder.calls { device.public_send(*call) }.last).to eq([function, address_of(device), properties, 1])
    end
  end

  describe "by cl_ext_device_fission" do
    it "are refused without the extension" do
      skip "#{platform.name} has it" if supports?("cl_ext_device_fission")
      expect { device.partition_equally_ext }.to raise_cl(:INVALID_OPERATION, "cl_ext_device_fission")
    end

    in_both_forms do
      it_recorded "are counted by its own functions", version: "1.1", extensions: %w[cl_ext_device_fission] do
        dropping { expect(via(device).create_sub_devices_ext([0x4050, 1]).size).to eq(1) }
        expect(eventually { Recorder.live.zero? }).to be(true)
      end
    end

    it_recorded "answer its queries", extensions: %w[cl_ext_device_fission] do
      { PARTITION_TYPES: [0x4050, 0x4051, 0], AFFINITY_DOMAINS: [0x10], PARENT_DEVICE: [0],
        PARTITION_STYLE: [0x4052, 3, -1, 0] }.each do |query, words|
        Recorder.answer(OpenCL.const_get("DEVICE_#{query}_EXT"), words.pack("q*"))
      end
      expect(device.partition_types_ext.map(&:name)).to eq(%w[EQUALLY_EXT BY_COUNTS_EXT])
      expect(device.affinity_domains_ext.map(&:name)).to eq(%w[NUMA_EXT])
      expect(device.partition_style_ext.map(&:to_s)).to eq(%w[BY_NAMES_EXT 3 BY_NAMES_LIST_END_EXT 0])
      expect(device.parent_device_ext).to be_nil
    end
  end
end
