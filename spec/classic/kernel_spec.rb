# frozen_string_literal: true

RSpec.describe OpenCL::Kernel do
  let(:kernel) { samples.create_kernel("store") }
  let(:out) { buffer_of(ints(0, 0)) }

  def launched(kernel)
    queue.enqueue_ndrange_kernel(kernel, [2])
    ints_in(out)
  end

  it "describes itself" do
    expect(kernel).to have_attributes(function_name: "store", name: "store", to_s: "store", num_args: 2, context:,
                                      program: samples, platform:, reference_count: 1, attributes: [],
                                      inspect: "#<OpenCL::Kernel: store>")
  end

  it "describes its work-groups, on the first device or a given one" do
    shaped = build(<<~C).create_kernel("shaped")
      __attribute__((reqd_work_group_size(2, 1, 1))) kernel void shaped(global int *out) {
        local int shared[64];
        shared[get_local_id(0)] = *out;
        barrier(CLK_LOCAL_MEM_FENCE);
        *out = shared[*out];
      }
    C
    private_mem_size = driver_number(:clGetKernelWorkGroupInfo, shaped, device, OpenCL::KERNEL_PRIVATE_MEM_SIZE)
    {
      compile_work_group_size: [2, 1, 1], local_mem_size: be >= 256, private_mem_size:,
      work_group_size: be_between(2, device.max_work_group_size), preferred_work_group_size_multiple: be_positive
    }.each do |query, answer|
      expect([shaped.public_send(query), shaped.public_send(query, device)]).to all(match(answer))
    end
  end

  it_recorded "has a global size on a custom device" do
    Recorder.answer(OpenCL::KERNEL_GLOBAL_WORK_SIZE, [8, 4, 2].pack("Q*"))
    expect(kernel.global_work_size).to eq([8, 4, 2])
  end

  it "describes its parameters" do
    saxpy = samples.create_kernel("saxpy")
    expect(saxpy.args.map(&:to_s)).to eq(%w[a x y])
    expect(saxpy.args[1]).to have_attributes(
      name: "x", index: 1, kernel: saxpy, platform:, type_name: "float*",
      type_qualifier: have_attributes(to_s: "NONE|CONST"),
      address_qualifier: described_class::Arg::AddressQualifier.new(OpenCL::KERNEL_ARG_ADDRESS_GLOBAL),
      access_qualifier: described_class::Arg::AccessQualifier.new(OpenCL::KERNEL_ARG_ACCESS_NONE)
    )
  end

  it "takes arguments through its parameters" do
    expect(kernel.args.zip([out, 3]).map { |parameter, value| parameter.set(value) }).to all(be_nil)
    expect(launched(kernel)).to eq([3, 3])
  end

  it "takes all its arguments at once, with sizes in pairs" do
    expect(kernel.set_args(out, [pointer_to(ints(4)), 4])).to eq(2)
    expect(launched(kernel)).to eq([4, 4])
  end

  it "takes arguments in a chain, and starts over on rewind" do
    expect(launched(kernel.put_arg(out).put_arg(5))).to eq([5, 5])
    expect { kernel.put_arg(6) }.to raise_cl(:INVALID_ARG_INDEX)
    expect(launched(kernel.rewind.put_args(out, 7))).to eq([7, 7])
  end

  it "refuses an index that it does not have" do
    [2, -1, 2**32].each { |index| expect { kernel.set_arg(index, 1) }.to raise_cl(:INVALID_ARG_INDEX, "store") }
  end

  it "names the argument that a launch lacks" do
    kernel.set_arg(0, out)
    expect { launched(kernel) }.to raise_cl(:INVALID_KERNEL_ARGS, "store", "value")
  end

  it "suggests a local size that divides the global one" do
    needs "cl_khr_suggested_local_work_size" unless supports?(3.1)
    kernel.set_args(out, 1)
    sizes = kernel.suggested_local_work_size(queue, [64, 6], global_work_offset: [1, 1])
    expect([64, 6].zip(sizes).map { |global, local| global % local }).to eq([0, 0])
  end

  { "3.1" => [], "3.0" => %w[cl_khr_suggested_local_work_size] }.each do |version, extensions|
    name = "clGetKernelSuggestedLocalWorkSize#{"KHR" if extensions.any?}"
    it_recorded("asks #{name} on OpenCL #{version}", version:, extensions:) do
      calls = Recorder.calls(/Suggested/) { expect(kernel.suggested_local_work_size(queue, [64])).to eq([8]) }
      expect(calls).to eq([[name, address_of(queue), address_of(kernel), 1, nil, [64]]])
    end
  end

  in_both_forms do
    it "keeps its arguments between launches" do
      expect([via(kernel).set_arg(0, out), via(kernel).set_arg(1, ints(8), 4)]).to all(be_nil)
      launched(kernel)
      queue.enqueue_fill_buffer(out, ints(0))
      expect(launched(kernel)).to eq([8, 8])
    end

    it "is cloned with its arguments, which then change apart" do
      kernel.set_args(out, 1)
      twin = via(kernel).clone
      kernel.set_arg(1, 2)
      expect([launched(twin), launched(kernel)]).to eq([[1, 1], [2, 2]])
    end
  end
end
