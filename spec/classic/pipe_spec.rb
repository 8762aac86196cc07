# frozen_string_literal: true

RSpec.describe OpenCL::Pipe do
  it "carries packets from one kernel to another", needs: :pipes do
    program = build(<<~C, options: "-cl-std=CL2.0")
      kernel void produce(write_only pipe int out) { int id = get_global_id(0); write_pipe(out, &id); }
      kernel void consume(read_only pipe int in, global int *out) { read_pipe(in, out + get_global_id(0)); }
    C
    pipe = context.create_pipe(4, 8)
    program.produce(queue, [8], pipe)
    program.consume(queue, [8], pipe, out = buffer_of(zeros(32)))
    expect(ints_in(out)).to match_array(0..7)
  end

  it "is refused by name where the device has none" do
    skip "#{platform.name} has pipes" if supports?(:pipes)
    expect { context.create_pipe(4, 8) }.to raise_cl(:INVALID_OPERATION, /pipe/i)
  end

  in_both_forms do
    it "describes itself", needs: :pipes do
      expect(via(context).create_pipe(4, 8, flags: OpenCL::MEM_READ_WRITE)).to have_attributes(
        packet_size: 4, max_packets: 8, type: OpenCL::MEM_OBJECT_PIPE,
        inspect: start_with("#<OpenCL::Pipe: 4x8 (READ_WRITE")
      )
    end

    it_recorded "reaches clCreatePipe and clGetPipeInfo" do
      { DEVICE_MAX_PIPE_ARGS: ints(1), PIPE_PACKET_SIZE: ints(4), PIPE_MAX_PACKETS: ints(8), PIPE_PROPERTIES: "" }
        .each { |query, bytes| Recorder.answer(OpenCL.const_get(query), bytes) }
      pipe = nil
      expect(Recorder.calls(/CreatePipe/) { pipe = via(context).create_pipe(4, 8, flags: 1) })
        .to eq([["clCreatePipe", address_of(context), 1, 4, 8, nil]])
      expect(pipe).to have_attributes(properties: [], inspect: "#<OpenCL::Pipe: 4x8 (READ_WRITE)>")
    end
  end
end
