# frozen_string_literal: true

RSpec.describe "compiling and linking", needs: 1.2 do
  let(:header) { context.create_program_with_source("typedef short small; int twice(int);") }
  let(:library) { context.create_program_with_source("int twice(int value) { return FACTOR * value; }") }
  let(:main) do
    context.create_program_with_source(<<~C)
      #include "twice.h"
      kernel void run(global int *out, small value) { *out = twice(value); }
    C
  end
  let(:headers) { { input_headers: { "twice.h" => header } } }

  in_both_forms do
    it "joins programs that share a header, and their kernels take plain arguments" do
      skip_on(/rusticl/, "cannot link modules that it has compiled to different versions of SPIR-V")
      expect(via(main).compile(headers)).to be(main)
      via(library).compile(options: "-DFACTOR=2", device_list: [device])
      via(context).link_program([main, library], device_list: device).run(queue, [1], out = buffer_of(ints(0)), -21)
      expect(ints_in(out)).to eq([-42])
    end
  end

  it "calls each step's block with its program" do
    seen = []
    alone = context.create_program_with_source("kernel void nothing() {}").compile { |program, _| seen << program }
    expect(alone.binary_type).to eq(on_each_device(OpenCL::PROGRAM_BINARY_TYPE_COMPILED_OBJECT))
    linked = context.link_program(alone) { |program, _| seen << program }
    expect(seen).to eq([alone, linked])
  end

  it "carries the log of a failed compilation" do
    expect { library.compile }.to raise_error(OpenCL::Error, /FACTOR/)
  end

  it "carries the log of a failed link, if the driver gives one" do
    skip_on(/Oclgrind/, "links programs with undefined functions")
    expect { context.link_program(main.compile(headers)) }.to raise_error(OpenCL::Error, /twice|no log/)
  end
end
