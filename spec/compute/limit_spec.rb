# frozen_string_literal: true

require_relative "support/setup"

RSpec.describe "the array kernels on a small device", :compute do
  def compute_with_gpu_kernels = ComputeSpecs.with_env("OPENCL_KERNEL_SHAPE" => "gpu") { OpenCL::Compute.new(queue) }

  # The work-items of a group, in each launch of the block.
  def group_sizes(&) = Recorder.calls(/clEnqueueNDRangeKernel/, &).map { _1[6].first }

  it "give the same results in work-groups of 16", :thorough do
    skip "only PoCL can be given such a limit" unless platform.name.include?("Portable")
    child = in_child(<<~RUBY, env: { "POCL_MAX_WORK_GROUP_SIZE" => "24", "OPENCL_KERNEL_SHAPE" => "gpu" })
      values = Array.new(5000) { (_1 * 7919) % 100 }
      x = OpenCL::Compute.new(queue).array(values)
      rows = values.each_slice(50).to_a
      p device.max_work_group_size, x.sort.to_a == values.sort, x.cumsum[-1] == values.sum,
        (x.reshape(-1, 50).transpose + 1).to_a == rows.transpose.map { _1.map(&:succ) },
        x.reshape(-1, 50).sum(axis: 0).to_a == rows.transpose.map(&:sum), x.histogram(2, 0...100).to_a
    RUBY
    expect(child).to print_only("24", *["true"] * 4, "[2500, 2500]")
  end

  it_recorded "take smaller work-groups when a built kernel allows less than its device" do
    expect(group_sizes { compute_with_gpu_kernels.zeros(1000).compute }).to eq([256])
    Recorder.answer(OpenCL::KERNEL_WORK_GROUP_SIZE, [96].pack("Q"))
    expect(group_sizes { compute_with_gpu_kernels.zeros(1000).compute }).to eq([64])
  end

  it_recorded "take single work-items when a kernel needs too much local memory" do
    Recorder.answer(OpenCL::KERNEL_LOCAL_MEM_SIZE, [device.local_mem_size + 1].pack("Q"))
    expect(group_sizes { compute_with_gpu_kernels.zeros(1000).compute }).to eq([1])
  end

  it_recorded "are refused without 64-bit integers" do
    Recorder.answer(OpenCL::DEVICE_PROFILE, "EMBEDDED_PROFILE\0")
    expect { OpenCL::Compute.new(queue).zeros(1).compute }.to raise_cl(:INVALID_OPERATION, "64-bit integers")
  end

  it_recorded "stay built while they are in use, however many others come and go" do
    compute = OpenCL::Compute.new(queue)
    x = compute.zeros(1).compute
    builds = Recorder.calls(/clBuildProgram/) do
      2100.times { |number| ["x + #{number}", "x"].each { compute.map(_1, x:) } }
    end
    expect(builds.size).to eq(2101)
    expect(Recorder.calls(/clBuildProgram/) { compute.map("x + 0", x:) }.size).to eq(1)
  end
end
