# frozen_string_literal: true

RSpec.describe "sizes" do
  let(:buffer) { buffer_of(noise(256)) }

  # A String of `size` bytes suffices, and one byte fewer is refused.
  def expect_to_need(size, error = :INVALID_VALUE)
    expect { yield zeros(size - 1) }.to raise_cl(error, /\b#{size}\b/, /\b#{size - 1}\b/)
    expect do
      yield zeros(size)
      queue.finish
    end.not_to raise_error
  end

  %w[read write].each do |verb|
    it "of a #{verb} are checked against the host, to the byte" do
      expect_to_need(200) { |host| queue.public_send("enqueue_#{verb}_buffer", buffer, host, offset: 56) }
    end

    it "of a #{verb} are checked against the buffer" do
      expect { queue.public_send("enqueue_#{verb}_buffer", buffer, zeros(512), offset: 250, size: 7) }
        .to raise_cl(:INVALID_VALUE, /250/, /7/, /256/)
    end

    it "of a rectangular #{verb} count the host's origin and pitches" do
      layout = { host_origin: [1, 2, 3], host_row_pitch: 10, host_slice_pitch: 100 }
      expect_to_need(321 + 100 + 20 + 4) do |host|
        queue.public_send("enqueue_#{verb}_buffer_rect", buffer, host, [4, 3, 2], layout)
      end
    end

    it "of an image #{verb} count the pitches", needs: :images do
      image = context.create_image_3d(rgba, 2, 2, 2)
      pitches = { row_pitch: 16, slice_pitch: 64 }.transform_keys { |key| verb == "write" ? :"input_#{key}" : key }
      expect_to_need(64 + 16 + 8) { |host| queue.public_send("enqueue_#{verb}_image", image, host, pitches) }
    end
  end

  %i[MEM_COPY_HOST_PTR MEM_USE_HOST_PTR].each do |flag|
    let(flag) { OpenCL.const_get(flag) }

    it "of a buffer are checked against its #{flag} memory" do
      expect_to_need(64, :INVALID_HOST_PTR) { |host_ptr| context.create_buffer(64, flags: send(flag), host_ptr:) }
    end

    it "of an image are checked against its #{flag} memory, whole rows included", needs: :images do
      expect_to_need(48, :INVALID_HOST_PTR) do |host_ptr|
        context.create_image_2d(rgba, 2, 3, flags: send(flag), host_ptr:, row_pitch: 16)
      end
    end
  end

  it "of a fill colour are four components", needs: :images do
    expect_to_need(16) { |colour| queue.enqueue_fill_image(context.create_image_2d(rgba, 1, 1), colour) }
  end

  it "of a kernel argument are checked against its memory" do
    expect { samples.create_kernel("store").set_arg(1, zeros(2), 4) }.to raise_cl(:INVALID_VALUE)
  end

  it "of a buffer must be possible" do
    [0, -1, 2**62].each { |size| expect { context.create_buffer(size) }.to raise_cl(:INVALID_BUFFER_SIZE, size.to_s) }
  end

  it "of a sub-buffer must lie within its parent" do
    [[0, 257], [(2**64) - 128, 256]].each do |region|
      expect { buffer.create_sub_buffer(OpenCL::BUFFER_CREATE_TYPE_REGION, OpenCL::BufferRegion.new(*region)) }
        .to raise_cl(:INVALID_VALUE)
    end
  end

  it "of shared memory are checked on both sides", needs: :svm do
    svm = context.svm_alloc(16)
    [[svm, zeros(32)], [zeros(32), svm], [svm + 8, zeros(32)]].each do |pair|
      expect { queue.enqueue_svm_memcpy(*pair, size: 17) }.to raise_cl(:INVALID_VALUE)
    end
  end

  {
    "no dimension" => [[], {}], "four dimensions" => [[1, 1, 1, 1], {}], "a negative size" => [[-1], {}],
    "more work-items than can be counted" => [[2**32] * 3, {}],
    "a local size of another rank" => [[4, 4], { local_work_size: [2] }],
    "a local size of zero" => [[4], { local_work_size: [0] }],
    "an offset of another rank" => [[4], { global_work_offset: [0, 0] }],
    "an offset that wraps" => [[4], { global_work_offset: [(2**64) - 2] }]
  }.each do |fault, (global, options)|
    it "of a launch with #{fault} are refused" do
      expect { samples.describe_range(queue, global, buffer, options) }.to raise_error(OpenCL::Error, /INVALID/)
    end
  end

  it "are read once, so a conversion that shrinks the host changes nothing unchecked" do
    host = zeros(256)
    shrinking = Object.new
    shrinking.define_singleton_method(:to_int) do
      host.clear
      256
    end
    expect { queue.enqueue_read_buffer(buffer, host, size: shrinking, blocking: true) }
      .to raise_error(be_a(OpenCL::Error::INVALID_VALUE) | having_attributes(message: /locked/))
  end

  it "of a list that contains itself are not followed for ever" do
    list = [queue.enqueue_marker].tap { |events| events << events }
    expect { OpenCL.wait_for_events(list) }.to raise_error(ArgumentError)
  end
end
