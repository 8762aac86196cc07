# frozen_string_literal: true

RSpec.describe "the choice of staging" do
  describe "OpenCL.staging" do
    it_alone "takes each mode" do
      %i[always off auto].each do |mode|
        OpenCL.staging = mode
        expect(OpenCL.staging).to eq(mode)
      end
    end

    it "refuses anything else, and keeps its mode" do
      expect do
        expect { OpenCL.staging = :sometimes }.to raise_naming(ArgumentError, "sometimes", ":auto", ":off", ":always")
        expect { OpenCL.staging = 1 }.to raise_error(TypeError)
      end.not_to change(OpenCL, :staging)
    end

    { nil => "auto", "" => "auto", "auto" => "auto", "off" => "off", "always" => "always" }.each do |text, mode|
      it "starts as :#{mode} when OPENCL_STAGING is #{text.inspect}" do
        expect(in_child("puts OpenCL.staging", env: { "OPENCL_STAGING" => text })).to print_only(mode)
      end
    end

    it "does not pass over a mistake in OPENCL_STAGING" do
      expect(in_child("OpenCL.staging", env: { "OPENCL_STAGING" => "of" }).err).to include("OPENCL_STAGING", "always")
    end
  end

  describe "what reaches the driver" do
    let(:large) { 48 << 20 }

    def unified(answer) = Recorder.answer(OpenCL::DEVICE_HOST_UNIFIED_MEMORY, [answer ? 1 : 0].pack("L"))

    # The sizes of the writes that a blocking write of `size` bytes becomes.
    def pieces(size, flags: 0, through: queue, host: zeros(size))
      buffer = context.create_buffer(size, flags:)
      calls = Recorder.calls(/clEnqueueWriteBuffer/) { through.enqueue_write_buffer(buffer, host, blocking: true) }
      calls.map { |call| call[5] }
    end

    def pinned_during(&)
      Recorder.calls(/clCreateBuffer/, &).select { |call| call[2] == OpenCL::MEM_ALLOC_HOST_PTR }.map { |call| call[3] }
    end

    it_recorded "is one write when staging is off" do
      unified(false)
      OpenCL.staging = :off
      expect(pieces(large)).to eq([large])
    end

    it_recorded "is one write on a device that shares host memory" do
      unified(true)
      OpenCL.staging = :auto
      expect(pieces(large)).to eq([large])
    end

    it_recorded "is a small read that blocks unasked, but only once a blocking one has pinned memory for it" do
      Recorder.answer(OpenCL::DEVICE_TYPE, [OpenCL::DEVICE_TYPE_GPU].pack("Q"))
      unified(false)
      OpenCL.staging = :auto
      buffer = context.create_buffer(4096)
      reads = Recorder.calls(/clEnqueueReadBuffer/) do
        [false, true, false].each { |blocking| queue.enqueue_read_buffer(buffer, zeros(4096), blocking:) }
      end
      expect(reads.map { |call| call[3] }).to eq([0, 1, 1])
    end

    it_recorded "is one write when the transfer is small" do
      unified(false)
      OpenCL.staging = :auto
      expect(pieces(4096)).to eq([4096])
    end

    it_recorded "is one write from pinned memory, to pinned memory, and on an out-of-order queue" do
      OpenCL.staging = :always
      unordered = new_queue(properties: OpenCL::QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
      plain = [{ host: context.create_host_buffer(4096) }, { flags: OpenCL::MEM_ALLOC_HOST_PTR },
               { through: unordered }]
      expect(plain.map { |options| pieces(4096, **options) }).to all(eq([4096]))
    end

    # The library ends each command at once, whatever it waits for, so only a buffer's creation shows every piece.
    it_recorded "is pieces that add up when staging is forced" do
      OpenCL.staging = :always
      sizes = Recorder.calls(/clEnqueueWriteBuffer/) { buffer_of(zeros(large + 3)) }.map { |call| call[5] }
      expect(sizes).to have_attributes(sum: large + 3, size: be > 2)
      expect(pieces(4096, host: @kept = zeros(4096))).not_to include(4096)
    end

    it_recorded "is one allocation of at most 64 MiB of pinned memory, on first need" do
      OpenCL.staging = :always
      expect(pinned_during { queue }).to be_empty
      expect(pinned_during { 3.times { buffer_of(zeros(100 << 20)) } }).to match([be <= 64 << 20])
    end

    it_recorded "includes the release of that memory along with its context" do
      OpenCL.staging = :always
      device
      before = Recorder.live
      dropping do
        OpenCL.create_context(device).create_buffer(64, flags: OpenCL::MEM_COPY_HOST_PTR, host_ptr: zeros(64))
      end
      expect(eventually { Recorder.live == before }).to be(true)
    end
  end
end
