# frozen_string_literal: true

RSpec.describe "a String as host memory" do
  let(:contents) { noise(4096) }
  let(:buffer) { buffer_of(contents) }
  let(:host) { zeros(4096) }

  {
    "a read" => ->(frozen) { queue.enqueue_read_buffer(buffer, frozen) },
    "a rectangular read" => ->(frozen) { queue.enqueue_read_buffer_rect(buffer, frozen, [4]) },
    "an image read" =>
      ->(frozen) { queue.enqueue_read_image(context_with(:images).create_image_2d(rgba, 1, 1), frozen) },
    "an SVM copy" => ->(frozen) { queue.enqueue_svm_memcpy(frozen, context_with(:svm).svm_alloc(4)) },
    "a buffer that lives in it" =>
      ->(frozen) { context.create_buffer(4, flags: OpenCL::MEM_USE_HOST_PTR, host_ptr: frozen) }
  }.each do |use, call|
    it "is refused for #{use} when it is frozen" do
      expect { instance_exec(host.freeze, &call) }.to raise_error(FrozenError)
    end
  end

  it "is not written through a read-only IO::Buffer" do
    expect { queue.enqueue_read_buffer(buffer, IO::Buffer.for(host.freeze), blocking: true) }
      .to raise_error(IO::Buffer::AccessError)
    expect(host).to eq(zeros(4096))
  end

  it "is not written through a read-only buffer that lives in it" do
    flags = [OpenCL::MEM_USE_HOST_PTR, OpenCL::MEM_READ_ONLY]
    begin
      queue.enqueue_write_buffer(context.create_buffer(4096, flags:, host_ptr: host.freeze), contents, blocking: true)
    rescue FrozenError, OpenCL::Error
      nil # Refusing and working on a copy are both right.
    end
    expect(host).to eq(zeros(4096))
  end

  it "does not change the Strings that shared its bytes" do
    sharers = [host.dup, host[1..], { host => 1 }.keys.first]
    queue.enqueue_read_buffer(buffer, host, blocking: true)
    expect([host, sharers.join.count("^\0")]).to eq([contents, 0])
  end

  it "cannot be resized while the device is yet to write it, and can afterwards" do
    gated do |gate|
      queue.enqueue_read_buffer(buffer, host, event_wait_list: gate)
      expect { host << "more" }.to raise_error(RuntimeError, /locked/)
    end
    queue.finish
    expect(host << "more").to eq("#{contents}more")
  end

  it "is unlocked once its event is seen to be complete" do
    event = queue.enqueue_read_buffer(buffer, host)
    queue.flush
    sleep 0.001 until event.command_execution_status == OpenCL::COMPLETE
    expect(host << "more").to eq("#{contents}more")
  end

  it "is unlocked after a refusal" do
    expect { queue.enqueue_read_buffer(buffer, host, offset: 4097) }.to raise_cl(:INVALID_VALUE)
    expect(host.clear).to be_empty
  end

  it "can be changed at once after a write that does not block" do
    gated do |gate|
      queue.enqueue_write_buffer(buffer, source = noise(4096, 2), event_wait_list: gate)
      source.setbyte(0, 0)
      source.replace("gone")
      churn
    end
    expect(bytes_in(buffer)).to eq(noise(4096, 2))
  end

  it "carries data from one pending command to the next" do
    skip_on(/NVIDIA/, "copies the source of a small write as it is enqueued")
    copy = context.create_buffer(4096)
    gated do |gate|
      2.times { queue.enqueue_read_buffer(buffer, host, event_wait_list: gate) }
      queue.enqueue_write_buffer(copy, host)
    end
    expect(bytes_in(copy)).to eq(contents)
  end

  it "is locked for as long as a buffer lives in it" do
    living = context.create_buffer(4096, flags: OpenCL::MEM_USE_HOST_PTR, host_ptr: host)
    expect { host.clear }.to raise_error(RuntimeError, /locked/)
    living.release
    expect(host.clear).to be_empty
  end
end
