# frozen_string_literal: true

RSpec.describe "memory that outlives its call" do
  let(:kept) { Queue.new }

  def call_back(user_data, &)
    queue.enqueue_marker.set_callback(OpenCL::COMPLETE, user_data:, &)
    queue.finish
  end

  {
    "a short String" => -> { +"AAAAAAAA" },
    "a long String" => -> { "A" * (40 << 20) },
    "an IO::Buffer" => -> { IO::Buffer.new(40 << 20).clear(65) },
    "an FFI pointer" => -> { pointer_to("A" * (40 << 20)) },
    "an object with to_ptr" => -> { Struct.new(:to_ptr).new(pointer_to("A" * (40 << 20))) }
  }.each do |kind, make|
    it_alone "is still there when a callback keeps a slice of its user data, from #{kind}" do
      dropping { call_back(instance_exec(&make)) { |_, _, pointer| kept << (pointer + 4) } }
      slice = kept.pop
      3.times do
        sleep(0.03)
        churn
      end
      expect(slice.get_bytes(0, 4)).to eq("AAAA")
    end
  end

  it "gets what a callback wrote into a String that was its user data" do
    text = +"abcd"
    call_back(text) { |_, _, pointer| pointer.put_bytes(1, "XY") }
    expect(eventually { text.b == "aXYd" }).to be(true)
  end

  it_alone "is still there when a native kernel keeps its arguments" do
    needs :native_kernels
    queue.enqueue_native_kernel(args: ["A" * (1 << 20)]) { |pointer| kept << pointer }.wait
    churn
    expect(kept.pop.get_bytes(0, 1 << 20)).to eq("A" * (1 << 20))
  end

  describe "a slice of IO::Buffer.for(string)" do
    let(:string) { zeros(4096) }

    # Ruby 3.1 has no block form.
    def with_buffer_for(string, &)
      return IO::Buffer.for(string, &) if RUBY_VERSION >= "3.2"

      IO::Buffer.for(string).tap(&).free
    end

    it_alone "keeps the String locked until the read has ended" do
      gated do |gate|
        read = ->(whole) { queue.enqueue_read_buffer(buffer_of(noise(64)), whole.slice(8, 64), event_wait_list: gate) }
        expect { with_buffer_for(string, &read) }.to raise_error(IO::Buffer::LockedError)
        expect { string.clear }.to raise_error(RuntimeError, /lock/)
      end
      queue.finish
      expect(string[8, 64]).to eq(noise(64))
    end
  end

  it_alone "stays in place when it is the frozen tail of a short String" do
    skip "this Ruby does not compact" unless GC.respond_to?(:verify_compaction_references)
    tails = Array.new(50) { |seed| noise(400, seed)[100..].freeze }
    buffers = tails.map { context.create_buffer(300) }
    gated do |gate|
      buffers.zip(tails) { |buffer, tail| queue.enqueue_write_buffer(buffer, tail, event_wait_list: gate) }
      GC.verify_compaction_references(toward: :empty, (RUBY_VERSION < "3.2" ? :double_heap : :expand_heap) => true)
      churn
    end
    expect(buffers.map { bytes_in(_1) }).to eq(tails)
  end

  describe "a Numo array" do
    it_alone "is read as one when NArray is another name for its class" do
      skip "NArray is loaded" if defined?(NArray)
      needs_library "numo/narray"
      Object.const_set(:NArray, Numo::NArray)
      expect(ints_in(context.create_buffer(8).tap { queue.enqueue_write_buffer(_1, Numo::Int32[3, 4]) })).to eq([3, 4])
    end

    it_alone "may be a view with no axes" do
      needs_library "numo/narray"
      element = Numo::Int32.cast(4).view
      expect(ints_in(context.create_buffer(4).tap { queue.enqueue_write_buffer(_1, element) })).to eq([4])
    end
  end
end
