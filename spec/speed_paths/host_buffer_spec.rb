# frozen_string_literal: true

RSpec.describe OpenCL::HostBuffer do
  let(:contents) { noise(4099) }
  let(:host) { context.create_host_buffer(4099).put_bytes(0, contents) }
  let(:buffer) { buffer_of(zeros(4099)) }

  in_both_forms do
    it "is made at the size asked" do
      expect(via(context).create_host_buffer(7)).to be_a(described_class).and have_attributes(size: 7)
    end
  end

  it "is an FFI::Pointer with bounds" do
    expect(host).to be_a(FFI::Pointer).and be_a(described_class).and have_attributes(size: 4099)
    expect { host.get_uint8(4099) }.to raise_error(IndexError)
    expect { queue.enqueue_read_buffer(buffer, host + 1) }.to raise_cl(:INVALID_VALUE, "4098")
  end

  it "is the source and the target of transfers, whole or in part" do
    queue.enqueue_write_buffer(buffer, host)
    queue.enqueue_read_buffer(buffer, host + 3, size: 100, blocking: true)
    expect(host.read_bytes(4099)).to eq(contents[0, 3] + contents[0, 100] + contents[103..])
  end

  it "fills a new buffer" do
    expect(bytes_in(context.create_buffer(4099, flags: OpenCL::MEM_COPY_HOST_PTR, host_ptr: host))).to eq(contents)
  end

  it "refuses a size that is not positive, or past the device's limit" do
    [0, -1, 2**62].each { |size| expect { context.create_host_buffer(size) }.to raise_cl(:INVALID_BUFFER_SIZE) }
  end

  it "refuses every use after free, through slices too, and takes a second free" do
    slice = host + 8
    2.times { host.free }
    [host, slice].each do |pointer|
      expect { pointer.read_int }.to raise_cl(:INVALID_VALUE, "freed")
      expect { queue.enqueue_write_buffer(buffer, pointer, size: 4) }.to raise_cl(:INVALID_VALUE, "freed")
    end
  end

  it "stays for a pending transfer when it is freed" do
    gated do |gate|
      queue.enqueue_write_buffer(buffer, host, event_wait_list: gate)
      host.free
      churn
    end
    expect(bytes_in(buffer)).to eq(contents)
  end

  it "stays for a slice when the whole and its context are dropped" do
    slice = nil
    dropping { slice = OpenCL.create_context(device).create_host_buffer(1 << 20).put_bytes(0, contents) + 9 }
    churn
    expect(slice.read_bytes(4090)).to eq(contents[9..])
  end

  { "free" => :free, "the collector" => :itself }.each do |way, ending|
    it_recorded "goes back to the driver through #{way}" do
      kept = context.create_host_buffer(1)
      before = Recorder.live
      dropping { 20.times { context.create_host_buffer(4096).public_send(ending) } }
      expect(eventually { Recorder.live == before }).to be(true)
      kept.free
    end
  end
end
