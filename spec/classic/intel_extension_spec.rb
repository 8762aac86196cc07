# frozen_string_literal: true

RSpec.describe "Intel's extensions" do
  describe OpenCL::AcceleratorINTEL do
    extensions = %w[cl_intel_accelerator cl_intel_motion_estimation]
    let(:descriptor) { OpenCL::MotionEstimationDescINTEL.new(pointer_to(ints(1..4))) }
    let(:accelerator) { context.create_accelerator_intel(0, descriptor) }

    it "is refused by name where the driver lacks it" do
      skip "#{platform.name} has it" if supports?("cl_intel_accelerator")
      expect { accelerator }.to raise_cl(:INVALID_OPERATION, "cl_intel_accelerator")
    end

    it_recorded("is made from a descriptor, and describes itself", extensions:) do
      expect(Recorder.calls(/Accelerator/) { accelerator })
        .to eq([["clCreateAcceleratorINTEL", address_of(context), 0, 16, ints(1..4).unpack1("H*")]])
      Recorder.answer(OpenCL::ACCELERATOR_DESCRIPTOR_INTEL, ints(1..4))
      Recorder.answer(OpenCL::ACCELERATOR_TYPE_INTEL, ints(0))
      expect(accelerator).to have_attributes(context_intel: context, platform:, reference_count_intel: 1, type_intel: 0)
      expect(accelerator.descriptor_intel.read_array_of_int(4)).to eq([*1..4])
    end

    it_recorded("wraps a handle, and releases each reference once", extensions:) do
      context
      live = Recorder.live
      dropping do
        made = OpenCL.create_accelerator_intel(context, 0, descriptor)
        expect(described_class.new(made.to_ptr, context)).to eq(made).and have_attributes(reference_count_intel: 2)
        expect({ made => :found }[made.dup]).to eq(:found)
      end
      expect(eventually { Recorder.live == live }).to be(true)
    end
  end

  it_recorded "give a kernel's binaries and a program's debug information" do
    kernel = samples.create_kernel("saxpy")
    Recorder.answer(OpenCL::KERNEL_BINARY_PROGRAM_INTEL, "code\0\1")
    expect(kernel).to have_attributes(binary_sizes_intel: [15], binaries_intel: [[device, "recorded binary"]],
                                      binary_program_intel: "code\0\1")
    expect(samples).to have_attributes(debug_info_sizes_intel: [15], debug_info_intel: [[device, "recorded binary"]])
  end
end
