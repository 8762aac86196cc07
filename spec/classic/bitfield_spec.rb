# frozen_string_literal: true

RSpec.describe OpenCL::Bitfield do
  let(:flags) { OpenCL::Mem::Flags.new(OpenCL::MEM_READ_ONLY | OpenCL::MEM_COPY_HOST_PTR) }

  it "has names and a number" do
    expect(flags).to have_attributes(names: %w[READ_ONLY COPY_HOST_PTR], to_s: "READ_ONLY|COPY_HOST_PTR",
                                     inspect: "#<OpenCL::Mem::Flags: READ_ONLY|COPY_HOST_PTR>",
                                     to_i: 36, to_int: 36, flags: 36)
    expect(OpenCL::Mem::Flags.new).to have_attributes(to_i: 0, to_s: "")
  end

  it "includes an Integer or a Bitfield only with all of its bits" do
    expect([4, 36, OpenCL::Mem::Flags.new(32), 5].map { |bits| flags.include?(bits) }).to eq([true, true, true, false])
  end

  it "keeps its class through bit operations, unless an Integer comes first" do
    expect([flags & 4, flags | 1, flags ^ 4]).to all(be_a(OpenCL::Mem::Flags)).and eq([4, 37, 32])
    expect(flags | OpenCL::Mem::Flags.new(1)).to eq(37)
    expect(4 & flags).to eql(4)
  end

  it "compares by value" do
    twin = OpenCL::Mem::Flags.new(36)
    expect([flags == twin, flags == 36, flags.to_i == twin, flags.eql?(twin)]).to all(be(true))
    expect([flags == 4, flags == "36"]).to all(be(false))
    expect({ flags => :found }[twin]).to eq(:found)
  end

  it "takes new flags" do
    flags.flags = OpenCL::MEM_WRITE_ONLY
    expect(flags.names).to eq(["WRITE_ONLY"])
  end

  it "does not share its value with a copy" do
    expect { flags.dup.flags = 1 }.not_to change(flags, :to_i)
  end

  [
    [OpenCL::CommandQueue::Properties, 3, %w[OUT_OF_ORDER_EXEC_MODE_ENABLE PROFILING_ENABLE]],
    [OpenCL::Device::AffinityDomain, 0x21, %w[NUMA NEXT_PARTITIONABLE]],
    [OpenCL::Device::AtomicCapabilities, 0x11, %w[ORDER_RELAXED SCOPE_WORK_GROUP]],
    [OpenCL::Device::ExecCapabilities, 3, %w[KERNEL NATIVE_KERNEL]],
    [OpenCL::Device::FPConfig, 0x21, %w[DENORM FMA]],
    [OpenCL::Device::SVMCapabilities, 9, %w[COARSE_GRAIN_BUFFER ATOMICS]],
    [OpenCL::Device::Type, 0xFFFFFFFF, %w[DEFAULT CPU GPU ACCELERATOR CUSTOM ALL]],
    [OpenCL::Kernel::Arg::TypeQualifier, 1, %w[NONE CONST]],
    [OpenCL::MapFlags, 5, %w[READ WRITE_INVALIDATE_REGION]],
    [OpenCL::Mem::AllocFlagsINTEL, 1, %w[WRITE_COMBINED_INTEL]],
    [OpenCL::Mem::Flags, 0x1C00, %w[SVM_FINE_GRAIN_BUFFER SVM_ATOMICS KERNEL_READ_AND_WRITE]],
    [OpenCL::Mem::MigrationFlags, 3, %w[HOST CONTENT_UNDEFINED]],
    [OpenCL::Mem::MigrationFlagsINTEL, 3, %w[HOST_INTEL CONTENT_UNDEFINED_INTEL]],
    [OpenCL::Mem::SVMFlags, 0x401, %w[READ_WRITE SVM_FINE_GRAIN_BUFFER]],
    [OpenCL::UnifiedSharedMemoryCapabilitiesINTEL, 3,
     %w[UNIFIED_SHARED_MEMORY_ACCESS_INTEL UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL]]
  ].each do |bitfield, bits, names|
    it "names the bits of #{bitfield}" do
      expect(bitfield.new(bits)).to have_attributes(names:, to_s: names.join("|"), inspect: include(*names))
    end
  end
end
