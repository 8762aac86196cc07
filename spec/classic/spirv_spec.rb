# frozen_string_literal: true

require "support/spirv_sample"

RSpec.describe "a program from SPIR-V" do
  let(:out) { buffer_of(ints(0)) }

  it "is refused by name where the device takes none" do
    skip "#{platform.name} takes SPIR-V" if supports?(:spirv)
    expect { context.create_program_with_il(SpirvSample::BYTES) }.to raise_cl(:INVALID_OPERATION, /SPIR-V|WithIL/)
  end

  in_both_forms do
    let(:program) { via(context).create_program_with_il(SpirvSample::BYTES) }

    it "runs, and gives its module back", needs: :spirv do
      program.build.answer(queue, [1], out)
      expect([ints_in(out), program.il]).to eq([[42], SpirvSample::BYTES])
    end

    it "takes specialization constants", needs: [:spirv, 2.2] do
      via(program).set_specialization_constant(1, OpenCL::UInt1.new(7))
      program.build.answer(queue, [1], out)
      expect(ints_in(out)).to eq([7])
    end

    it_recorded "hands the driver a constant's bytes, as many as asked" do
      Recorder.answer(OpenCL::DEVICE_IL_VERSION, "SPIR-V_1.0\0")
      expect(Recorder.calls(/Specialization/) { via(program).set_specialization_constant(3, pointer_to("abcd"), 2) })
        .to eq([["clSetProgramSpecializationConstant", address_of(program), 3, 2, "6162"]])
    end
  end
end
