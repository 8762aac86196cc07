# frozen_string_literal: true

RSpec.describe "a staged transfer" do
  mib = 1 << 20
  sizes = [2, 3, 4095, 4097, mib - 1, mib + 1, mib + 2, (4 * mib) + 1, (9 * mib) + 4099, (64 * mib) + 4099]

  let(:contents) { noise((3 * mib) + 5) }
  let(:size) { contents.bytesize }
  let(:buffer) { plainly { buffer_of(zeros(size)) } }
  let(:filled) { plainly { buffer_of(contents) } }
  let(:own) { new_queue }

  def staging(mode)
    before = OpenCL.staging
    OpenCL.staging = mode
    yield
  ensure
    OpenCL.staging = before
  end

  def plainly(&) = staging(:off, &)
  def stored_in(buffer) = plainly { bytes_in(buffer, through: own) }

  # A failure shows one number rather than megabytes.
  matcher :hold do |expected|
    match { |actual| actual == expected }
    failure_message do |actual|
      "the bytes first differ at #{(0..).find { actual.getbyte(_1) != expected.getbyte(_1) }} of #{expected.bytesize}"
    end
  end

  around { |example| staging(:always) { example.run } }
  before { skip "Oclgrind is never staged to" if platform.name == "Oclgrind" }

  it_alone "puts off a release until no command waits for its hidden user event" do
    skip_on(/Oclgrind/, "is never staged to")
    gone = Queue.new
    bystander = context.create_buffer(4).set_destructor_callback { gone << Time.now }
    samples.spin(own, [1], buffer_of(ints(1)), OpenCL::UInt1.new(100_000_000))
    done = staging(:always) { own.enqueue_write_buffer(buffer, contents) }
    bystander.release
    sleep 0.03
    expect(gone).to be_empty if done.command_execution_status.to_i.positive?
    expect([gone.pop, stored_in(buffer)]).to match([Time, hold(contents)])
  end

  sizes.each do |length|
    describe "of #{length} bytes" do
      let(:contents) { noise(length) }

      { true => 1, false => 4099 }.each do |blocking, offset|
        it "writes and reads at offset #{offset}, #{blocking ? "blocking" : "not blocking"}, and nothing around it" do
          target = plainly { buffer_of(zeros(offset + size + 7)) }
          own.enqueue_write_buffer(target, "#{contents}past".b, offset:, size:, blocking:)
          event = own.enqueue_read_buffer(target, host = "\xAA".b * (size + 3), offset:, size:, blocking:)
          event.wait unless blocking
          expect(host).to hold(contents + ("\xAA".b * 3))
          expect(stored_in(target)).to hold(zeros(offset) + contents + zeros(7))
        end
      end

      it "fills a buffer made with COPY_HOST_PTR" do
        expect(stored_in(buffer_of(contents))).to hold(contents)
      end
    end
  end

  it "takes host memory at an odd address, and a sub-buffer" do
    origin = device.mem_base_addr_align / 8
    part = buffer.create_sub_buffer(OpenCL::BUFFER_CREATE_TYPE_REGION, OpenCL::BufferRegion.new(origin, size - origin))
    own.enqueue_write_buffer(part, pointer_to(contents) + 3, offset: 1)
    expect(stored_in(buffer)).to hold(zeros(origin + 1) + contents[3, size - origin - 1])
  end

  it "keeps its place among kernels, copies and other transfers" do
    count = (mib / 2) + 1
    first, second = Array.new(2) { context.create_buffer(4 * count) }
    hosts = Array.new(40) do |round|
      own.enqueue_write_buffer(first, ints(round) * count)
      samples.add(own, [count], first, 100)
      own.enqueue_copy_buffer(first, second)
      zeros(4 * count).tap { |host| own.enqueue_read_buffer(second, host) }
    end
    own.finish
    hosts.each_with_index { |host, round| expect(host).to hold(ints(round + 100) * count) }
  end

  it "sends what an earlier read is yet to bring" do
    host = FFI::MemoryPointer.new(size)
    gated do |gate|
      own.enqueue_read_buffer(filled, host, event_wait_list: gate)
      own.enqueue_write_buffer(buffer, host)
    end
    expect(stored_in(buffer)).to hold(contents)
  end

  it "sends a String as it was at the call" do
    gated do |gate|
      own.enqueue_write_buffer(buffer, host = contents.dup, event_wait_list: gate)
      host.replace(zeros(size))
    end
    expect(stored_in(buffer)).to hold(contents)
  end

  it "moves nothing before its wait list is complete" do
    host = FFI::MemoryPointer.new(size)
    events = gated do |gate|
      [own.enqueue_write_buffer(buffer, contents, event_wait_list: gate),
       new_queue.enqueue_read_buffer(filled, host, event_wait_list: gate)].tap do |pending|
        sleep 0.05
        expect(pending.map { |event| event.command_execution_status.to_i }).to all(be_positive)
        expect([bytes_in(buffer), host.read_bytes(size)]).to all(hold(zeros(size)))
      end
    end
    OpenCL.wait_for_events(events)
    expect([stored_in(buffer), host.read_bytes(size)]).to all(hold(contents))
  end

  it "is whole before a command of another queue that waits for it" do
    written = own.enqueue_write_buffer(buffer, contents)
    own.flush
    new_queue.enqueue_read_buffer(buffer, host = zeros(size), event_wait_list: written, blocking: true)
    expect(host).to hold(contents)
  end

  it "is whole when its callback runs" do
    seen = Queue.new
    own.enqueue_read_buffer(filled, host = FFI::MemoryPointer.new(size))
       .set_callback(OpenCL::COMPLETE) { seen << host.read_bytes(size) }
    own.flush
    expect(seen.pop).to hold(contents)
  end

  it "outlives its String, its buffer and its queue" do
    host = zeros(size)
    event = nil
    gated do |gate|
      dropping do
        passing = context.create_buffer(size)
        (brief = new_queue).enqueue_write_buffer(passing, noise(size), event_wait_list: gate)
        event = brief.enqueue_read_buffer(passing, host)
        passing.release
      end
      churn
    end
    event.wait
    expect(host).to hold(contents)
  end

  it "serves several threads at once, on one queue or on their own" do
    results = Array.new(6) do |seed|
      Thread.new(seed.even? ? queue : new_queue) do |through|
        Array.new(4) do |round|
          bytes = noise((2 * mib) + seed, (seed * 4) + round)
          target = buffer_of(bytes.reverse)
          through.enqueue_write_buffer(target, bytes, blocking: round.even?)
          bytes_in(target, through:) == bytes
        end
      end
    end
    expect(results.flat_map(&:value)).to all(be(true))
  end

  it "answers Timeout, and still happens" do
    gated do |gate|
      write = proc { own.enqueue_write_buffer(buffer, noise(size), blocking: true, event_wait_list: gate) }
      expect { Timeout.timeout(0.05, &write) }.to raise_error(Timeout::Error)
      churn
    end
    expect(stored_in(buffer)).to hold(contents)
  end

  it "answers Thread#kill, and leaves the queue working" do
    filled
    gated do |gate|
      reader = Thread.new { own.enqueue_read_buffer(filled, zeros(size), blocking: true, event_wait_list: gate) }
      Thread.pass until reader.stop?
      expect(reader.kill.join(60)).to be(reader)
      churn
    end
    expect(bytes_in(filled, through: own)).to hold(contents)
  end

  {
    "in its wait list" => ->(gate) { gate },
    "ahead of it" => ->(gate) { own.enqueue_marker(gate) }
  }.each do |place, wait|
    it_alone "fails with a failed event #{place}, moves nothing, and leaves the queue working" do
      OpenCL.staging = :always
      gate = context.create_user_event
      event_wait_list = instance_exec(gate, &wait)
      events = [own.enqueue_write_buffer(buffer, contents, event_wait_list:),
                own.enqueue_read_buffer(filled, host = zeros(size), event_wait_list:)]
      gate.set_status(-5)
      events.each { |event| expect { event.wait }.to raise_cl(:EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) }
      own.finish
      expect([host, stored_in(buffer)]).to all(hold(zeros(size)))
      expect(bytes_in(filled, through: own)).to hold(contents)
    end
  end

  it "gives an Event of the transfer's type, on the caller's queue" do
    events = [own.enqueue_write_buffer(buffer, contents), own.enqueue_read_buffer(buffer, zeros(size))].each(&:wait)
    expect(events.map(&:command_type)).to eq([OpenCL::COMMAND_WRITE_BUFFER, OpenCL::COMMAND_READ_BUFFER])
    expect(events.map(&:command_queue)).to all(eq(own))
  end

  it "has a profiling span that lies between its neighbours and is most of the time between them" do
    skip_on(/rusticl/, "gives made-up profiling times")
    timed = new_queue(properties: OpenCL::QUEUE_PROFILING_ENABLE)
    large = context.create_buffer(64 * mib)
    touch = ->(waits) { timed.enqueue_fill_buffer(large, ints(0), size: 4, event_wait_list: waits) }
    before, write, after = gated do |gate|
      [touch.call(gate), timed.enqueue_write_buffer(large, noise(64 * mib)), touch.call(nil)]
    end
    timed.finish
    times = [before.profiling_command_end, write.profiling_command_start, write.profiling_command_end,
             after.profiling_command_start]
    expect(times).to eq(times.sort)
    expect(write.duration * 1e9).to be > (times.last - times.first) / 2
  end

  describe "and a buffer's flags" do
    { MEM_READ_ONLY: true, MEM_WRITE_ONLY: true, MEM_HOST_READ_ONLY: true, MEM_HOST_NO_ACCESS: false,
      MEM_ALLOC_HOST_PTR: true }.each do |name, readable|
      it "keeps COPY_HOST_PTR and #{name}" do
        flags = OpenCL::MEM_COPY_HOST_PTR | OpenCL.const_get(name)
        made = context.create_buffer(size, flags:, host_ptr: contents)
        own.enqueue_copy_buffer(made, buffer) unless readable
        expect(made.flags).to eq(plainly { context.create_buffer(size, flags:, host_ptr: contents) }.flags)
        expect(bytes_in(readable ? made : buffer, through: own)).to hold(contents)
      end
    end

    { MEM_HOST_READ_ONLY: :enqueue_write_buffer, MEM_HOST_WRITE_ONLY: :enqueue_read_buffer }.each do |name, transfer|
      it "refuses #{transfer} under #{name}" do
        barred = context.create_buffer(size, flags: OpenCL.const_get(name))
        expect { own.public_send(transfer, barred, zeros(size)) }.to raise_cl(:INVALID_OPERATION)
      end
    end
  end

  {
    "under way" => "8.times { queue.enqueue_read_buffer(context.create_buffer(1 << 25), zeros(1 << 25)) }",
    "behind an event that is never set" =>
      "queue.enqueue_write_buffer(buffer_of(noise(99)), noise(99), event_wait_list: context.create_user_event)"
  }.each do |state, code|
    it "lets the process exit while #{state}" do
      expect(in_child("OpenCL.staging = :always; #{code}; puts :end")).to print_only("end")
    end
  end
end
