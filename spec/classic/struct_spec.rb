# frozen_string_literal: true

RSpec.describe "structs" do
  describe OpenCL::BufferRegion do
    it "has an origin and a size" do
      region = described_class.new(8, 32)
      expect(region).to have_attributes(origin: 8, sz: 32, size: 16, to_s: include("8", "32"))
      region.origin = 1
      region.sz = 2
      expect(described_class.new(region.to_ptr)).to have_attributes(origin: 1, sz: 2)
    end
  end

  describe OpenCL::ImageFormat do
    it "has a channel order and a data type" do
      expect(rgba).to have_attributes(channel_order: be_a(OpenCL::ChannelOrder).and(eq(OpenCL::RGBA)),
                                      channel_data_type: be_a(OpenCL::ChannelType).and(eq(OpenCL::UNSIGNED_INT8)),
                                      to_s: include("RGBA", "UNSIGNED_INT8"), inspect: include("RGBA", "UNSIGNED_INT8"))
    end

    it "takes new ones, and is read from a pointer" do
      format = rgba
      format.channel_order = OpenCL::ChannelOrder.new(OpenCL::R)
      format.channel_data_type = OpenCL::FLOAT
      expect([described_class.new(format.to_ptr), described_class.from_pointer(format.to_ptr)])
        .to all(have_attributes(channel_order: OpenCL::R, channel_data_type: OpenCL::FLOAT))
    end
  end

  describe OpenCL::ImageDesc do
    let(:fields) do
      { image_type: OpenCL::MEM_OBJECT_IMAGE3D, image_width: 2, image_height: 3, image_depth: 4, image_array_size: 5,
        image_row_pitch: 6, image_slice_pitch: 7, num_mip_levels: 8, num_samples: 9 }
    end

    it "takes its fields in the order of the C struct" do
      description = described_class.new(*fields.values, nil)
      expect(description).to have_attributes(**fields, size: 72, to_s: include("IMAGE3D"))
      expect(description.to_ptr.read_bytes(72).unpack("Lx4Q6L2Q")).to eq([*fields.values, 0])
    end

    it "has a writer for each field" do
      description = described_class.new
      fields.each { |name, value| description.public_send("#{name}=", value) }
      description.buffer = buffer = context.create_buffer(4)
      expect(description).to have_attributes(fields)
      expect(address_of(description.buffer)).to eq(address_of(buffer))
    end
  end

  { OpenCL::UUID => "00010203-0405-0607-0809-0a0b0c0d0e0f", OpenCL::LUID => "0001020304050607" }.each do |id, text|
    describe id do
      it "is printed and parsed with byte 0 first" do
        expect([id.from_string(text), id.new.from_string(text)]).to all(have_attributes(to_s: text))
        expect(id.from_string(text)[:id].to_a).to eq([*0...id.size])
      end

      it "refuses other text" do
        expect { id.from_string("nonsense") }.to raise_error(ArgumentError, /nonsense/)
      end
    end
  end

  describe OpenCL::PCIBusInfoKHR do
    it "has the parts of a bus address" do
      expect(described_class.new(pointer_to(ints(0, 0x3B, 2, 1))))
        .to have_attributes(pci_domain: 0, pci_bus: 0x3B, pci_device: 2, pci_function: 1, to_s: "0000:3b:02.1")
    end
  end

  describe OpenCL::IntegerDotProductAccelerationProperties do
    it "has its flags in the order of the C struct" do
      names = ["", "accumulating_saturating_"].product(%w[signed unsigned mixed_signedness], ["_accelerated"])
      properties = described_class.new(pointer_to(ints(1..6)))
      expect(names.map { |parts| properties.public_send(parts.join) }).to eq([*1..6])
    end
  end

  describe OpenCL::NameVersion do
    it "has a name and a Version" do
      entry = described_class.new(pointer_to([(1 << 22) | (2 << 12) | 3, "cl_khr_fp64"].pack("La64")))
      expect(entry).to have_attributes(name: "cl_khr_fp64", version: OpenCL::Version.new(1, 2, 3),
                                       to_s: include("cl_khr_fp64", "1.2.3"))
    end
  end

  describe OpenCL::Version do
    let(:packed) { (3 << 22) | (1 << 12) | 2 }

    it "packs and unpacks its three parts" do
      expect(described_class.make(3, 1, 2).to_i).to eq(packed)
      expect(%i[major minor patch].map { |part| described_class.public_send(part, packed) }).to eq([3, 1, 2])
      expect(described_class.from_int(packed))
        .to have_attributes(major: 3, minor: 1, patch: 2, to_i: packed, to_int: packed, to_s: "3.1.2")
    end

    it "is a Hash key by value" do
      expect({ described_class.new(3, 1, 2) => :found }[described_class.from_int(packed)]).to eq(:found)
    end

    it "is ordered by its parts" do
      expect(described_class.new(1, 10)).to be_between(described_class.new(1, 2, 9), described_class.new(2))
    end
  end
end
