# frozen_string_literal: true

require "etc"

RSpec.describe "the launches of a loop on NVIDIA's driver, which another thread makes" do
  let(:gpu) do
    skip "there is one processor" if Etc.nprocessors < 2
    Recorder.answer(OpenCL::PLATFORM_NAME, "NVIDIA CUDA\0")
    Recorder.answer(OpenCL::DEVICE_TYPE, [OpenCL::DEVICE_TYPE_GPU].pack("Q"))
    Recorder.answer(OpenCL::DEVICE_MAX_MEM_ALLOC_SIZE, [1 << 20].pack("Q"))
    OpenCL::Compute.new(queue)
  end
  let(:x) { gpu.ones(8).compute }

  def steps(count, input = x)
    count.times do
      gpu.scope do
        (input + 1).compute
        nil
      end
    end
  end

  def names(&) = Recorder.calls(/NDRange|Fill/, &).map(&:first)

  def threads
    Dir["/proc/self/task/*/comm"].map { File.read(_1).chomp }
  rescue Errno::ENOENT, Errno::ESRCH
    retry
  end

  it_recorded "all come before the next command" do
    buffer = context.create_buffer(4)
    steps(1)
    made = names do
      3.times do
        steps(100)
        queue.enqueue_fill_buffer(buffer, "1")
      end
    end
    expect(made).to eq([*["clEnqueueNDRangeKernel"] * 100, "clEnqueueFillBuffer"] * 3)
  end

  it_recorded "are made with no further command, by a thread that then ends" do
    skip "no /proc" unless File.exist?("/proc/self/task")
    steps(1)
    Recorder.recording_clear
    steps(40)
    expect(eventually { Recorder.recording_log.scan("NDRange").size == 40 }).to be(true)
    expect(threads).to include("opencl-launch")
    expect(eventually { !threads.include?("opencl-launch") }).to be(true)
  end

  it_recorded "let their buffers go with no further command" do
    # The pool of so small a device cannot keep the table, so that is freed with its last launch.
    Recorder.answer(OpenCL::DEVICE_GLOBAL_MEM_SIZE, [1 << 20].pack("Q"))
    table = gpu.ones(1 << 16).compute
    gpu.scope { steps(40, table[0...8]) }
    before = gpu.memory[:in_use]
    table.release
    expect(eventually { gpu.memory[:in_use] == before - (4 << 16) }).to be(true)
  end

  it_recorded "are made by the caller while each is waited for" do
    skip "no /proc" unless File.exist?("/proc/self/task")
    40.times do
      steps(1)
      gpu.finish
    end
    expect(threads).not_to include("opencl-launch")
  end

  it_recorded "raise at each later command while the driver refuses one, and none is lost" do
    steps(1)
    made = Recorder.calls(/NDRange/) do
      Recorder.failing(OpenCL::INVALID_OPERATION, function: "clEnqueueNDRangeKernel", at: 20, times: 1000) do
        steps(20)
        2.times { expect { gpu.finish }.to raise_cl(:INVALID_OPERATION, "clEnqueueNDRangeKernel") }
      end
      Recorder.recording_clear
      gpu.finish
    end
    expect(made.size).to eq(1)
  end
end
