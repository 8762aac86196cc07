# frozen_string_literal: true

RSpec.describe "a kernel's sub-groups" do
  let(:kernel) { samples.create_kernel("saxpy") }

  it "cover a work-group", needs: :sub_groups do
    size = kernel.max_sub_group_size_for_ndrange([16])
    expect(kernel.sub_groups_count_for_ndrange([16], device)).to eq(16.fdiv(size).ceil)
    expect(kernel).to have_attributes(max_num_sub_groups: be_positive, compile_num_sub_groups: 0)
  end

  it "have a local size for a given count", needs: :sub_groups do
    sizes = kernel.local_size_for_sub_group_count(1)
    expect([sizes.size, kernel.sub_groups_count_for_ndrange(sizes)]).to eq([3, 1])
  end

  it "are refused by name where the device has none" do
    skip "#{platform.name} has sub-groups" if supports?(:sub_groups)
    expect { kernel.max_num_sub_groups }.to raise_cl(:INVALID_OPERATION, /sub-?groups?/i)
    expect { kernel.max_sub_group_size_for_ndrange_khr([4]) }.to raise_cl(:INVALID_OPERATION, "cl_khr_subgroups")
  end

  {
    [:compile_num_sub_groups] => [0x11BA, [], 5], [:max_num_sub_groups] => [0x11B9, [], 5],
    [:local_size_for_sub_group_count, 2] => [0x11B8, [2], [16, 1, 1]],
    [:max_sub_group_size_for_ndrange, [4, 2]] => [0x2033, [4, 2], 5],
    [:max_sub_group_size_for_ndrange_khr, [4, 2]] => [0x2033, [4, 2], 5],
    [:sub_groups_count_for_ndrange, [4]] => [0x2034, [4], 5],
    [:sub_groups_count_for_ndrange_khr, [4]] => [0x2034, [4], 5]
  }.each do |call, (query, input, answer)|
    it_recorded "are asked about by #{call.first}", extensions: %w[cl_khr_subgroups] do
      Recorder.answer(OpenCL::DEVICE_MAX_NUM_SUB_GROUPS, ints(8))
      Recorder.answer(query, [*answer].pack("Q*"))
      function, *arguments = Recorder.calls(/SubGroup/) { expect(kernel.public_send(*call)).to eq(answer) }.last
      expect(function).to eq("clGetKernelSubGroupInfo#{"KHR" if call.first.end_with?("khr")}")
      expect([*arguments.first(4), arguments[4].to_s])
        .to eq([address_of(kernel), address_of(device), query, input.size * 8, input.pack("Q*").unpack1("H*")])
    end
  end
end
